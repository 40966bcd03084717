package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	linesInNotice = 10
	warningsFix   = "If one is a schedule, end its task or heading with it in parentheses, like “(every day at 08:00)”."
)

// remark is a line of a notice. Its id outlasts a move to another line of the file.
type remark struct{ id, text string }

// tellAboutFile tells the owner, in one message, what is new in how the file was read.
func (s *Scheduler) tellAboutFile(tx *store.Tx, a *agenda) error {
	if a.interpreting { // The answer may settle some of it.
		return nil
	}
	var problems, warnings []remark
	for _, p := range a.problems {
		problems = append(problems, remark{file.Digest(p.Text), describeProblem(p)})
	}
	for _, w := range a.reading.Warnings {
		if id := file.Digest(w.Topic); !slices.ContainsFunc(warnings, func(r remark) bool { return r.id == id }) {
			warnings = append(warnings, remark{id, w.Describe(s.Secrets.Mask)})
		}
	}
	var parts []string
	if len(a.changes) > 0 {
		parts = append(parts, changesNotice(a.changes))
	}
	news, err := untold(tx, store.ToldProblems, problems)
	if err != nil {
		return err
	}
	if news != "" {
		parts = append(parts, "⚠️ Part of "+FileName+" does not run:\n"+news)
	}
	news, err = untold(tx, store.ToldWarnings, warnings)
	if news != "" {
		parts = append(parts, "🕒 Times in "+FileName+":\n"+news+"\n"+warningsFix)
	}
	if err != nil || len(parts) == 0 {
		return err
	}
	owner, err := access.OwnerChat(s.Setup().Config, tx.Reader)
	if err != nil {
		return err
	}
	return s.tell(tx, owner, strings.Join(parts, "\n\n"))
}

// untold lists the remarks that were not there last time, and keeps the ids of the current ones in a note.
func untold(tx *store.Tx, note store.Note[[]string], remarks []remark) (string, error) {
	told, err := note.Get(tx.Reader)
	if err != nil {
		return "", err
	}
	var current, news []string
	for _, r := range remarks {
		current = append(current, r.id)
		if i := slices.Index(told, r.id); i >= 0 {
			told = slices.Delete(told, i, i+1)
		} else {
			news = append(news, r.text)
		}
	}
	if len(news)+len(told) == 0 {
		return "", nil
	}
	if len(news) > linesInNotice {
		news = append(news[:linesInNotice], fmt.Sprintf("%d more; see vigil heartbeat", len(news)-linesInNotice))
	}
	return strings.Join(news, "\n"), note.Set(tx, current)
}

// tell sends plain text.
func (s *Scheduler) tell(tx *store.Tx, to chat.Address, text string) error {
	return s.Outbox.SendAndRecord(tx, store.Outgoing{To: to, Text: markup.Escape(s.Secrets.Mask(text))})
}
