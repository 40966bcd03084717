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
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

// approvalKind asks whether one command or MCP call may run.
var approvalKind = RequestKind{
	Name:    "approval",
	Buttons: []Button{{"Allow", "allow"}, {"Always allow this command", "always"}, {"Deny", "deny"}},
}

// Approve asks an owner to approve the call in ctx. It returns nil if they have allowed it.
func (a *active) Approve(ctx context.Context, q tool.Question) error {
	request, err := a.Ask(store.Request{
		Kind: approvalKind.Name, Key: agent.InvocationFrom(ctx).Key(),
		Title:   fmt.Sprintf("Agent %s (run %s, for %s) asks to run:", a.As.Agent.ID, a.ID, a.Address),
		Subject: q.Subject, Reason: "Asked because: " + q.Reason + ".",
		Always: store.Permission{Scope: Scope(a.As), Subject: q.Subject},
	})
	switch {
	case errors.Is(err, ErrCannotAsk):
		return fmt.Errorf("this needs an owner's approval (%s), and %w; say so in your answer", q.Reason, err)
	case err != nil:
		return err
	}
	return Refusal(request)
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

// Refused returns the Refusal of any request that the call in ctx has made. While a run is parked, the reason
// to ask can go away, as when another run gets an "always" or the config changes. The owner's no still holds
// for the call.
func (a *active) Refused(ctx context.Context) error {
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

// heedingRefusals makes Refused the last of a tool's gates. A tool that asks as it runs has to see to that itself.
func (a *active) heedingRefusals(tool agent.Tool) agent.Tool {
	if gate := tool.Gate; gate != nil {
		tool.Gate = func(ctx context.Context, args json.RawMessage) error {
			if err := gate(ctx, args); err != nil || tool.TraitsOf(args).Asks {
				return err
			}
			return a.Refused(ctx)
		}
	}
	return tool
}

// Scope is what "always allow" holds for: one agent in one workspace.
func Scope(s access.Identity) string { return s.Agent.ID + " in " + s.Grant.Workspace }
