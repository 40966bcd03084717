package run

import (
	"context"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

// Handle is what a tool has of the run that calls it.
// The Features share a copy of the Facts. It is put back after each, so none can change what another is given.
type Handle struct {
	Facts
	Actions
}

// Facts are what is settled about a run before any Feature sees it.
type Facts struct {
	// Run is the record as it stood when execution began, and Props are those of its kind.
	store.Run
	Props Props
	Setup *Setup
	// DB reads the store. Changes go through Write or an Effect.
	DB  *store.Reader
	Log *zap.Logger
	// As holds the rights in force: the stored ones, narrowed by today's config.
	As access.Identity
	// Sandbox is the one to use for the run's commands, and Files is its way to the disk. The Policy has guarded both.
	Sandbox *sandbox.Sandbox
	Files   *sandbox.Files
	// Model counts its calls against the run and the budget.
	Model model.Model
}

// Actions are what a tool may do to its run during a call.
type Actions interface {
	// Write changes the store, unless the run has been stopped.
	Write(f func(*store.Tx) error) error
	// StartProcess returns the result of a call that goes on in the background.
	StartProcess(ctx context.Context, p tool.Process) agent.Result

	// Report sends the run's chat some of the model's words, as part of a write.
	Report(tx *store.Tx, text string) error
	// Instructions returns the run's system prompt.
	Instructions() string

	// Ask puts a request to a person. It returns ErrParked until there is a verdict.
	Ask(q store.Request) (store.Request, error)
	// OpenCalls returns the calls that stand beside the one in ctx, so that they can share a request.
	OpenCalls(ctx context.Context) []Call

	// Expose marks the run as having read outside content. The mark cannot be taken off.
	Expose(source string)
	// ExposedBy returns the run's mark, and CallsExposedBy what that was when the model wrote the current calls.
	ExposedBy() string
	CallsExposedBy() string
	// KnownExposure is ExposedBy without a look at what the run's commands have opened.
	KnownExposure() string
	// Unfold returns the text behind a stub's reference, and exposes the run by it.
	Unfold(reference string) (text string, found bool, err error)
	// MarkFile gives a file a mark, and ExposeByFile gives the run that of a file.
	MarkFile(name, source string) error
	ExposeByFile(name string) error
	// ExposeByNames gives the run the mark of a file's name that stands in a result, unless the call had that name.
	ExposeByNames(result, call string)
}

func (a *active) handle() *Handle {
	if a.probing {
		return &Handle{Facts: a.Facts, Actions: probeActions{a}}
	}
	return &Handle{Facts: a.Facts, Actions: a}
}
