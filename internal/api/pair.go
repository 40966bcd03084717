package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/table"
	"github.com/vigil/vigil/pkg/chat"
)

// The operations on who is let in.
var (
	// Pair makes a code. While there is no owner, it is an owner's.
	Pair      = Declare[Invitation]("pair", PrivateOwner, Writes, Said)
	ListUsers = Declare[None]("users", PrivateOwner, Reads, usersInWords)
	Revoke    = Declare[ByAddress]("revoke", PrivateOwner, Writes, Said)
	// CancelCodes ends the codes that nobody has used yet.
	CancelCodes = Declare[None]("cancel_codes", PrivateOwner, Writes, Said)
)

// Invitation says what a pairing code makes of whoever sends it.
type Invitation struct {
	Owner bool `json:"owner,omitempty"`
}

// User is somebody who is let in. Paired is zero for one whom the config names.
type User struct {
	Address chat.Address `json:"address"`
	Owner   bool         `json:"owner"`
	Name    string       `json:"name,omitempty"`
	Paired  time.Time    `json:"paired,omitzero"`
}

// AddPairing adds the operations on who is let in.
func (s *Service) AddPairing() {
	Handle(s, Pair, s.newCode)
	Handle(s, ListUsers, listUsers)
	Handle(s, Revoke, s.revoke)
	Handle(s, CancelCodes, cancelCodes)
	s.AddCommands(Command{"pair [owner|list|cancel|revoke USER]", "", Pair.Info, parsePair})
}

func parsePair(args string) (Request, error) {
	switch word, name := Cut(args); word {
	case "", "owner":
		return Pair.With(Invitation{Owner: word == "owner"}), nil
	case "list":
		return ListUsers.With(None{}), nil
	case "cancel":
		return CancelCodes.With(None{}), nil
	case "revoke":
		user, err := chat.ParseAddress(name)
		return Revoke.With(ByAddress{user}), err
	}
	return Request{}, errors.New("use pair, pair owner, pair list, pair cancel or pair revoke USER")
}

func (s *Service) newCode(c Call, r Invitation) (Message, error) {
	people, err := access.Load(c.Config, c.Tx.Reader)
	if err != nil {
		return Message{}, err
	}
	owner := r.Owner || len(people.Owners) == 0
	if len(maps.Collect(c.Config.AllChannels())) == 0 {
		return Message{}, errors.New(
			"there is no bot to pair with; add one under \"channels\" in config.json, or run `vigil init`")
	}
	if owner && len(c.Config.Owners) > 0 {
		return Message{}, errors.New(
			`config.json names its "owners"; pair the person as a guest, and then add them there`)
	}
	role, becomes := access.AsGuest, "a guest"
	switch {
	case len(people.Owners) == 0:
		role, becomes = access.AsFirstOwner, "an owner"
	case owner:
		role, becomes = access.AsOwner, "an owner"
	}
	code, err := access.NewCode(c.Tx, role)
	lines := []string{
		"Pairing code: " + code,
		"Whoever sends it to the bot in a private chat within an hour becomes " + becomes + ".",
	}
	for name := range c.Config.AllChannels() {
		channel, _ := s.Outbox.Channel(name)
		if linker, ok := channel.(chat.Linker); ok {
			if link := linker.StartLink(context.Background(), code); link != "" {
				lines = append(lines, "Or open this link and press Start: "+link)
			}
		}
	}
	return Message{Text: strings.Join(lines, "\n")}, err
}

func cancelCodes(c Call, _ None) (Message, error) {
	return Message{Text: "No pairing code works any more."}, c.Tx.RemovePairingCodes()
}

// openCodesLine counts the codes that work on some channel. It is empty if there are none, or if that is not known.
func openCodesLine(c Call) string {
	people, _ := access.Load(c.Config, c.Tx.Reader)
	open := map[string]bool{}
	for name := range c.Config.AllChannels() {
		codes, _ := people.OpenCodes(c.Tx.Reader, name)
		for _, code := range codes {
			open[code.Code] = true
		}
	}
	if len(open) == 0 {
		return ""
	}
	return fmt.Sprintf("\nUnused pairing codes: %d. `vigil pair cancel` ends them.", len(open))
}

func listUsers(c Call, _ None) (users []User, _ error) {
	people, loadErr := access.Load(c.Config, c.Tx.Reader)
	paired, err := c.Tx.Paired()
	for _, address := range people.Users {
		user := User{Address: address, Owner: people.IsOwner(address)}
		for _, p := range paired {
			if p.User == address {
				user.Name, user.Paired = p.Name, p.At
			}
		}
		users = append(users, user)
	}
	return users, errors.Join(loadErr, err)
}

func usersInWords(c Call, users []User) Words {
	if len(users) == 0 {
		return Words{Text: "Nobody is let in yet. `vigil pair` makes a code." + openCodesLine(c)}
	}
	rows := [][]string{{"USER", "ROLE", "LET IN BY"}}
	for _, user := range users {
		row := []string{user.Address.String(), "guest", "allow_from"}
		if user.Owner {
			row[1] = "owner"
		}
		if !user.Paired.IsZero() {
			day := user.Paired.In(c.Config.Location()).Format(time.DateOnly)
			row[2] = fmt.Sprintf("pairing as %q on %s", clip.Line(user.Name, 40), day)
		}
		rows = append(rows, row)
	}
	return Words{Text: table.Columns(rows) + openCodesLine(c), Columns: true}
}

// revoke also stops the user's runs. Their jobs fail when they next fall due.
func (s *Service) revoke(c Call, r ByAddress) (Message, error) {
	user := r.Address
	people, err := access.Load(c.Config, c.Tx.Reader)
	if err != nil {
		return Message{}, err
	}
	removed, err := c.Tx.RemovePaired(user)
	switch {
	case err != nil:
		return Message{}, err
	case !removed && slices.Contains(people.Users, user):
		return Message{}, fmt.Errorf("%s is in allow_from; remove them from config.json", user)
	case !removed:
		return Message{}, fmt.Errorf("%s is not paired; see `vigil pair list`", user)
	}
	open, err := c.Tx.OpenRuns()
	for _, run := range open {
		if err == nil && run.Rights.User == user {
			err = s.Engine.Stop(c.Tx, run)
		}
	}
	return Message{Text: fmt.Sprintf("%s is no longer paired.", user)}, err
}
