package trace_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/store"
	. "github.com/vigil/vigil/internal/testkit/runstest" //nolint:revive,staticcheck // Scripts read better without the prefix.
	"github.com/vigil/vigil/internal/trace"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// BenchmarkLargeStore times what holds up other writes, on a store of 100,000 runs in trees of five.
// The tree "heavy" has 50 children with ten results of 8 KB each.
func BenchmarkLargeStore(b *testing.B) {
	h := start(b, "", family)
	write(b, h, func(tx *store.Tx) (err error) {
		for i := range 20_000 {
			err = errors.Join(err, addEnded(tx, fmt.Sprint(i), "", "text"))
			for j := range 4 {
				err = errors.Join(err, addEnded(tx, fmt.Sprint(i, "-", j), fmt.Sprint(i), "text"))
			}
		}
		err = errors.Join(err, addEnded(tx, "heavy", "", "text"))
		for i := range 50 {
			child := store.Run{ID: fmt.Sprint("heavy", i)}
			err = errors.Join(err, addEnded(tx, child.ID, "heavy", "text"))
			for range 10 {
				err = errors.Join(err,
					tx.AddStep(child, llm.Message{
						Role:  llm.Assistant,
						Calls: []llm.Call{Call("read_file", "path", "a")},
					}, store.StepDetails{}),
					tx.AddStep(child, llm.Message{
						Role: llm.ToolResult,
						Text: strings.Repeat("a line.\n", 1000),
					}, store.StepDetails{}))
			}
		}
		return err
	})
	for _, c := range []struct {
		user chat.Address
		line string
	}{
		{chat.Terminal, "trace"},
		{Guest, "trace"},
		{Owner, "trace 777"},
		{Owner, "trace heavy"},
		{Owner, "trace heavy full"},
	} {
		b.Run(c.user.String()+" "+c.line, func(b *testing.B) {
			for b.Loop() {
				ask(b, h, c.user, c.line)
			}
		})
	}
	b.Run("one write of pruning", func(b *testing.B) {
		for b.Loop() {
			if found, err := h.Store.Prune(store.OldTraces, time.Now()); err != nil || !found {
				b.Skip("nothing is left to prune; use a shorter -benchtime: ", err)
			}
		}
	})
}

// BenchmarkFindTraces times the page's list and searches on 100,000 runs, each a trace of its own.
func BenchmarkFindTraces(b *testing.B) {
	h := start(b, "", family)
	topics := strings.Fields("weather invoice boiler train dentist garden backup parcel recipe")
	write(b, h, func(tx *store.Tx) (err error) {
		for i := range 100_000 {
			text := fmt.Sprintf("Please check the %s and tell me about order n%d", topics[i%len(topics)], i)
			err = errors.Join(err, addEnded(tx, fmt.Sprint(i), "", text),
				tx.QueueForIndex(store.Run{ID: fmt.Sprint(i)}))
		}
		return err
	})
	keeper := trace.New(trace.Options{Store: h.Store, Log: h.Log, Config: h.CurrentConfig})
	if err := keeper.Index(b.Context()); err != nil {
		b.Fatal(err)
	}
	for query, want := range map[trace.Query]int{
		{}: 50, {Below: 100}: 50, {Text: "n99999"}: 1, {Text: "check"}: 50, {Text: "order boil"}: 50,
		{Text: "boiler invoice"}: 0, {Outcome: store.Failed}: 0, {Text: "check", Outcome: store.Failed}: 0,
		{Until: "2000-12-31"}: 0,
	} {
		b.Run(string(api.SearchTraces.With(query).Args), func(b *testing.B) {
			for b.Loop() {
				if page, _ := api.SearchTraces.Call(b.Context(), h.API.Do, query); len(page.Ended) != want {
					b.Fatalf("found %d, want %d", len(page.Ended), want)
				}
			}
		})
	}
}
