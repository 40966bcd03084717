package guard

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/store"
)

const pageSize = 6000

// Commands list, accept and reject proposals.
func (g *Guard) Commands() command.Table {
	return command.Table{
		command.New("changes", "[ID [PAGE]]", "Show held changes to instruction files", g.show).ForOwners(),
		command.New("accept", "ID", "Apply a held change", g.accept).ForOwners().Hidden(),
		command.New("reject", "ID", "Refuse a held change", reject).ForOwners().Hidden(),
	}
}

func find(tx *store.Tx, id string) (store.Proposal, error) {
	p, err := tx.Proposal(strings.ToLower(id))
	if errors.Is(err, store.ErrNotFound) {
		err = errors.New("no change with that id is held; /changes lists those that are")
	}
	return p, err
}

// reject keeps the proposal, so that the same change is not asked about again.
func reject(c command.Call) (command.Answer, error) {
	p, err := find(c.Tx, c.Args)
	if err != nil {
		return command.Answer{}, err
	}
	return command.Answer{Text: "Rejected. If you change your mind: /accept " + p.ID}, c.Tx.SettleProposal(p.ID, store.Denied)
}

func (g *Guard) accept(c command.Call) (command.Answer, error) {
	p, err := find(c.Tx, c.Args)
	if err != nil {
		return command.Answer{}, err
	}
	w := g.workspace(p.Workspace)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy {
		return command.Answer{Text: "Accepted. It is applied once the calls that are under way have ended."}, c.Tx.SettleProposal(p.ID, store.Allowed)
	}
	return w.conclude(c.Tx, p)
}

func (w *workspace) conclude(tx *store.Tx, p store.Proposal) (command.Answer, error) {
	if err := w.accept(tx.Reader, p); err != nil {
		return command.Answer{}, fmt.Errorf("not applied: %w. Copy what you want from /changes %s, or /reject %s", err, p.ID, p.ID)
	}
	return command.Answer{Text: "Applied the change to " + listed(paths(p.Changes)) + "."}, errors.Join(tx.RemoveProposal(p.ID), tx.KeepContents(nil))
}

func (w *workspace) applyAccepted(tx *store.Tx) error {
	accepted, err := tx.Proposals(store.Allowed)
	for _, p := range accepted {
		if p.Workspace != w.dir {
			continue
		}
		answer, failure := w.conclude(tx, p)
		if failure != nil {
			answer.Text, err = "⚠️ Accepted, but "+failure.Error(), errors.Join(err, tx.SettleProposal(p.ID, store.Pending))
		}
		err = errors.Join(err, w.tell(tx, p.Authors, answer.Markdown()))
	}
	return err
}

func (g *Guard) show(c command.Call) (command.Answer, error) {
	if c.Caller.Group {
		return command.Answer{}, errors.New("ask me that in a private chat")
	}
	id, number := command.Cut(c.Args)
	if id == "" {
		return list(c.Tx)
	}
	p, err := find(c.Tx, id)
	if err != nil {
		return command.Answer{}, err
	}
	page, err := strconv.ParseUint(number, 10, 16)
	if number != "" && (err != nil || page == 0) {
		return command.Answer{}, errors.New("use /changes ID PAGE, where pages count from 1")
	}
	page = max(page, 1)
	text, more, err := render(c.Tx.Reader, g.Secrets.Mask, p, int(page-1)*pageSize, pageSize)
	footer := fmt.Sprintf("That is all. /accept %s or /reject %s", p.ID, p.ID)
	if more {
		footer = fmt.Sprintf("Read on with /changes %s %d", p.ID, page+1)
	}
	return command.Answer{Text: summary(p) + "\n\n" + strings.TrimSuffix(text, "\n") + "\n\n" + footer, Columns: true}, err
}

func list(tx *store.Tx) (command.Answer, error) {
	waiting, err := tx.Proposals(store.Pending)
	if err != nil || len(waiting) == 0 {
		return command.Answer{Text: "No change is waiting."}, err
	}
	var text strings.Builder
	for _, p := range waiting {
		fmt.Fprintf(&text, "%s: %s\n", p.ID, summary(p))
	}
	return command.Say("%sUse /changes ID to read one, and /accept ID or /reject ID to answer.", &text)
}
