package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

// reader has room for everything. It reads as many files as it is told to, one at each step.
func reader(t *testing.T) host {
	files := 0
	h := server{configured: 1_000_000, answer: func(r request) reply {
		var wanted int
		_, _ = fmt.Sscanf(r.Prompt(), "read %d", &wanted)
		if len(r.Results()) == wanted {
			return reply{Text: "ok"}
		}
		files++
		return reply{Calls: []llm.Call{runstest.Call("read_file", "path", fmt.Sprint("file", files))}}
	}}.start(t)
	for i := range 80 {
		filler := strings.Repeat("a line of text\n", 300)
		h.Write(fmt.Sprint("workspace/file", i), fmt.Sprintf("FIRST-%d.\n%sMIDDLE-%[1]d.\n%[2]s", i, filler))
	}
	return h
}

func TestLargeResultsAreClippedInBatches(t *testing.T) {
	bubble(t, "in long runs", func(t *testing.T) {
		h := reader(t)
		for range 3 {
			h.chat("read 20", "ok")
		}
		requests := h.Requests("")
		for i, r := range requests {
			whole := 0
			for _, m := range r.Messages {
				whole += strings.Count(m.Text, "MIDDLE")
			}
			if whole >= 32 || whole < min(i, 15) {
				t.Errorf("request %d has %d whole results", i, whole)
			}
		}
		if h.breaks() > len(requests)/16 || !h.last().Holds("FIRST-1.") {
			t.Errorf("%d new prefixes, and the last request is %v", h.breaks(), h.last())
		}
	})
	bubble(t, "over many turns", func(t *testing.T) {
		h := reader(t)
		h.chat("read 1", "ok")
		h.turns(15, 1)
		if !h.last().Holds("MIDDLE-1.") {
			t.Error("it was clipped too soon")
		}
		h.turns(50, 1)
		if h.last().Holds("MIDDLE-1.") || h.breaks() != 1 {
			t.Errorf("%d new prefixes, and the last request is %v", h.breaks(), h.last())
		}
	})
	bubble(t, "after a silence", func(t *testing.T) {
		h := reader(t)
		h.chat("read 1", "ok")
		time.Sleep(time.Hour)
		h.chat("read 1", "ok")
		h.turns(3, 1)
		if r := h.last(); r.Holds("MIDDLE-1.") || !r.Holds("FIRST-1.") || !r.Holds("MIDDLE-2.") || h.breaks() != 1 {
			t.Errorf("%d new prefixes, and the last request is %v", h.breaks(), r)
		}
	})
}
