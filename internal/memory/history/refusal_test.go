package history_test

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

// filtering reads news.txt when asked to, and refuses the requests that it is told to, in words that nobody knows.
func filtering(t *testing.T, refusal llm.Error, refuses func(request) bool) host {
	script := func(r request) reply {
		switch {
		case refuses(r):
			return reply{Err: &refusal}
		case r.Asks(summing):
			return reply{Text: "<summary>THE GIST</summary>"}
		case r.Asks("read the news"):
			return r.Step("fine", runstest.Call("read_file", "path", "news.txt"))
		}
		return reply{Text: "fine"}
	}
	h := server{configured: 128_000, answer: script, summary: script}.start(t)
	h.Write("workspace/news.txt", "Today ZEBRA happened.")
	return h
}

// passes checks that a message is answered at the first try, with no remark, and with these things in the request.
func (h host) passes(t *testing.T, held ...string) {
	t.Helper()
	before := len(h.Requests(""))
	h.chat("and now?", "fine")
	if n := len(h.Requests("")) - before; n != 1 {
		t.Errorf("%d requests", n)
	}
	for _, text := range held {
		if !h.last().Holds(text) {
			t.Errorf("%q is missing from %+v", text, h.last().Messages)
		}
	}
}

func TestNoRefusalWedgesAChat(t *testing.T) {
	rejected := llm.Error{Cause: llm.Rejected, Model: "main", Detail: "不行"}
	zebra := func(r request) bool { return r.Holds("ZEBRA") }
	bubble(t, "a result", func(t *testing.T) {
		h := filtering(t, rejected, zebra)
		h.chat("earlier", "fine")
		h.chat("read the news", "fine\n\n(I left out what a tool returned")
		h.Restart()
		h.passes(t, "earlier", "read the news")
		h.chat("/compact", "summed up")
		h.passes(t, "THE GIST")
	})
	bubble(t, "a message", func(t *testing.T) {
		h := filtering(t, rejected, zebra)
		h.chat("earlier", "fine")
		h.chat("a ZEBRA", "不行")
		h.chat("hello", "I left out the messages since my last answer")
		h.passes(t, "earlier", "hello")
	})
	for _, refusal := range []llm.Error{{Cause: llm.BadKey, Status: 403}, {Cause: llm.Unavailable, Status: 500}} {
		bubble(t, "disguised as "+string(refusal.Cause), func(t *testing.T) {
			h := filtering(t, refusal, zebra)
			h.chat("read the news", "could not answer")
			h.chat("hello", "I left out")
			h.passes(t, "read the news", "hello")
		})
	}
	for ask, leftOut := range map[string]string{
		"read the news": "what a tool returned",
		"a ZEBRA":       "our earlier conversation",
	} {
		bubble(t, "accepted before: "+ask, func(t *testing.T) {
			strict := false
			h := filtering(t, rejected, func(r request) bool { return strict && zebra(r) })
			h.chat(ask, "fine")
			strict = true
			h.chat("hello", "I left out "+leftOut)
			h.passes(t, "hello")
		})
	}
	bubble(t, "an instruction file", func(t *testing.T) {
		h := filtering(t, rejected, zebra)
		h.chat("earlier", "fine")
		h.Write("workspace/USER.md", "Keeps a ZEBRA.")
		h.chat("hello", "I left out my tools, my instruction files")
		h.Write("workspace/USER.md", "")
		h.passes(t, "earlier", "hello")
	})
	bubble(t, "the length", func(t *testing.T) {
		h := filtering(t, rejected, func(r request) bool {
			return llm.Request{System: r.System, Messages: r.Messages}.EstimateTokens() > 14_000/3
		})
		h.chat(strings.Repeat("alpha ", 900), "fine")
		h.chat(strings.Repeat("beta ", 1000), "fine")
		h.chat(strings.Repeat("gamma ", 900), "fine\n\n(I left out the older part")
		h.passes(t, "THE GIST", strings.Repeat("gamma ", 899))
		h.chat("START "+strings.Repeat("delta ", 9000)+"END", "I left out")
		h.chat("hi", "fine")
		h.passes(t, "THE GIST")
	})
	bubble(t, "everything, which costs no history", func(t *testing.T) {
		broken := false
		h := filtering(t, rejected, func(request) bool { return broken })
		h.chat("read the news "+strings.Repeat("word ", 3000), "fine")
		broken = true
		h.chat("hello", "不行")
		h.chat("/compact", "/new")
		broken = false
		h.passes(t, "ZEBRA", "hello", strings.Repeat("word ", 2999))
	})
}

func TestAnEmptyReplyAfterCompaction(t *testing.T) {
	bubble(t, "is followed by a call", func(t *testing.T) {
		var h host
		answered := 0
		h = server{configured: 4096, answer: func(r request) reply {
			if summaries := len(h.Requests(summing)); summaries > answered {
				answered = summaries
				return reply{}
			}
			return threeCalls(r)
		}}.start(t)
		h.turns(12, 150)
		if answered == 0 {
			t.Error("there was no compaction")
		}
	})
}
