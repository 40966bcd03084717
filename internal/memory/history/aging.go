// This file keeps large tool results from being paid for in every later request.
//
// A change to an earlier message starts a provider's cache afresh from there, and voids the reasoning that was signed
// after it. So results are clipped many at a time, or when the cache has expired anyway. Both rules go by stored steps
// alone, and so give the next turn, or a resumed run, the same messages.

package history

import (
	"time"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// largeResult is the size in bytes above which a result is clipped, to clippedEnd bytes at each end.
	largeResult = 4 << 10
	clippedEnd  = 300
	// generation is how many replies make a batch. A batch is clipped when the one after it is complete.
	generation = 16

	agedNote = "\n[… most of this old result is no longer shown; read it again if you need it …]\n"
)

func isLarge(m llm.Message) bool {
	return m.Role == llm.ToolResult && (len(m.Text) > largeResult || len(m.Images) > 0)
}

func clipped(m llm.Message) llm.Message {
	head := clip.Head(m.Text, clippedEnd)
	m.Text, m.Images = head+agedNote+clip.Tail(m.Text[len(head):], clippedEnd), nil
	return m
}

// clipAged clips the large results that are at least a generation old.
func clipAged(messages []llm.Message) {
	var replies []int // Their positions.
	for i, m := range messages {
		if m.Role == llm.Assistant {
			replies = append(replies, i)
		}
	}
	unsigned := 0
	for first := 0; first+2*generation <= len(replies); first += generation {
		for i := replies[first]; i < replies[first+generation]; i++ {
			if isLarge(messages[i]) {
				messages[i] = clipped(messages[i])
				unsigned = replies[first+2*generation-1] + 1
			}
		}
	}
	for i := range unsigned {
		messages[i].Opaque = nil
	}
}

// clipBeforeSilence clips the large results that a silence has followed.
func (p *past) clipBeforeSilence(now time.Time) {
	from, unsigned := 0, 0
	for _, at := range silencesIn(p.steps, now) {
		for i := from; i < at; i++ {
			if isLarge(p.steps[i].Message) {
				p.steps[i].Message = clipped(p.steps[i].Message)
				unsigned = at
			}
		}
		from = at
	}
	for i := range unsigned {
		p.steps[i].Message.Opaque = nil
	}
}
