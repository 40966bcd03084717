package files

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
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
	r := &recorder{run: h, call: context.Background()}
	r.reader = &reader{keeper: p.keeper, files: h.Files, workspace: h.As.Grant.Workspace, run: h}
	c.Exposure = r.exposure
	if h.ExposedBy() != "" { // Its input may have brought files.
		err = p.keeper.adoptMarks()
	}
	c.Sandbox, c.Files = c.Sandbox.Recorded(r), c.Files.Recorded(r)
	c.Wrappers = append(c.Wrappers, r.wrap)
	return c, err
}

// Sandbox is for commands that have no run, such as a watch's. What they write is marked, and has no undo.
func (p policy) Sandbox(setup *run.Setup, as access.Identity, record store.Run) *sandbox.Sandbox {
	return p.Policy.Sandbox(setup, as, record).Recorded(unattended{
		p.keeper, setup.Sandbox.Files(as.Grant), as.Grant.Workspace,
	})
}

// unattended is the sandbox.Recorder of work that has no run.
type unattended struct {
	keeper    *Keeper
	files     *sandbox.Files
	workspace string
}

func (unattended) Open(string)                {}
func (unattended) DeathNote() string          { return "" }
func (unattended) Read(string)                {}
func (unattended) Marked(string) bool         { return false }
func (unattended) Write(string) (done func()) { return func() {} }

// Command takes all that it writes for outside content, as its output is.
func (u unattended) Command(ctx context.Context, cache string) (done func() string) {
	const mark = "a watch's command"
	end := u.keeper.track(&span{
		Precision: background, Area: u.files.Area(), Cache: cache, Began: kernelTime(), Outside: mark,
	})
	stop := func() {}
	if reading := run.ReadingIn(ctx); reading != nil {
		r := &reader{keeper: u.keeper, files: u.files, workspace: u.workspace, run: unexposed{}, own: mark}
		stop = r.follow(cache)
		reading.Follow(r.exposure)
	}
	return func() string {
		stop()
		end()
		u.keeper.learnSecrets()
		return ""
	}
}

// Track records changes to some paths that are made for a run, but not by it, such as a held change once it is
// accepted. It is called before them and done after, and both may be within a transaction.
func (k *Keeper) Track(by store.Change, paths ...string) (done func()) {
	end := k.track(&span{By: by, Precision: exact, Paths: withFolders(paths)})
	return func() { end() }
}

// recorder is the sandbox.Recorder of one run.
type recorder struct {
	*reader
	run *run.Handle

	mu sync.Mutex
	// call is the context of the latest call that acts. Such calls run one at a time.
	call context.Context
	// unkept are the files that its writes replaced without a copy.
	unkept []string
}

// walkingKey is the key of a flag in a call's context. While that is set, a span over the run's area is open.
type walkingKey struct{}

func (r *recorder) track(ctx context.Context, s *span) (done func() []string) {
	by := r.keeper.Ledger.For(r.run).Author(ctx)
	s.By = by
	s.author = func() store.Change {
		by.Exposure = r.known()
		return by
	}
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

// Command follows what a command reads, and records what it changes.
func (r *recorder) Command(ctx context.Context, cache string) (done func() string) {
	s := &span{Precision: background, Cache: cache, Began: kernelTime()}
	// Its call has a span over the area already, unless the command goes on in the background.
	if walking, ok := ctx.Value(walkingKey{}).(*atomic.Bool); !ok || !walking.Load() {
		s.Area = r.run.Files.Area()
	}
	end := r.track(ctx, s)
	r.keeper.learnSecrets()
	stop := r.follow(cache)
	return func() string {
		stop()
		return r.finish(end())
	}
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
		if traits.Outside {
			s.Outside = "a file from " + tool.Name
		}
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
			if s.walks() {
				r.keeper.learnSecrets()
			}
			result.Text += r.finish(unkept)
		}()
		if !s.walks() && r.keeper.lacksCopy(s.Paths) {
			return agent.Result{}, fmt.Errorf("nothing was written: undo can keep no copy of %s "+
				"(retention.undo_mib, or a full disk), so what it holds would be lost for good; "+
				"write another file, or ask the user", traits.Path)
		}
		return tool.Run(context.WithValue(ctx, walkingKey{}, walking), args)
	}
	return wrapped
}

// lacksCopy reports whether there is a file among some paths of which no copy could be made.
func (k *Keeper) lacksCopy(paths map[string]bool) bool {
	k.lock()
	defer k.mu.Unlock()
	for path := range paths {
		if now := k.index.get(path).Version; now.Size > 0 && !k.contents.has(now) {
			return true
		}
	}
	return false
}

// DeathNote lets the next start know when a crash ended the run's command.
func (r *recorder) DeathNote() string { return r.keeper.deathNote() }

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
