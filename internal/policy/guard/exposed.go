package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// exposedRun guards what lasts against a run that may read outside content. With a person in the chat,
// its changes take effect and get a receipt. Without one, they are held.
type exposedRun struct {
	*Guard
	run      *run.Handle
	attended bool
	// narrower lists the workspaces whose instruction files the run may not change, exposed or not.
	narrower func() []string
	// dirs lists all the workspaces that the run can write.
	dirs func() []string
	// lasting is about the lasting call that is being made, which runs alone.
	lasting *lastingCall
}

// lastingCall keeps a call that also edits an instruction file from being put to the owner twice.
type lastingCall struct {
	// running is set once it has passed the gate, and receipted once a file's receipt has told of it.
	running, receipted atomic.Bool
}

// confineExposed applies the rules for lasting changes after outside content.
func (g *Guard) confineExposed(run *run.Handle, c *run.Confinement) error {
	e := exposedRun{Guard: g, run: run, attended: run.Props.Attended, lasting: &lastingCall{}}
	e.narrower = sync.OnceValue(func() []string { return g.narrowerIn(run.Setup, run.As, run.Run) })
	e.dirs = sync.OnceValue(func() []string {
		dirs := append([]string{run.As.Grant.Workspace}, e.narrower()...)
		for _, other := range run.Setup.Config.Agents.Entries {
			if reaches(run.As.Grant, other.Workspace) {
				dirs = append(dirs, other.Workspace)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(dirs)))
	})
	c.Files = e.protecting(func() bool { return run.CallsExposedBy() != "" }).Files(run.As.Grant)
	if !e.attended { // A command can become exposed while it runs, when it is too late to close anything.
		c.Sandbox = e.protecting(func() bool { return run.As.Grant.Network || run.ExposedBy() != "" })
	}
	c.Wrappers = append(c.Wrappers, e.wrap)
	return exposeByTask(run)
}

// protecting returns a sandbox that keeps the run from the instruction files while a condition holds.
func (e exposedRun) protecting(applies func() bool) *sandbox.Sandbox {
	return e.run.Setup.Sandbox.Protecting(sandbox.Protection{
		Paths: func() []string {
			if applies() {
				return guardedIn(e.dirs())
			}
			return guardedIn(e.narrower())
		},
		Write: e.write,
	})
}

func (e exposedRun) author() store.Author {
	return store.Author{Agent: e.run.As.Agent.ID, Run: e.run.ID, Chat: e.run.Address}
}

// write takes the place of a file tool's write to an instruction file.
func (e exposedRun) write(target string, data []byte) error {
	source := e.run.CallsExposedBy()
	if _, isNarrower := workspaceOf(e.narrower(), target); isNarrower || !e.attended && !e.lasting.running.Load() {
		return e.hold(e.author(), source, e.dirs(), target, data)
	}
	p, contents, err := changeOf(e.author(), e.dirs(), target, data)
	if err != nil || len(p.Changes) == 0 {
		return err
	}
	// A new watch is held, because it cannot ask and would connect before anybody has read the receipt.
	// The exception is a watch from a lasting call, whose destination has been checked already.
	if !e.lasting.running.Load() && addsWatch(p.Changes, contents) {
		return e.hold(e.author(), source, e.dirs(), target, data)
	}
	p.Exposure = source
	// The receipt comes first, so that no crash leaves a change unseen.
	if err := e.fileReceipt(e.run.Address, p, contents, e.Named(p.Workspace)); err != nil {
		return err
	}
	e.lasting.receipted.Store(true)
	return apply(p.Workspace, p.Changes, func(store.FileChange) ([]byte, error) { return data, nil })
}

func (e exposedRun) wrap(tool agent.Tool) agent.Tool {
	guarded := tool
	guarded.Gate = func(ctx context.Context, args json.RawMessage) error {
		if tool.Gate != nil {
			if err := tool.Gate(ctx, args); err != nil {
				return err
			}
		}
		if e.attended || !e.lasts(tool.TraitsOf(args)) {
			return nil
		}
		return e.holdCall(ctx, tool.Name, args)
	}
	guarded.Run = func(ctx context.Context, args json.RawMessage) (agent.Result, error) {
		traits := tool.TraitsOf(args)
		confined := traits.Destination == "" && e.run.Sandbox.Confines()
		if traits.Writes && traits.Path == "" && (e.attended || !confined) {
			defer e.watchFiles()()
		}
		if e.lasts(traits) {
			e.lasting.receipted.Store(false)
			e.lasting.running.Store(true)
			defer e.lasting.running.Store(false)
		}
		result, err := tool.Run(ctx, args)
		if err == nil && !result.IsError && e.attended && e.lasts(traits) {
			result.Effect = e.withReceipt(tool.Name, args, result.Effect)
		}
		return result, err
	}
	return guarded
}

// lasts reports whether outside content may have shaped a call that leaves something other than a file, such as a job.
func (e exposedRun) lasts(traits agent.Traits) bool {
	return traits.Lasting && traits.Path == "" && !traits.Asks && e.run.CallsExposedBy() != ""
}

// holdCall keeps an unattended run's lasting call from being made until an owner accepts it.
func (e exposedRun) holdCall(ctx context.Context, tool string, args json.RawMessage) error {
	const title = "Held for your approval: agent %s (run %s) wants to change what runs later."
	q, err := e.run.Ask(store.Request{
		Kind:    lastingKind,
		Key:     agent.InvocationFrom(ctx).Key(),
		Title:   fmt.Sprintf(title, e.run.As.Agent.ID, e.run.ID),
		Subject: tool + " " + string(args),
		Reason:  afterReading(e.run.CallsExposedBy()) + " Nothing takes effect unless you accept.",
	})
	switch {
	case errors.Is(err, run.ErrCannotAsk):
		return fmt.Errorf("after outside content this needs an owner's approval, and %w; say so in your answer", err)
	case err == nil && q.Verdict != store.Allowed:
		return errors.New("the owner has not accepted this change. Do not try another way")
	}
	return err
}

func afterReading(source string) string {
	return fmt.Sprintf("It had read text that a stranger could have written (%s).", source)
}
