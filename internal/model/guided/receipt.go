package guided

import (
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

// The signs of a receipt, which need no language. Those of changes come with the changes.
const (
	receiptLine = "> "
	noChange    = "📝 0"
	failedSign  = "❌ "
	undoneSign  = "⬜ "
	skippedSign = "⏭️ "
	partlySign  = "✂️ "
)

// maxReason is how much of a failed call's result a receipt shows.
const maxReason = 300

type changesKey struct{}

// WithChanges returns a context in which a guided model can learn what its run has changed: one line of plain text
// for each change, from a record that no model writes.
func WithChanges(ctx context.Context, changes func() ([]string, error)) context.Context {
	return context.WithValue(ctx, changesKey{}, changes)
}

func changesIn(ctx context.Context) ([]string, error) {
	if changes, ok := ctx.Value(changesKey{}).(func() ([]string, error)); ok {
		return changes()
	}
	return nil, nil
}

// failures returns the calls that failed, and that no later call made up for.
func (s *step) failures() (failed []record) {
	for i, r := range s.done {
		mended := slices.ContainsFunc(s.done[i+1:], func(later record) bool {
			return later.retry && later.reply == r.reply+1 || later.name == r.name && later.args == r.args
		})
		if r.result.IsError && !mended {
			failed = append(failed, r)
		}
	}
	return failed
}

// lacksInput reports whether a file that the request names could not be read.
func (s *step) lacksInput() bool {
	return slices.ContainsFunc(s.failures(), func(r record) bool {
		return r.effect() == llm.Reads && r.path() != "" && s.mentions(r.path())
	})
}

// fellShort reports whether the request was not carried out in full, so that the receipt has to be the whole answer.
func (s *step) fellShort(changes []string) bool {
	failed, succeeded := s.failures(), s.succeeded()
	switch {
	case len(changes) == 0 && slices.ContainsFunc(succeeded, record.changes):
		return true
	case len(s.tasks()) > 1 && len(succeeded) > 0: // The other tasks still need their answers.
		return false
	}
	actFailed := slices.ContainsFunc(failed, func(r record) bool { return r.effect() != llm.Reads })
	return len(s.Undone)+len(s.Skipped) > 0 || actFailed || s.lacksInput() || len(failed) > 0 && len(succeeded) == 0
}

// receipt says what was changed, and what failed or was left. It is Markdown, and ends the answer.
func (s *step) receipt(changes []string, claimed bool) string {
	lines := slices.Clone(changes)
	for _, r := range s.succeeded() {
		if len(changes) == 0 && r.changes() { // As when the change waits for an owner's consent.
			lines = append(lines, clip.Line(r.result.Text, maxReason))
		}
	}
	for _, r := range s.failures() {
		lines = append(lines, failedSign+job{Action: r.name, File: r.path()}.String()+": "+
			clip.Line(r.result.Text, maxReason))
	}
	for _, r := range s.unfinished() {
		lines = append(lines, partlySign+job{Action: r.name, File: r.path()}.String())
	}
	for _, j := range s.Undone {
		lines = append(lines, undoneSign+j.String())
	}
	for _, j := range s.Skipped {
		lines = append(lines, strings.TrimSuffix(skippedSign+j.String()+": "+j.Finding, ": "))
	}
	worked := s.Silence == "" && slices.ContainsFunc(s.done, func(r record) bool { return !r.delegated() })
	if len(changes) == 0 && (worked || claimed || len(lines) > 0) {
		lines = append(lines, noChange)
	}
	for i, line := range lines {
		lines[i] = receiptLine + markup.Escape(line)
	}
	return strings.Join(lines, "\n")
}

func (j job) String() string { return strings.TrimSpace(j.Action + " " + j.File) }

// withoutReceipt keeps an earlier answer's receipt from the model, which would learn to write its own.
func withoutReceipt(answer string) string {
	at := strings.LastIndex(answer, "\n\n"+receiptLine)
	if at < 0 {
		return answer
	}
	for line := range strings.Lines(answer[at+2:]) {
		if !strings.HasPrefix(line, receiptLine) {
			return answer
		}
	}
	return answer[:at]
}
