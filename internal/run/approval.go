package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// Approval is the kind of request that asks whether one command or call may run.
var Approval = RequestKind{
	Name:    "approval",
	Buttons: []Button{{"Allow", "allow"}, {"Always allow this command", "always"}, {"Deny", "deny"}},
}

// Refusal is what a model is told of a request that was denied or has expired. It is nil for any other.
func Refusal(q store.Request) error {
	switch q.Verdict {
	case store.Expired:
		return errors.New("denied, because no owner answered the request for approval in time (tools.approval_timeout)")
	case store.Denied:
		return errors.New("the owner denied this; do not try it another way")
	}
	return nil
}

// refused returns the Refusal of any request that the call in ctx has made. While a run is parked, the reason
// to ask can go away, as when another run gets an "always" or the config changes. The owner's no still holds
// for the call.
func (a *active) refused(ctx context.Context) error {
	requests, err := a.approvalsOf(a.DB, agent.InvocationFrom(ctx))
	for _, q := range requests {
		err = cmp.Or(err, Refusal(q))
	}
	return err
}

// approvalsOf returns the requests that a call has put to an owner.
func (a *active) approvalsOf(db *store.Reader, call agent.Invocation) ([]store.Request, error) {
	requests, err := db.RequestsOf(a.ID)
	return slices.DeleteFunc(requests, func(q store.Request) bool {
		key, _, _ := strings.Cut(q.Key, " ") // A call that makes several requests adds words to its key.
		return key != call.Key() || a.engine.kinds[q.Kind].Question
	}), err
}

// Afterwards is the suffix of the key of a request that is made once its call has ended, and that holds the result.
// Such requests exist because a running command cannot wait for an answer. The call was not cut off, and the Policy's
// middleware has to answer it without making it again.
const Afterwards = "/afterwards"

// AskedAfterwards returns the request that was made after a call, if there is one.
func AskedAfterwards(db *store.Reader, call agent.Invocation) (_ store.Request, found bool, _ error) {
	requests, err := db.RequestsOf(call.RunID)
	if i := slices.IndexFunc(requests, func(q store.Request) bool { return q.Key == call.Key()+Afterwards }); i >= 0 {
		return requests[i], true, err
	}
	return store.Request{}, false, err
}

// tellApprover tells the owner who allowed a call that it was cut off. The model might not, or in another chat.
func (a *active) tellApprover(tx *store.Tx, call agent.Invocation) error {
	requests, err := a.approvalsOf(tx.Reader, call)
	i := slices.IndexFunc(requests, func(q store.Request) bool { return q.Verdict == store.Allowed })
	if err != nil || i < 0 {
		return err
	}
	notice := fmt.Sprintf("⚠️ What you allowed was interrupted after it had begun (run %s), so it may or may not "+
		"have gone through. Check before you allow it again:", a.ID)
	text := markup.Escape(notice) + "\n\n" + markup.Code(markup.VisibleLines(requests[i].Subject))
	return a.engine.Outbox.Send(tx, store.Outgoing{To: requests[i].Chat, Text: text})
}

// gateCalls puts each call of a tool through the Policy's gate. The loop asks a tool's Gate once the journal has
// said that the call is new.
func (a *active) gateCalls(tool *agent.Tool, gate Gate) {
	own := tool.Gate // A program that embeds Vigil may give its tools one.
	tool.Gate = func(ctx context.Context, args json.RawMessage) (err error) {
		if own != nil {
			err = own(ctx, args)
		}
		var preview agent.Preview
		if err == nil && tool.Preview != nil {
			preview, err = tool.Preview(ctx, args)
		}
		if err != nil {
			return err
		}
		call := agent.InvocationFrom(ctx)
		call.Name, call.Args, call.Traits = tool.Name, args, tool.TraitsOf(args)
		if err = gate(ctx, Call{Invocation: call, Schema: tool.Schema, Preview: preview}); err == nil {
			err = a.refused(ctx)
		}
		if err != nil {
			return agent.Refusal(err)
		}
		return nil
	}
}

// OpenCalls returns the calls of the current step that had no result when the step was taken up, in their order.
// It leaves out those of tools with a Preview, since what they do may depend on the calls before them.
func (a *active) OpenCalls(ctx context.Context) (open []Call) {
	current := agent.InvocationFrom(ctx)
	answered := map[string]bool{}
	for _, m := range slices.Backward(a.loop.Transcript) {
		answered[m.CallID] = true
		for index, call := range m.Calls {
			call = a.onDemand.Resolve(call)
			i := slices.IndexFunc(a.loop.Agent.Tools, func(t agent.Tool) bool { return t.Name == call.Name })
			if i < 0 || answered[call.ID] || a.loop.Agent.Tools[i].Preview != nil {
				continue
			}
			tool := a.loop.Agent.Tools[i]
			open = append(open, Call{Schema: tool.Schema, Invocation: agent.Invocation{
				Call: call, RunID: a.ID, Step: current.Step, Index: index, Traits: tool.TraitsOf(call.Args),
			}})
		}
		if len(m.Calls) > 0 {
			break
		}
	}
	return open
}

// Scope is what "always allow" holds for: one agent in one workspace.
func Scope(s access.Identity) string { return s.Agent.ID + " in " + s.Grant.Workspace }
