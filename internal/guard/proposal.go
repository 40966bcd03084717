package guard

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	maxProposals     = 100
	maxProposalBytes = 128 << 20
	// maxAnnounced of an agent's proposals get a message. While that many wait, further ones are only listed.
	maxAnnounced = 3
	excerptSize  = 1200
	pageSize     = 6000
)

// propose stores changes for an owner, and returns what the model is to be told. The same changes are proposed only once.
func (w *workspace) propose(now reading, changes []store.FileChange) (note string, err error) {
	if len(changes) == 0 {
		return "", nil
	}
	names := listed(paths(changes))
	if changes = slices.DeleteFunc(changes, func(c store.FileChange) bool { return c.From == c.To }); len(changes) == 0 {
		return fmt.Sprintf("The hard links of %s were undone: %s", names, why), nil
	}
	described, _ := json.Marshal(changes)
	sum := sha256.Sum256(append(described, w.dir...))
	p := store.Proposal{ID: fmt.Sprintf("%x", sum[:8]), Window: store.Window{Workspace: w.dir, Authors: w.authors}, Changes: changes, Verdict: store.Pending}
	err = w.engine.Store.Write(func(tx *store.Tx) error {
		added, err := tx.AddProposal(p)
		if err != nil || !added {
			return err
		}
		if err := errors.Join(tx.TrimProposals(maxProposals, maxProposalBytes), tx.KeepContents(now.contents)); err != nil {
			return err
		}
		return w.announce(tx, p)
	})
	return fmt.Sprintf("The change to %s is held, and not in effect: %s It is with the owner as /changes %s. Do not try another way.", names, why, p.ID), err
}

func (w *workspace) announce(tx *store.Tx, p store.Proposal) error {
	waiting, err := tx.Proposals(store.Pending)
	waiting = slices.DeleteFunc(waiting, func(other store.Proposal) bool { return other.Authors[0].Agent != p.Authors[0].Agent })
	if err != nil || len(waiting) > maxAnnounced {
		return err
	}
	excerpt, more, err := render(tx.Reader, w.engine.Secrets.Mask, p, 0, excerptSize)
	if err != nil {
		return err
	}
	footer := "Nothing takes effect unless you accept. If you edited these files just now, your edit is part of this."
	if more {
		footer = fmt.Sprintf("This is only the start. See all of it with /changes %s\n%s", p.ID, footer)
	}
	if len(waiting) == maxAnnounced {
		footer += "\nUntil you answer one, further changes by this agent are only listed in /changes"
	}
	return w.tell(tx, p.Authors, markup.Escape("Held for your approval: "+summary(p))+"\n\n"+markup.Code(excerpt)+"\n\n"+markup.Escape(footer),
		chat.Button{Label: "Accept", Data: "/accept " + p.ID}, chat.Button{Label: "Reject", Data: "/reject " + p.ID})
}

// tell keeps its text out of the chat's history, where a wider agent would read it.
func (w *workspace) tell(tx *store.Tx, by []store.Author, markdown string, buttons ...chat.Button) error {
	to, err := w.engine.AskIn(tx.Reader, by[0].Chat)
	if err != nil {
		return err
	}
	return w.engine.Outbox.Post(tx, store.Outgoing{To: to, Text: markdown, Buttons: buttons})
}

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
	text, more, err := render(c.Tx.Reader, g.engine.Secrets.Mask, p, int(page-1)*pageSize, pageSize)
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

func summary(p store.Proposal) string {
	return fmt.Sprintf("%s changed %s in %s", authors(p.Authors), listed(paths(p.Changes)), p.Workspace)
}

// authors names all that were at work, since a change cannot be traced to one of them.
func authors(by []store.Author) string {
	var names []string
	for _, a := range by {
		work := "a watch command"
		if a.Run != "" {
			work = "run " + a.Run
		}
		names = append(names, fmt.Sprintf("agent %s (%s)", a.Agent, work))
	}
	return strings.Join(names, " or ")
}

func paths(changes []store.FileChange) (names []string) {
	for _, c := range changes {
		names = append(names, c.Path)
	}
	return names
}
