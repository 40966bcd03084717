package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// scriptCommands are behind `vigil notify` and `vigil ask --to`. What they accept is stored, so it needs no daemon yet.
func (d *Daemon) scriptCommands() command.Table {
	return command.Table{
		command.New(control.NotifyCommand, "JSON", "Send a message", fromScript(d.notify)).ForOwners().Hidden(),
		command.New(control.AskCommand, "JSON", "Start a task", fromScript(d.askTo)).ForOwners().Hidden(),
	}
}

// fromScript checks a message, and gives it the heartbeat's rights. A turn would share the history of whoever writes in that chat.
func fromScript(act func(tx *store.Tx, as access.Identity, text string) (string, error)) func(command.Call) (command.Answer, error) {
	return func(c command.Call) (command.Answer, error) {
		var m control.Message
		switch {
		case c.Caller.Chat != chat.Terminal || json.Unmarshal([]byte(c.Args), &m) != nil:
			return command.Answer{}, errors.New("that is for the command line; see `vigil help`")
		case strings.TrimSpace(m.Text) == "":
			return command.Answer{}, errors.New("the text is empty")
		case len(m.Text) > inbox.MaxText:
			return command.Answer{}, fmt.Errorf("the text may have %d KiB; send the end of a long log", inbox.MaxText>>10)
		}
		if m.Name != "" {
			person, err := c.Caller.Recipient(c.Config, c.Tx.Reader, m.Name)
			if err != nil {
				return command.Answer{}, err
			}
			if person.User != c.Caller.Chat { // "me" is the owner, who may never open the terminal chat.
				m.To = person.User
			}
		}
		as, err := access.Heartbeat(c.Config, c.Tx.Reader, m.To)
		if err == nil {
			err = checkAddress(c.Config, as.Chat)
		}
		if err != nil {
			return command.Answer{}, err
		}
		text, err := act(c.Tx, as, m.Text)
		return command.Answer{Text: text}, err
	}
}

// checkAddress refuses now what the outbox could never deliver, while the script can still see it.
func checkAddress(cfg *config.Config, to chat.Address) error {
	if _, configured := maps.Collect(cfg.AllChannels())[to.Channel]; !configured && !to.IsLocal() {
		return fmt.Errorf("%s is on a channel that is not set up; add it to \"channels\" in config.json, or name another chat", to)
	}
	isPlatform := slices.ContainsFunc(channel.All, func(p channel.Platform) bool { return p.Name == to.Channel })
	if isPlatform && strings.Trim(strings.TrimPrefix(to.Chat, "-")+to.Thread, "0123456789") != "" {
		return fmt.Errorf("%s needs a numeric id, like %s:1001; /status in a chat shows its address", to, to.Channel)
	}
	return nil
}

func (d *Daemon) notify(tx *store.Tx, as access.Identity, text string) (string, error) {
	return "", d.outbox.Notify(tx, as.Chat, "", text)
}

func (d *Daemon) askTo(tx *store.Tx, as access.Identity, text string) (string, error) {
	if ok, err := d.engine.WithinBudget(tx, as); err != nil || !ok {
		return "", errors.Join(err, errors.New("today's budget for unattended runs is used up; raise it under \"budget\" in config.json, or try tomorrow"))
	}
	run, err := d.engine.Start(tx, run.Spec{Kind: store.Job, As: as, Input: chat.Incoming{Text: text}})
	return run.ID, err
}
