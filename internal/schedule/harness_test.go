package schedule

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/pkg/chat"
)

var owner, guest, group = runstest.Owner, runstest.Guest, chat.Address{Channel: "telegram", Chat: "-200"}

type (
	request = runstest.Request
	reply   = runstest.Reply
)

func noNetwork(*run.Handle) shell.Network { return shell.Network{} }

func answer(text string) runstest.Script { return func(request) reply { return reply{Text: text} } }

// host is the core with a scheduler. Its time begins on Saturday 2000-01-01 at 00:00 UTC.
type host struct {
	*runstest.Host
	t       *testing.T
	options Options
	// scheduler is that of the latest start.
	scheduler *Scheduler
	// interprets lets the script be asked to read the file.
	interprets bool
	// skew is how far the wall clock has been set, or has run on during a suspend.
	skew atomic.Int64
}

// bubble gives a test a host that has yet to start.
func bubble(t *testing.T, file string, script runstest.Script, test func(*testing.T, *host)) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{t: t, options: Options{Poll: time.Minute}}
		h.Host = runstest.New(t, runstest.Options{
			Script: script,
			Wire: func(core *runstest.Host) []func(context.Context) error {
				o := &h.options
				o.Engine = core.Engine
				o.Store = core.Store
				o.Outbox = core.Outbox
				o.Secrets = core.Secrets
				o.Log = core.Log
				o.Setup = core.Engine.Setup
				*core.Setup.Config.Heartbeat.Interpret = h.interprets && *core.Setup.Config.Heartbeat.Interpret
				core.Engine.SetWork(store.Interpret, run.OneRequest(interpret.Request))
				s := New(h.options)
				h.scheduler = s
				s.now = func() time.Time { return time.Now().Add(time.Duration(h.skew.Load())) }
				core.Setup.Features = append(core.Setup.Features, s.Feature, shell.Feature(noNetwork))
				AddOperations(core.API, s)
				return []func(context.Context) error{s.Serve}
			},
		})
		h.edit(file)
		test(t, h)
	})
}

// startForDays is Start for a long test in which nobody edits the file or sets the clock. Reading the file at each
// minute would be most of its work.
func (h *host) startForDays() {
	h.options.Poll = time.Hour
	h.Start()
}

func (h *host) edit(file string) { h.Write("workspace/"+FileName, file) }

func (h *host) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// down stops the daemon for a while, and gives it a second once it is back.
func (h *host) down(d time.Duration) {
	h.Stop()
	time.Sleep(d)
	h.Start()
	h.wait(time.Second)
}

func (h *host) say(user chat.Address, text string, want ...string) []string {
	h.t.Helper()
	h.Say(user, text)
	h.wait(time.Second)
	return h.Expect(user, want...)
}

// AddOperations is set by operations_test.go. This package cannot import the operations, since they import it.
var AddOperations func(*api.Service, *Scheduler)

// command runs one at the terminal.
func (h *host) command(name, args string) api.Answer {
	return h.atTerminal(func(tx *store.Tx, caller access.Identity) (api.Answer, error) {
		return h.API.RunSlash(tx, caller, "/"+name+" "+args)
	})
}

// operation runs one as the command line and the page do.
func (h *host) operation(name string, request any) api.Answer {
	args, _ := json.Marshal(request)
	return h.atTerminal(func(tx *store.Tx, caller access.Identity) (api.Answer, error) {
		return h.API.Run(tx, caller, api.Request{Op: name, Args: args})
	})
}

func (h *host) atTerminal(do func(*store.Tx, access.Identity) (api.Answer, error)) (answer api.Answer) {
	h.t.Helper()
	err := h.Store.Write(func(tx *store.Tx) error {
		caller, err := access.Of(h.Setup.Config, tx.Reader, chat.Terminal, chat.Terminal, false)
		if err == nil {
			answer, err = do(tx, caller)
		}
		return err
	})
	if err != nil {
		answer.Text = "error: " + err.Error()
	}
	return answer
}

func (h *host) expectCalls(asking string, want int) []request {
	h.t.Helper()
	got := h.Requests(asking)
	if len(got) != want {
		h.t.Fatalf("%d model calls ask %q, want %d", len(got), asking, want)
	}
	return got
}

func (h *host) expectOrders(want int) []store.Order {
	h.t.Helper()
	plans, err := h.Store.Orders()
	plans = slices.DeleteFunc(plans, func(o store.Order) bool { return o.Ended && !o.InFile() })
	if err != nil || len(plans) != want {
		h.t.Fatalf("%d plans, want %d: %v", len(plans), want, err)
	}
	return plans
}
