package run_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

type (
	request = runstest.Request
	reply   = runstest.Reply
)

var (
	owner, guest = runstest.Owner, runstest.Guest
	call         = runstest.Call
)

// host adds a fake exec tool: it counts its runs, takes a minute, and for the command "risky" asks first.
type host struct {
	*runstest.Host
	executed atomic.Int32
	// rewording is added to what exec asks about.
	rewording string
}

type execArgs struct {
	Command string `json:"command"`
}

func (h *host) offerExec(_ context.Context, run *run.Builder) error {
	t := agent.NewTool("exec", "", func(ctx context.Context, args execArgs) (agent.Result, error) {
		h.executed.Add(1)
		select {
		case <-time.After(time.Minute):
			return agent.Text("ran " + args.Command), nil
		case <-ctx.Done():
			return agent.Result{}, ctx.Err()
		}
	})
	t.Gate = func(ctx context.Context, raw json.RawMessage) error {
		args, err := agent.DecodeArgs[execArgs](raw)
		if err != nil || !strings.HasPrefix(args.Command, "risky") {
			return err
		}
		return approve(ctx, run.Handle, args.Command+h.rewording)
	}
	run.Offer(t)
	return nil
}

func bubble(t *testing.T, config string, script runstest.Script, body func(*testing.T, *host)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h := &host{}
		h.Host = runstest.Start(t, runstest.Options{
			Config: config,
			Script: script,
			Wire: func(core *runstest.Host) []func(context.Context) error {
				core.Setup.Features = append(core.Setup.Features, h.offerExec)
				return nil
			},
		})
		body(t, h)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// tell sends the owner's message, and lets a second pass.
func (h *host) tell(text string) {
	h.Say(owner, text)
	pass(time.Second)
}

// last returns the latest request whose prompt contains s.
func (h *host) last(t *testing.T, s string) request {
	t.Helper()
	requests := h.Requests(s)
	if len(requests) == 0 {
		t.Fatalf("no request asks %q", s)
	}
	return requests[len(requests)-1]
}

// delegating has the main agent answer "go" with the calls, and leaves every other prompt to child.
func delegating(child runstest.Script, calls ...llm.Call) runstest.Script {
	return func(r request) reply {
		if strings.HasPrefix(r.Prompt(), "go") {
			return r.Step("started", calls...)
		}
		return child(r)
	}
}

func answering(text string) runstest.Script { return func(request) reply { return reply{Text: text} } }

func spawn(prompt string) llm.Call { return call("spawn", "prompt", prompt) }

// idAfter returns the id that follows a word in the text.
func idAfter(word, text string) string {
	return regexp.MustCompile(word + ` (\w{10})\b`).FindStringSubmatch(text)[1]
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// approve asks about a command as the policy's gate does.
func approve(ctx context.Context, by *run.Handle, command string) error {
	q, err := by.Ask(store.Request{
		Kind: run.Approval.Name, Key: agent.InvocationFrom(ctx).Key(), Subject: command,
		Title:  fmt.Sprintf("Agent %s (run %s, for %s) asks to run:", by.As.Agent.ID, by.ID, by.Address),
		Always: store.Permission{Scope: run.Scope(by.As), Subject: command},
	})
	return cmp.Or(err, run.Refusal(q))
}
