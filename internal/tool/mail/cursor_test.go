package mail

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// offerReader gives a run a tool that reads one more letter each time.
func offerReader(_ context.Context, run *run.Builder) error {
	run.Offer(agent.NewTool("mail", "", func(ctx context.Context, _ struct{}) (agent.Result, error) {
		position, err := CursorOf(run.Handle).Load(ctx)
		return agent.Result{Text: position + "x", Effect: CursorOf(run.Handle).Effect(position + "x")}, err
	}))
	return nil
}

func TestMailThatAFailedRunWasShownIsNewAgain(t *testing.T) {
	script := func(r runstest.Request) runstest.Reply {
		switch results := r.Results(); {
		case len(results) < 2:
			return runstest.Reply{Calls: []llm.Call{runstest.Call("mail")}}
		case r.Asks("fail"):
			return runstest.Reply{Err: errors.New("no luck")}
		default:
			return runstest.Reply{Text: "[" + strings.Join(results, " ") + "]"}
		}
	}
	synctest.Test(t, func(t *testing.T) {
		h := runstest.Start(t, runstest.Options{
			Script: script,
			Wire: func(h *runstest.Host) []func(context.Context) error {
				h.Setup.Features = append(h.Setup.Features, offerReader)
				h.Engine.OnTreeEnd(SettleCursor)
				return nil
			},
		})
		for _, text := range []string{"fail", "read", "read"} {
			h.Say(runstest.Owner, text)
			synctest.Wait()
		}
		h.Expect(runstest.Owner, "no luck", "[x xx]", "[xxx xxxx]")
	})
}
