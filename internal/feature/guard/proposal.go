package guard

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/markup"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	maxProposals     = 100
	maxProposalBytes = 128 << 20
	// maxAnnounced of an agent's proposals get a message. While that many wait, further ones are only listed.
	maxAnnounced = 3
	excerptSize  = 1200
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
	err = w.Store.Write(func(tx *store.Tx) error {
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
	excerpt, more, err := render(tx.Reader, w.Secrets.Mask, p, 0, excerptSize)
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
	to, err := w.AskIn(tx.Reader, by[0].Chat)
	if err != nil {
		return err
	}
	return w.Outbox.Send(tx, store.Outgoing{To: to, Text: markdown, Buttons: buttons})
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
