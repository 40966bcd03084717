package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// receipt is a change that has taken effect, with what it takes to undo it.
type receipt struct {
	Files proposal `json:"files,omitzero"`
	// Added are the origins of new jobs, and Replaced the plans that were changed or removed, as they were.
	Added    []string     `json:"added,omitempty"`
	Replaced []store.Plan `json:"replaced,omitempty"`
}

// send stores a receipt and tells a chat of it. It has a button if there is anything to undo.
func (g *Guard) send(tx *store.Tx, to chat.Address, id string, r receipt, title, shown, reason string) error {
	m := store.Outgoing{To: to}
	if len(r.Files.Changes)+len(r.Added)+len(r.Replaced) > 0 {
		details, err := json.Marshal(r)
		if err = errors.Join(err, tx.AddReceipt(store.Receipt{ID: id, Chat: to, Details: details})); err != nil {
			return err
		}
		m.Buttons = []chat.Button{{Label: "Undo", Data: "/undo " + id}}
		reason += " If you did not want this: /undo " + id
	}
	mask := g.Secrets.Mask
	m.Text = strings.Join([]string{
		markup.Escape(mask(title)),
		markup.Code(markup.VisibleLines(mask(shown))),
		markup.Escape(mask(reason)),
	}, "\n\n")
	return g.Outbox.Send(tx, m)
}

// fileReceipt tells a chat of changes to instruction files, in which some addresses were named before.
func (g *Guard) fileReceipt(to chat.Address, p proposal, contents map[string][]byte, named []string) error {
	id := agent.NewID()
	added := addedAddresses(p.Changes, contents, named)
	lines := addedTaskLines(p.Changes, contents)
	return g.Store.Write(func(tx *store.Tx) error {
		if err := errors.Join(tx.AddContents(contents), tx.AddTainted(added), tx.AddTaintedLines(lines)); err != nil {
			return err
		}
		diff, more, err := render(tx.Reader, g.Secrets.Mask, p, 0, excerptSize)
		if err != nil {
			return err
		}
		reason := afterReading(p.Exposure)
		if more {
			reason = fmt.Sprintf("This is only the start. See all of it with /changes %s\n%s", id, reason)
		}
		title := fmt.Sprintf("📝 Agent %s changed %s.", p.Authors[0].Agent, listed(paths(p.Changes)))
		return errors.Join(g.send(tx, to, id, receipt{Files: p}, title, diff, reason), tx.DropUnusedContents())
	})
}

// withReceipt adds a receipt to the effect of a lasting call, which may have none.
func (e exposedRun) withReceipt(tool string, args json.RawMessage, effect agent.Effect) run.Effect {
	return func(tx *store.Tx, result *agent.Result) error {
		before, err := tx.Plans()
		result.Effect = effect
		if err == nil {
			err = run.Apply(tx, result)
		}
		if err != nil || result.IsError {
			return err
		}
		after, err := tx.Plans()
		if err != nil {
			return err
		}
		changes := planChanges(before, after)
		isJob := func(p store.Plan) bool { return p.Job != nil }
		if e.lasting.receipted.Load() && len(changes.Added) == 0 && !slices.ContainsFunc(changes.Replaced, isJob) {
			return nil
		}
		title := fmt.Sprintf("📝 Agent %s used %s: %s", e.run.As.Agent.ID, tool, clip.Line(result.Text, 200))
		return e.send(tx, e.run.Address, agent.NewID(), changes, title, string(args),
			afterReading(e.run.CallsExposedBy()))
	}
}

func planChanges(before, after []store.Plan) (r receipt) {
	now := map[string]store.Plan{}
	for _, p := range after {
		now[p.Origin] = p
	}
	for _, p := range before {
		if !reflect.DeepEqual(p, now[p.Origin]) {
			r.Replaced = append(r.Replaced, p)
		}
		delete(now, p.Origin)
	}
	for origin, p := range now {
		if p.Job != nil {
			r.Added = append(r.Added, origin)
		}
	}
	return r
}
