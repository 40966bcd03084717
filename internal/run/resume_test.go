package run_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// The crash comes just after a reply was stored, and a message arrives before the turn is resumed.
func TestNewInputDoesNotDisplaceTheStepThatWasCutOff(t *testing.T) {
	answered, pending := call("message", "content", "sent before"), call("message", "content", "by the pending call")
	answered.ID, pending.ID = "c1", "c2"
	for name, c := range map[string]struct {
		stored []llm.Message
		want   string
	}{
		"calls": {[]llm.Message{{Role: llm.Assistant, Calls: []llm.Call{pending}}}, "by the pending call"},
		"one call of two": {[]llm.Message{
			{Role: llm.Assistant, Calls: []llm.Call{answered, pending}},
			{Role: llm.ToolResult, CallID: answered.ID, Text: "Sent."},
		}, "by the pending call"},
		"answer": {[]llm.Message{{Role: llm.Assistant, Text: "the stored answer"}}, "the stored answer"},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, "", echo, func(t *testing.T, h *host) {
				h.tell("first")
				h.tell("second")
				err := h.Store.Write(func(tx *store.Tx) error {
					turns, err := tx.OpenTurns(owner)
					for _, m := range c.stored {
						if err == nil {
							err = tx.AddStep(turns[0], m, store.StepDetails{})
						}
					}
					return err
				})
				if err != nil {
					t.Fatal(err)
				}
				h.Restart()
				pass(time.Minute)
				h.Expect(owner, c.want, "re second")
			})
		})
	}
}
