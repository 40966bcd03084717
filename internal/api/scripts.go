package api

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// The operations behind `vigil notify` and `vigil ask --to`. What they accept is stored, so it needs no daemon yet.
var (
	// Notify sends the text as it is.
	Notify = Declare[ScriptText, None]("notify", PrivateOwner, Writes, nil)
	// AskTo starts a run that reports to the chat, and gives the run's id.
	AskTo = Declare[ScriptText]("ask-to", PrivateOwner, Writes, func(_ Call, run ByID) Words {
		return Words{Text: run.ID}
	})
)

// ScriptText is a script's text for a chat.
type ScriptText struct {
	// To is zero for wherever the heartbeat reports.
	To chat.Address `json:"to,omitzero"`
	// Name is that of a person who is let in, in place of To.
	Name string `json:"name,omitempty"`
	Text string `json:"text"`
}

var errNoBudget = errors.New(
	`today's budget for unattended runs is used up; raise it under "budget" in config.json, or try tomorrow`)

// AddScripts adds the operations through which a script reaches a chat.
func (s *Service) AddScripts() {
	Handle(s, Notify, s.notify)
	Handle(s, AskTo, s.askTo)
}

func (s *Service) notify(c Call, m ScriptText) (None, error) {
	as, err := m.check(c)
	if err != nil {
		return None{}, err
	}
	return None{}, s.Outbox.Notify(c.Tx, as.Chat, "", m.Text)
}

// askTo starts a job, since a turn would share the history of whoever writes in that chat.
func (s *Service) askTo(c Call, m ScriptText) (ByID, error) {
	as, err := m.check(c)
	if err != nil {
		return ByID{}, err
	}
	if ok, err := s.Engine.WithinBudget(c.Tx, as); err != nil || !ok {
		return ByID{}, cmp.Or(err, errNoBudget)
	}
	started, err := s.Engine.Start(c.Tx, run.Spec{Kind: store.Job, As: as, Input: chat.Incoming{Text: m.Text}})
	return ByID{started.ID}, err
}

// check returns the heartbeat's rights in the chat that the text is for.
func (m ScriptText) check(c Call) (as access.Identity, err error) {
	switch {
	case strings.TrimSpace(m.Text) == "":
		return as, errors.New("the text is empty")
	case len(m.Text) > inbox.MaxText:
		return as, fmt.Errorf("the text may have %d KiB; send the end of a long log", inbox.MaxText>>10)
	}
	if m.Name != "" {
		person, err := c.Caller.Recipient(c.Config, c.Tx.Reader, m.Name)
		if err != nil {
			return as, err
		}
		if person.User != c.Caller.Chat { // "me" is the owner, who may never open the terminal chat.
			m.To = person.User
		}
	}
	if as, err = access.Heartbeat(c.Config, c.Tx.Reader, m.To); err != nil {
		return as, err
	}
	return as, checkAddress(c.Config, as.Chat)
}

// checkAddress refuses now what the outbox could never deliver, while the script can still see it.
func checkAddress(cfg *config.Config, to chat.Address) error {
	if err := cfg.CheckChannel(to); err != nil {
		return err
	}
	if p := channel.Named(to.Channel); p != nil {
		if err := p.CheckAddress(to); err != nil {
			return fmt.Errorf("%s %w; /status in a chat shows its address", to, err)
		}
	}
	return nil
}
