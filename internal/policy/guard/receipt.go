package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/api/command"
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
		m.Buttons, reason = []chat.Button{{Label: "Undo", Data: "/undo " + id}}, reason+" If you did not want this: /undo "+id
	}
	mask := g.Secrets.Mask
	m.Text = strings.Join([]string{markup.Escape(mask(title)), markup.Code(markup.VisibleLines(mask(shown))), markup.Escape(mask(reason))}, "\n\n")
	return g.Outbox.Send(tx, m)
}

// fileReceipt tells a chat of changes to instruction files, in which some addresses were named before.
func (g *Guard) fileReceipt(to chat.Address, p proposal, contents map[string][]byte, named []string) error {
	id, added := agent.NewID(), planted(p.Changes, contents, named)
	return g.Store.Write(func(tx *store.Tx) error {
		if err := errors.Join(tx.AddContents(contents), tx.AddPlanted(added), tx.AddPlantedLines(addedTaskLines(p.Changes, contents))); err != nil {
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
func (e exposedRun) withReceipt(tool string, args json.RawMessage, effect any) run.Effect {
	return func(tx *store.Tx, result *agent.Result) error {
		before, err := tx.Plans()
		if result.Effect = effect; err == nil && effect != nil {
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
		if e.lasting.receipted.Load() && len(changes.Added) == 0 && !slices.ContainsFunc(changes.Replaced, func(p store.Plan) bool { return p.Job != nil }) {
			return nil
		}
		title := fmt.Sprintf("📝 Agent %s used %s: %s", e.run.As.Agent.ID, tool, clip.Line(result.Text, 200))
		return e.send(tx, e.run.Address, agent.NewID(), changes, title, string(args), afterReading(e.run.CallsExposedBy()))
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

// findReceipt returns store.ErrNotFound unless the caller is an owner, or in the chat that got the receipt.
func findReceipt(c command.Call, id string) (r receipt, err error) {
	stored, err := c.Tx.Receipt(id)
	if err != nil {
		return r, err
	}
	if !c.Caller.Owner && c.Caller.Chat != stored.Chat {
		return r, store.ErrNotFound
	}
	err = json.Unmarshal(stored.Details, &r)
	return r, err
}

func (g *Guard) undo(c command.Call) (command.Answer, error) {
	id := strings.ToLower(c.Args)
	r, err := findReceipt(c, id)
	if errors.Is(err, store.ErrNotFound) { // Not an error, so that its button is taken away.
		return command.Say("There is no such change: it has been undone already, or is too long ago.")
	}
	if err == nil {
		err = errors.Join(r.undoPlans(c.Tx), r.undoFiles(c.Tx))
	}
	if err != nil {
		return command.Answer{}, fmt.Errorf("not undone: %w. /changes %s shows what to take out by hand", err, id)
	}
	if g.Rescheduled != nil {
		c.Tx.After(g.Rescheduled)
	}
	return command.Answer{Text: "Undone."}, errors.Join(c.Tx.RemoveReceipt(id), c.Tx.DropUnusedContents())
}

func (r receipt) undoPlans(tx *store.Tx) (err error) {
	for _, origin := range r.Added {
		err = errors.Join(err, tx.ForgetOrigin(origin))
	}
	for _, p := range r.Replaced {
		now, readErr := tx.Plan(p.Origin)
		p.Run = now.Run
		err = errors.Join(err, readErr, tx.SavePlan(p))
	}
	return err
}

// undoFiles makes the opposite changes. Lines that were only added are taken out of whatever the file has become.
func (r receipt) undoFiles(tx *store.Tx) error {
	if len(r.Files.Changes) == 0 {
		return nil
	}
	now, err := read(r.Files.Workspace, paths(r.Files.Changes))
	if err != nil {
		return err
	}
	opposite := proposal{Workspace: r.Files.Workspace}
	for _, c := range r.Files.Changes {
		current := now.entries[c.Path]
		added, onlyAdded := appended(tx.Reader, c)
		c.From, c.To = c.To, c.From
		if text := now.contents[current.Hash]; onlyAdded && current != c.From && bytes.Contains(text, added) {
			at := bytes.LastIndex(text, added)
			text = slices.Concat(text[:at], text[at+len(added):])
			c.From, c.To = current, store.FileState{Exists: true, Mode: current.Mode, Hash: hash(text), Size: int64(len(text))}
			if err := tx.AddContents(map[string][]byte{c.To.Hash: text}); err != nil {
				return err
			}
		}
		opposite.Changes = append(opposite.Changes, c)
	}
	return opposite.accept(tx.Reader)
}
