package outbox

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// A turn shows its text once that has been coming for streamAfter, and what it does once it has lasted activityAfter.
// A quick one shows only its answer.
const (
	streamAfter   = 800 * time.Millisecond
	activityAfter = 3 * time.Second
)

const activityMark = "⏳ "

// IsActivity reports whether a preview only tells what its turn is doing, and so holds nothing of the answer.
func IsActivity(preview string) bool {
	what, marked := strings.CutPrefix(preview, activityMark)
	return marked && strings.HasSuffix(what, "…") && !strings.Contains(what, "\n")
}

// Progress is what a running turn has to show. Noting it costs the run no more than a lock.
type Progress struct {
	run     string
	started time.Time

	mu      sync.Mutex
	text    strings.Builder
	writing time.Time // since when
	tools   []string
}

// Follow shows a turn's progress in its chat, until the returned function is called.
func (o *Outbox) Follow(to chat.Address, run string) (*Progress, func()) {
	p := &Progress{run: run, started: time.Now()}
	o.mu.Lock()
	o.progress[to] = p
	o.mu.Unlock()
	o.wake(to)
	return p, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.progress[to] == p {
			delete(o.progress, to)
		}
	}
}

func (o *Outbox) progressOf(to chat.Address) *Progress {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.progress[to]
}

// Note takes in one of the turn's events, whose text has been masked already.
func (p *Progress) Note(e agent.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e.Type {
	case agent.TextDelta:
		if p.text.Len() == 0 {
			p.writing = time.Now()
		}
		p.text.WriteString(e.Text)
	case agent.TextReset:
		p.text.Reset()
	case agent.ToolStart:
		p.text.Reset()
		p.tools = append(p.tools, e.Tool)
	case agent.ToolEnd:
		if i := slices.Index(p.tools, e.Tool); i >= 0 {
			p.tools = slices.Delete(p.tools, i, i+1)
		}
	}
}

// view returns the Markdown to show now, if any.
func (p *Progress) view() string {
	p.mu.Lock()
	text := p.text.String()
	tools := slices.Compact(slices.Sorted(slices.Values(p.tools)))
	streaming := time.Since(p.writing) >= streamAfter
	p.mu.Unlock()
	text = strings.TrimSpace(prose.StripPartialSilence(text))
	switch age := time.Since(p.started); {
	case len(tools) > 0 && age >= activityAfter:
		return markup.Escape(activityMark + strings.Join(tools, ", ") + "…")
	case text != "" && streaming:
		return text
	case text == "" && age >= activityAfter: // There is nothing to tell, but the Stop button needs a message.
		return activityMark + "Thinking…"
	}
	return ""
}
