package e2e

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// Providers cache by prefix, so nothing that differs between runs of one kind may come before their messages.
func TestRunsOfOneKindBeginAlike(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if len(req.Results()) > 0 || !req.Asks("hand on") {
			return fakellm.Reply{Text: "done"}
		}
		return fakellm.Reply{Calls: []fakellm.Call{
			{Tool: "spawn", Args: object{"prompt": "errand one"}},
			{Tool: "spawn", Args: object{"prompt": "errand two"}},
		}}
	}, tg)
	v.write("HEARTBEAT.md", "- Water the plants (every 1s)\n")
	v.start()
	v.tell("hand on")
	v.await("two children", func() bool { return len(v.asked("errand")) == 2 })
	v.tell("hand on again")
	v.await("more runs", func() bool { return len(v.asked("errand")) == 4 && len(v.asked("Water the plants")) > 2 })

	for _, kind := range []string{"hand on", "errand", "Water the plants"} {
		starts := map[string]bool{}
		for _, req := range v.asked(kind) {
			start, _, _ := strings.Cut(req.Raw, `{"role":"user"`)
			starts[start] = true
		}
		if len(starts) != 1 {
			t.Errorf("the requests for %q begin in %d ways: %v", kind, len(starts), starts)
		}
	}
}
