package runs

import (
	"context"
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tools"
	"github.com/vigil/vigil/pkg/agent"
)

// approvalKind asks whether one command or MCP call may run.
var approvalKind = RequestKind{Name: "approval", Buttons: []Button{{"Allow", "allow"}, {"Always allow this command", "always"}, {"Deny", "deny"}}}

// Approve is the run's tools.Approver.
func (a *Active) Approve(ctx context.Context, q tools.Question) error {
	request, err := a.Ask(store.Request{
		Kind: approvalKind.Name, Key: agent.InvocationFrom(ctx).Key(),
		Title:   fmt.Sprintf("Agent %s (run %s, for %s) asks to run:", a.As.Agent.ID, a.ID, a.Address),
		Subject: q.Subject, Reason: "Asked because: " + q.Reason + ".",
		Always: store.Permission{Scope: Scope(a.As), Subject: q.Subject},
	})
	switch {
	case errors.Is(err, ErrCannotAsk):
		return fmt.Errorf("this needs an owner's approval (%s), and %w; say so in your answer", q.Reason, err)
	case err != nil || request.Verdict == store.Allowed:
		return err
	case request.Verdict == store.Expired:
		return errors.New("denied, because no owner answered the request for approval in time (tools.approval_timeout)")
	}
	return errors.New("the owner denied this; do not try it another way")
}

// Scope is what "always allow" holds for: one agent in one workspace.
func Scope(s access.Identity) string { return s.Agent.ID + " in " + s.Grant.Workspace }
