package guard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/memory"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const twoAgents = `"agents": {"entries": [{"id": "main"}, {"id": "helper", "excluded_tools": ["mail"]}]},
	"tools": {"exec": {"approval": "never"}}`

// host is the real core with the guard, and a model that makes the one call that a run was started for.
type host struct {
	*runstest.Host
	testing.TB
	guard *Guard
	calls sync.Map
}

// guardOnly makes a Policy of the Guard.
type guardOnly struct{ *Guard }

func (g guardOnly) Confine(h *run.Handle) (run.Confinement, error) {
	confinement, err := g.Guard.Confine(h)
	confinement.Gate = runstest.AskNobody(h)
	return confinement, err
}

func start(t testing.TB, config string) *host {
	h := &host{TB: t}
	h.Host = runstest.New(t, runstest.Options{Config: config, Script: func(r runstest.Request) runstest.Reply {
		call, _ := h.calls.Load(strings.Fields(r.Prompt())[0])
		return r.Step("NO_REPLY", call.(llm.Call))
	}, Wire: func(core *runstest.Host) []func(context.Context) error {
		h.guard = New(Options{
			Engine:  core.Engine,
			Store:   core.Store,
			Outbox:  core.Engine.Outbox,
			Secrets: core.Engine.Secrets,
			Log:     core.Engine.Log,
		})
		core.Engine.SetPolicy(guardOnly{h.guard})
		// These tests are about narrower runs. Those of package policy cover outside content.
		core.Setup.Config.Tools.OutsideContent = "allow"
		core.Setup.Features = append(core.Setup.Features, memory.Feature,
			func(_ context.Context, run *run.Builder) error {
				run.Offer(shell.Host{}.Tool(run.Sandbox, run.As.Grant, shell.Network{}))
				server := agent.NewTool("server",
					"", func(_ context.Context, args struct{ Path string }) (agent.Result, error) {
						h.put(args.Path, "by the server\n")
						return agent.Text("done"), nil
					})
				server.Traits = agent.Always(agent.Traits{Writes: true, Destination: "mcp:files"})
				run.Offer(server)
				return nil
			})
		AddOperations(core.API, h.guard)
		return nil
	}})
	for _, name := range []string{"AGENTS.md", "HEARTBEAT.md", "USER.md", memoryFile, "skills/tea/SKILL.md"} {
		h.put(name, "trusted\n")
	}
	h.Start()
	return h
}

func (h *host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) at(name string) string { return filepath.Join(h.Home.Workspace(), name) }
func (h *host) put(name, text string) { h.Write("workspace/"+name, text) }

func (h *host) has(name, want string) {
	h.Helper()
	if got, err := os.ReadFile(h.at(name)); string(got) != want {
		h.Fatalf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (h *host) contains(text string, wanted ...string) {
	h.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			h.Fatalf("%q is not in %q", want, text)
		}
	}
}

func (h *host) await(what string, done func() bool) {
	h.Helper()
	if !await.Within(time.Minute, done) {
		h.Fatalf("waited in vain for %s", what)
	}
}

// as returns the identity of a user's own turn, or of its descendant.
func (h *host) as(user chat.Address, targets ...string) access.Identity {
	s, err := access.Of(h.Setup.Config, h.Store.Reader, user, user, false)
	for _, target := range targets {
		h.must(err)
		s, err = s.Delegate(h.Setup.Config, target)
	}
	h.must(err)
	return s
}

func (h *host) owner() access.Identity  { return h.as(runstest.Owner) }
func (h *host) helper() access.Identity { return h.as(runstest.Owner, "helper") }

// begin starts a run that makes one call. The function waits for the run's last request to the model.
func (h *host) begin(as access.Identity, tool string, args ...any) func() runstest.Request {
	return h.beginAs(store.Spawn, as, tool, args...)
}

func (h *host) beginAs(kind store.Kind, as access.Identity, tool string, args ...any) func() runstest.Request {
	key := agent.NewID()
	h.calls.Store(key, runstest.Call(tool, args...))
	h.must(h.Store.Write(func(tx *store.Tx) error {
		_, err := h.Engine.Start(tx, run.Spec{Kind: kind, As: as, Input: chat.Incoming{Text: key}})
		return err
	}))
	return func() runstest.Request {
		h.Helper()
		h.await(tool, func() bool { return len(h.Requests(key)) == 2 })
		return h.Requests(key)[1]
	}
}

func (h *host) call(as access.Identity, tool string, args ...any) string {
	h.Helper()
	return h.begin(as, tool, args...)().Results()[0]
}

func (h *host) exec(script string) string { return h.call(h.helper(), "exec", "command", script) }

// write has the helper replace a file, and returns what it is told.
func (h *host) write(name, text string) string {
	return fmt.Sprint(h.guard.Sandbox(h.Setup, h.helper(), store.Run{}).Files(h.helper().Grant).WriteFile(name,
		[]byte(text)))
}

// pause starts a command of the helper's that runs one script, and the other once the function is called for
// its result.
func (h *host) pause(first, second string) func() string {
	wait := h.begin(h.helper(), "exec", "command", first+"; touch ready; until [ -e go ]; do sleep 0.01; done; "+second)
	h.await("the command", func() bool { _, err := os.Stat(h.at("ready")); return err == nil })
	return func() string {
		h.put("go", "")
		return wait().Results()[0]
	}
}

func (h *host) needsConfinement() {
	if !h.Setup.Sandbox.Confines() {
		h.Skip("commands cannot be confined here")
	}
}

// AddOperations is set by operations_test.go. This package cannot import the operations, since they import it.
var AddOperations func(*api.Service, *Guard)

// command returns the answer to an owner's command, or its error.
func (h *host) command(name, args string) (text string) {
	caller := h.owner()
	h.must(h.Store.Write(func(tx *store.Tx) error {
		answer, err := h.API.RunSlash(tx, caller, "/"+name+" "+args)
		text = answer.Text
		if err != nil {
			text = err.Error()
		}
		return nil
	}))
	return text
}

func (h *host) pending(want int) []store.Request {
	h.Helper()
	waiting, err := h.Store.OpenRequests()
	h.must(err)
	if len(waiting) != want {
		h.Fatalf("%d proposals wait, want %d: %+v", len(waiting), want, waiting)
	}
	return waiting
}

// told checks what the owner has been sent since the last look.
func (h *host) told(want ...string) []string {
	h.Helper()
	h.await("the outbox", func() bool { n, err := h.Store.CountOutgoing(runstest.Owner); return n == 0 && err == nil })
	return h.Expect(runstest.Owner, want...)
}
