// Package run executes stored runs, and sees each one through to its end.
//
// Work is accepted by storing a run with its input. The Engine picks it up:
// a chat's turns one after another, background runs as slots come free, and
// awaited children from within their parent's call. Every part of a step is
// committed before the next begins, so after a crash the same dispatch simply
// finds the run still open and continues it. A run that waits for a person is
// parked: it is out of dispatch until its request is answered, and then comes
// back the same way.
package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// maxResumes keeps a run that crashes the daemon from doing so for ever.
	maxResumes = 20
	// maxSettingUp background runs are set up at once: enough to share commits, too few to crowd out a chat turn.
	maxSettingUp = 32
)

// Options are an Engine's dependencies.
type Options struct {
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	Log     *zap.Logger
}

// Setup is all that follows from one version of the config. A run keeps its Setup unless a later one
// takes a right from it.
type Setup struct {
	Config  *config.Config
	Models  Models
	Sandbox *sandbox.Sandbox
	// Features equip each run.
	Features []Feature
}

// Models are the configured models, by name.
type Models interface {
	Get(name string) (model.Model, bool)
	Cost(name string, usage llm.Usage) float64
}

// TreeHook is called in the write that ends the last open run of a tree. The tree lists its root first.
type TreeHook func(tx *store.Tx, tree []store.Run) error

// Engine executes runs while Serve runs. At other times they wait in the store.
type Engine struct {
	Options
	setup       atomic.Pointer[Setup]
	policy      Policy
	treeHooks   []TreeHook
	speechEnded func(run string)
	budget      budget
	slots       slots
	events      hub
	work        map[store.Kind]Work
	kinds       map[string]RequestKind
	woken       chan struct{}
	newRequest  chan struct{}
	settingUp   chan struct{}
	speaking    chan struct{}
	running     sync.WaitGroup
	// prepared holds each executing run that has its rights, by its id.
	prepared sync.Map
	// processes holds each running command by its run's id.
	processes sync.Map
	// retries holds a Retry for each run that waits for a failing model, by its id.
	retries sync.Map
	// looks holds the work that has no run, as keys.
	looks sync.Map
	// serving ends when the daemon stops, which leaves runs open. giveUp stops the daemon.
	serving context.Context
	giveUp  context.CancelCauseFunc

	mu     sync.Mutex
	active map[string]context.CancelCauseFunc
}

// New returns an Engine, which needs SetPolicy and Configure before anything else.
func New(o Options) *Engine {
	e := &Engine{
		Options:     o,
		work:        map[store.Kind]Work{},
		kinds:       map[string]RequestKind{},
		woken:       make(chan struct{}, 1),
		newRequest:  make(chan struct{}, 1),
		settingUp:   make(chan struct{}, maxSettingUp),
		speechEnded: func(string) {},
		speaking:    make(chan struct{}, 1),
		active:      map[string]context.CancelCauseFunc{},
	}
	for _, kind := range []RequestKind{Approval, questionKind, ceilingKind} {
		e.AddKind(kind)
	}
	e.SetWork(store.Speech, readAloud)
	return e
}

// Configure sets what runs begin with from now on.
func (e *Engine) Configure(s *Setup) {
	e.setup.Store(s)
	e.wake()
}

// Setup returns the current Setup.
func (e *Engine) Setup() *Setup { return e.setup.Load() }

// OnTreeEnd adds a hook. It must be called before the Engine is used.
func (e *Engine) OnTreeEnd(hook TreeHook) { e.treeHooks = append(e.treeHooks, hook) }

func (e *Engine) wake() {
	select {
	case e.woken <- struct{}{}:
	default:
	}
}

// Serve resumes what an earlier process left, and executes runs until ctx ends or one's end cannot be stored.
func (e *Engine) Serve(ctx context.Context) error {
	e.serving, e.giveUp = context.WithCancelCause(ctx)
	defer e.running.Wait()
	defer e.giveUp(nil)
	if err := e.Store.Write(e.countResumes); err != nil {
		return err
	}
	e.running.Go(func() {
		if err := e.expireRequests(); err != nil {
			e.giveUp(err)
		}
	})
	var enforced *Setup
	for {
		if setup := e.Setup(); setup != enforced {
			if err := errors.Join(e.stopStrangers(setup.Config), e.forgetSpeechFault(setup.Config)); err != nil {
				return err
			}
			e.interruptNarrowed()
			enforced = setup
		}
		if err := e.dispatchTurns(); err != nil {
			return err
		}
		if err := e.dispatchBackground(); err != nil {
			return err
		}
		select {
		case <-e.woken:
		case <-e.serving.Done():
			if ctx.Err() != nil {
				return nil
			}
			return context.Cause(e.serving)
		}
	}
}

// countResumes fails the runs that were picked up too often without getting any further, and reports the
// commands that were cut off.
func (e *Engine) countResumes(tx *store.Tx) error {
	open, err := tx.OpenRuns()
	if err != nil {
		return err
	}
	for _, run := range open {
		if run.Status != store.Running {
			continue
		}
		resumes, err := tx.CountResume(run.ID)
		if err == nil && PropsOf(run.Kind).Process {
			err = e.endProcess(tx, run.ID, interrupted, true)
		} else if err == nil && resumes > maxResumes {
			stuck := fmt.Errorf("it was resumed %d times without getting any further", maxResumes)
			err = e.fail(tx, run.ID, because(store.Stuck, stuck))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) dispatchTurns() error {
	turns, err := e.Store.NextTurns()
	for _, turn := range turns {
		if ctx, release, ok := e.claim(e.serving, turn.ID); ok {
			e.running.Go(func() {
				defer release()
				e.execute(ctx, turn.ID, nil)
			})
		}
	}
	return err
}

func (e *Engine) executes(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.active[id] != nil
}

func (e *Engine) executing() (runs []*active) {
	for _, a := range e.prepared.Range {
		runs = append(runs, a.(*active))
	}
	return runs
}

// claim marks a run as executing, unless it is already, and returns the context that a stop cancels.
func (e *Engine) claim(parent context.Context, id string) (ctx context.Context, release func(), ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.active[id] != nil {
		return nil, nil, false
	}
	ctx, cancel := context.WithCancelCause(parent)
	e.active[id] = cancel
	return ctx, func() {
		cancel(nil)
		e.mu.Lock()
		delete(e.active, id)
		e.mu.Unlock()
		e.wake()
	}, true
}

func (e *Engine) cancel(id string, cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if cancel := e.active[id]; cancel != nil {
		cancel(cause)
	}
}
