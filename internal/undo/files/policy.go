package files

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// Around returns a Policy that confines runs as inner does, and records what they change. A run has no other sandbox
// or files than its Policy's, so no Feature can write past it.
func (k *Keeper) Around(inner run.Policy) run.Policy { return policy{inner, k} }

type policy struct {
	run.Policy
	keeper *Keeper
}

// Confine adds the recording to the inner Policy's confinement.
func (p policy) Confine(h *run.Handle) (run.Confinement, error) {
	c, err := p.Policy.Confine(h)
	if err != nil {
		return c, err
	}
	r := &recorder{keeper: p.keeper, run: h, call: context.Background()}
	c.Sandbox, c.Files = c.Sandbox.Recorded(r), c.Files.Recorded(r)
	c.Wrappers = append(c.Wrappers, r.wrap)
	return c, nil
}

// Track records changes to some paths that are made for a run, but not by it, such as a held change once it is
// accepted. It is called before them and done after, and both may be within a transaction.
func (k *Keeper) Track(by store.Change, paths ...string) (done func()) {
	end := k.track(&span{By: by, Precision: exact, Paths: withFolders(paths)})
	return func() { end() }
}

// recorder is the sandbox.Recorder of one run.
type recorder struct {
	keeper *Keeper
	run    *run.Handle

	mu sync.Mutex
	// call is the context of the latest call that acts. Such calls run one at a time.
	call context.Context
	// unkept are the files that its writes replaced without a copy.
	unkept []string
}

// walkingKey is the key of a flag in a call's context. While that is set, a span over the run's area is open.
type walkingKey struct{}

func (r *recorder) track(ctx context.Context, s *span) (done func() []string) {
	s.author = func() store.Change { return r.keeper.Ledger.For(r.run).Author(ctx) }
	s.By = s.author()
	return r.keeper.track(s)
}

// Write records a write to one file.
func (r *recorder) Write(target string) (done func()) {
	r.mu.Lock()
	call := r.call
	r.mu.Unlock()
	end := r.track(call, &span{Precision: exact, Paths: withFolders([]string{target})})
	return func() {
		unkept := end()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unkept = append(r.unkept, unkept...)
	}
}

// Command records a command that its call does not, which is mostly one that goes on in the background.
func (r *recorder) Command(ctx context.Context) (done func() string) {
	if walking, ok := ctx.Value(walkingKey{}).(*atomic.Bool); ok && walking.Load() {
		return func() string { return "" }
	}
	end := r.track(ctx, &span{Precision: background, Area: r.run.Files.Area()})
	return func() string { return r.finish(end()) }
}

// wrap records all that changes during a call that writes, even if it does so by other means than the sandbox's,
// as a local MCP server does.
func (r *recorder) wrap(tool agent.Tool) agent.Tool {
	wrapped := tool
	wrapped.Run = func(ctx context.Context, args json.RawMessage) (result agent.Result, _ error) {
		traits := tool.TraitsOf(args)
		if !traits.Acts() {
			return tool.Run(ctx, args)
		}
		r.mu.Lock()
		r.call = ctx
		r.mu.Unlock()
		s, walking := &span{Precision: foreground}, &atomic.Bool{}
		if traits.Writes && traits.Path == "" {
			s.Area = r.run.Files.Area()
			walking.Store(true)
		} else if target, err := r.run.Files.Resolve(traits.Path); traits.Writes && err == nil {
			s.Paths = withFolders([]string{target})
		}
		end := func() []string { return nil }
		if walking.Load() || s.Paths != nil {
			end = r.track(ctx, s)
		}
		defer func() {
			walking.Store(false)
			unkept := end()
			r.mu.Lock()
			unkept, r.unkept = append(unkept, r.unkept...), nil
			r.mu.Unlock()
			result.Text += r.finish(unkept)
		}()
		return tool.Run(context.WithValue(ctx, walkingKey{}, walking), args)
	}
	return wrapped
}

// finish enters what has been found, and returns a note for the model on what cannot be put back.
func (r *recorder) finish(unkept []string) string {
	_ = r.keeper.deliver() // The journal still has it, and a store that fails stops the daemon.
	if len(unkept) == 0 {
		return ""
	}
	const named = 5
	var names []string
	for _, path := range unkept[:min(named, len(unkept))] {
		names = append(names, fmt.Sprintf("%q", strings.TrimPrefix(path, r.run.As.Grant.Workspace+"/")))
	}
	if len(unkept) > named {
		names = append(names, fmt.Sprintf("%d more", len(unkept)-named))
	}
	return "\n[Undo has no copy of what was in " + strings.Join(names, ", ") +
		": too large to keep (retention.undo_mib), or unreadable. Tell the user.]"
}
