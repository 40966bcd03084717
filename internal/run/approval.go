package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/access"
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
	requests, err := a.DB.RequestsOf(a.ID)
	for _, q := range requests {
		call, _, _ := strings.Cut(q.Key, " ") // A call that makes several requests adds words to its key.
		if call == agent.InvocationFrom(ctx).Key() && !a.engine.kinds[q.Kind].Question {
			err = cmp.Or(err, Refusal(q))
		}
	}
	return err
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
