package inbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// PairCommand makes codes, and lists and revokes users.
func (in *Inbox) PairCommand() command.Command {
	return command.New("pair", "[owner|list|revoke USER]", "Let somebody in", func(c command.Call) (command.Answer, error) {
		if c.Caller.Group {
			return command.Answer{}, errors.New("ask me that in a private chat")
		}
		people, err := access.Load(c.Config, c.Tx.Reader)
		if err != nil {
			return command.Answer{}, err
		}
		switch word, user := command.Cut(c.Args); word {
		case "", "owner":
			return in.newCode(c, word == "owner" || len(people.Owners) == 0)
		case "list":
			return listUsers(c, people)
		case "revoke":
			return in.revoke(c, people, user)
		}
		return command.Answer{}, errors.New("use pair, pair owner, pair list or pair revoke USER")
	}).ForOwners().Hidden()
}

func (in *Inbox) newCode(c command.Call, owner bool) (command.Answer, error) {
	if len(maps.Collect(c.Config.AllChannels())) == 0 {
		return command.Answer{}, errors.New("there is no bot to pair with; add one under \"channels\" in config.json, or run `vigil init`")
	}
	if owner && len(c.Config.Owners) > 0 {
		return command.Answer{}, errors.New(`config.json names its "owners"; pair the person as a guest, and then add them there`)
	}
	role := "a guest"
	if owner {
		role = "an owner"
	}
	code, err := access.NewCode(c.Tx, owner)
	lines := []string{fmt.Sprintf("Pairing code: %s\nWhoever sends it to the bot in a private chat within an hour becomes %s.", code, role)}
	for name := range c.Config.AllChannels() {
		channel, _ := in.Outbox.Channel(name)
		if linker, ok := channel.(chat.Linker); ok {
			if link := linker.StartLink(context.Background(), code); link != "" {
				lines = append(lines, "Or open this link and press Start: "+link)
			}
		}
	}
	return command.Answer{Text: strings.Join(lines, "\n")}, err
}

func listUsers(c command.Call, people access.People) (command.Answer, error) {
	paired, err := c.Tx.Paired()
	rows := [][]string{{"USER", "ROLE", "LET IN BY"}}
	for _, user := range people.Users {
		row := []string{user.String(), "guest", "allow_from"}
		if people.IsOwner(user) {
			row[1] = "owner"
		}
		for _, p := range paired {
			if p.User == user {
				row[2] = fmt.Sprintf("pairing as %q on %s", clip.Line(p.Name, 40), p.At.In(c.Config.Location()).Format("2006-01-02"))
			}
		}
		rows = append(rows, row)
	}
	if len(rows) == 1 {
		return command.Say("Nobody is let in yet. `vigil pair` makes a code.")
	}
	return command.Answer{Text: command.Columns(rows), Columns: true}, err
}

// revoke also stops the user's runs. Their jobs fail when they next fall due.
func (in *Inbox) revoke(c command.Call, people access.People, name string) (command.Answer, error) {
	user, err := chat.ParseAddress(strings.TrimSpace(name))
	if err != nil {
		return command.Answer{}, err
	}
	removed, err := c.Tx.RemovePaired(user)
	switch {
	case err != nil:
		return command.Answer{}, err
	case !removed && slices.Contains(people.Users, user):
		return command.Answer{}, fmt.Errorf("%s is in allow_from; remove them from config.json", user)
	case !removed:
		return command.Answer{}, fmt.Errorf("%s is not paired; see `vigil pair list`", user)
	}
	open, err := c.Tx.OpenRuns()
	for _, run := range open {
		if err == nil && run.Rights.User == user {
			err = in.Engine.Stop(c.Tx, run)
		}
	}
	return command.Answer{Text: fmt.Sprintf("%s is no longer paired.", user)}, err
}
