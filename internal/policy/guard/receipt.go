package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// receipt tells a chat of a lasting change by an exposed run. The change itself is in the ledger.
type receipt struct {
	to                   chat.Address
	title, shown, reason string
	// run is the one that its button undoes. Without one it has no button.
	run string
}

func (g *Guard) send(tx *store.Tx, r receipt) error {
	m := store.Outgoing{To: r.to}
	if r.run != "" {
		button := undo.Button(r.run)
		m.Buttons = []chat.Button{button}
		r.reason += " If you did not want this: " + button.Data
	}
	mask := g.Secrets.Mask
	m.Text = strings.Join([]string{
		markup.Escape(mask(r.title)),
		markup.Code(markup.VisibleLines(mask(r.shown))),
		markup.Escape(mask(r.reason)),
	}, "\n\n")
	return g.Outbox.Send(tx, m)
}

// fileReceipt tells a chat of changes to instruction files, in which some addresses were named before.
func (g *Guard) fileReceipt(to chat.Address, p proposal, contents map[string][]byte, named []string) error {
	content := func(hash string) ([]byte, error) { return contents[hash], nil }
	diff, more, err := render(content, g.Secrets.Mask, p, 0, excerptSize)
	if err != nil {
		return err
	}
	by := p.Authors[0]
	title := fmt.Sprintf("📝 Agent %s changed %s.", by.Agent, listed(paths(p.Changes)))
	r := receipt{to: to, title: title, shown: diff, reason: afterReading(p.Exposure), run: by.Run}
	if more {
		r.reason = fmt.Sprintf("This is only the start. See all of it with /changes %s\n%s", by.Run, r.reason)
	}
	added := addedAddresses(p.Changes, contents, named)
	lines := addedTaskLines(p.Changes, contents)
	return g.Store.Write(func(tx *store.Tx) error {
		return errors.Join(tx.AddTainted(added), tx.AddTaintedLines(lines), g.send(tx, r))
	})
}

// withReceipt adds a receipt to the effect of a lasting call, which may have none.
func (e exposedRun) withReceipt(tool string, args json.RawMessage, effect agent.Effect) run.Effect {
	return func(tx *store.Tx, result *agent.Result) error {
		result.Effect = effect
		if err := run.Apply(tx, result); err != nil || result.IsError || e.lasting.receipted.Load() {
			return err
		}
		title := fmt.Sprintf("📝 Agent %s used %s: %s", e.run.As.Agent.ID, tool, clip.Line(result.Text, 200))
		r := receipt{to: e.run.Address, title: title, shown: string(args), reason: afterReading(e.run.CallsExposedBy())}
		changes, err := tx.ChangesUnder(e.run.ID)
		if len(changes) > 0 {
			r.run = e.run.ID
		}
		return errors.Join(err, e.send(tx, r))
	}
}
