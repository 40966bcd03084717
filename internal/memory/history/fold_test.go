package history_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/memory"
	"github.com/vigil/vigil/internal/memory/history"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const outside = "ZEBRA"

var reference = regexp.MustCompile(`query "(#\d+)"`)

func textOf(r request) string {
	var text strings.Builder
	for _, m := range r.Messages {
		text.WriteString(m.Text + "\n")
	}
	return text.String()
}

// startFolding has a model that opens the latest stub when asked for more, and searches when asked to.
func startFolding(t *testing.T) host {
	calls := 0
	recall := func(query string) reply {
		calls++
		args := fmt.Appendf(nil, `{"query":%q}`, query)
		return reply{Calls: []llm.Call{{ID: fmt.Sprint("c", calls), Name: "recall", Args: args}}}
	}
	return host{runstest.Start(t, runstest.Options{
		Wire: func(h *runstest.Host) []func(context.Context) error {
			h.Setup.Features = append(h.Setup.Features, memory.Feature, history.Feature, signing)
			h.Engine.SetWork(store.Compact, history.Compact)
			return nil
		},
		Script: func(r request) reply {
			switch last := r.Messages[len(r.Messages)-1]; {
			case r.Asks(summing):
				return reply{Text: "<summary>" + textOf(r) + "</summary>"}
			case strings.HasPrefix(last.Text, "more"):
				stubs := reference.FindAllStringSubmatch(textOf(r), -1)
				return recall(stubs[len(stubs)-1][1])
			case strings.HasPrefix(last.Text, "search"):
				return recall("news")
			}
			return reply{Text: "ok"}
		},
	})}
}

// wantOutside checks that the latest turn has both the outside text and the mark, or neither.
func (h host) wantOutside(t *testing.T, want bool) {
	t.Helper()
	past, _ := h.Store.Past(store.Run{ID: "none", Root: "none"}, []chat.Address{owner}, time.Time{}, time.Time{})
	ids, _ := past.Latest(1)
	answer, err := h.Store.Utterance(ids[0])
	text := textOf(h.last())
	if err != nil || strings.Contains(text, outside) != want || (answer.Details.Exposure != "") != want {
		t.Fatalf("exposed by %q, want %v (%v), after:\n%s", answer.Details.Exposure, want, err, text)
	}
}

func (h host) report(t *testing.T) {
	details := store.StepDetails{Order: "Briefing", Exposure: "a feed"}
	err := h.Store.Write(func(tx *store.Tx) error {
		return tx.AddReportToHistory(owner, "news: "+outside, "", details)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestExposureBeginsOnRequestAndEndsAfterASilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startFolding(t)
		h.report(t)
		h.chat("hello", "ok")
		h.wantOutside(t, false)
		h.chat("search", "ok")
		h.wantOutside(t, false)
		h.chat("more, please", "ok")
		h.wantOutside(t, true)
		time.Sleep(20 * time.Minute)
		h.chat("and then?", "ok")
		h.wantOutside(t, true)

		for range 2 {
			time.Sleep(time.Hour)
			h.chat("good evening", "ok")
			h.wantOutside(t, false)
			h.chat("nice day", "ok")
			h.wantOutside(t, false)
		}
		if text := textOf(h.last()); !strings.Contains(text, "more, please") || !strings.Contains(text, "Briefing") {
			t.Errorf("the owner's words or the report's order are missing from:\n%s", text)
		}
		if n := h.breaks(); n != 1 {
			t.Errorf("the requests' prefix changed %d times, want once", n)
		}
	})
}

func TestAFoldedTurnCanBeOpened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startFolding(t)
		h.report(t)
		h.chat("more", "ok")
		time.Sleep(time.Hour)
		h.chat("more", "ok")
		h.wantOutside(t, true)
	})
}

func TestASummaryHoldsStubs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startFolding(t)
		h.report(t)
		h.chat("more", "ok")
		h.chat("/compact", "summed up")
		h.chat("hello", "ok")
		h.wantOutside(t, false)
		h.chat("more", "ok")
		h.wantOutside(t, true)
	})
}

func TestAWaitingRequestDoesNotExposeTheChat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startFolding(t)
		h.Engine.AddKind(run.RequestKind{Name: "held"})
		held := store.Request{Kind: "held", Chat: owner, Title: outside, Subject: outside, Exposure: "a page"}
		held.ID, held.Key = "abc", "abc"
		err := h.Store.Write(func(tx *store.Tx) error {
			_, err := tx.AddRequest(held)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		h.chat("hello", "ok")
		h.wantOutside(t, false)
		if text := textOf(h.last()); !strings.Contains(text, `"#abc"`) {
			t.Errorf("the request has no stub in:\n%s", text)
		}
	})
}
