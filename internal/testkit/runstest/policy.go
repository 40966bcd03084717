package runstest

import (
	"context"
	"errors"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// grantOnly is a Host's Policy until a test sets another. It adds nothing to a grant.
type grantOnly struct{}

func (grantOnly) Sandbox(setup *run.Setup, _ access.Identity, _ store.Run) *sandbox.Sandbox {
	return setup.Sandbox
}

func (grantOnly) Confine(h *run.Handle) (run.Confinement, error) {
	return run.Confinement{Sandbox: h.Sandbox, Files: h.Files, Gate: AskNobody(h)}, nil
}

// AskNobody returns the Gate that refuses what only an owner could allow.
func AskNobody(h *run.Handle) run.Gate {
	return func(_ context.Context, call run.Call) error {
		switch call.Preview.Act {
		case 0, agent.DoesNothing:
			return nil
		case agent.RunsCommand:
			if reason, err := h.Sandbox.Review(h.As.Grant, call.Preview.Text); reason == "" {
				return err
			}
		}
		return errors.New("this needs an owner's approval, and there is nobody to ask")
	}
}
