// Package schedule starts orders when they fall due. An order is written in HEARTBEAT.md or made in a chat;
// users call the first a task and the second a job. Each is one stored row, which names its next instant.
//
// At that instant its triggers say whether it needs a run. One write then starts the run, enters the instant in the
// ledger and moves the order on, so a crash neither loses nor repeats it. The order rests until the run's whole tree
// has ended. Tasks that are due with the same options and input share a run, only to save calls.
package schedule

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool/mail"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/internal/tool/web"
	"github.com/vigil/vigil/internal/undo"
)

const (
	defaultPoll = 2 * time.Second
	localLayout = "Mon 2006-01-02 15:04 MST"
)

// Engine is what a Scheduler needs of a run.Engine.
type Engine interface {
	SandboxFor(setup *run.Setup, as access.Identity) *sandbox.Sandbox
	Start(tx *store.Tx, spec run.Spec) (store.Run, error)
	WithinBudget(tx *store.Tx, as access.Identity) (bool, error)
	BudgetStop(db *store.Reader, as access.Identity) (run.BudgetStop, error)
	AddKind(kind run.RequestKind)
	Request(tx *store.Tx, request store.Request) (store.Request, error)
	OnTreeEnd(hook run.TreeHook)
	WhileGranted(ctx context.Context, setup *run.Setup, as access.Identity) (context.Context, func())
	Probe(ctx context.Context, like store.Run, offline bool) (*run.Probe, error)
}

// Options are a Scheduler's dependencies.
type Options struct {
	Engine  Engine
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	Log     *zap.Logger
	// Setup returns what follows from the config in force.
	Setup func() *run.Setup
	// Fetch and NewMail look at a watched URL and at the mail, under the current config.
	Fetch   func(ctx context.Context, url string, as access.Identity) (web.Document, error)
	NewMail func(ctx context.Context, position string, filter mail.Filter) (listing, next string, err error)
	// AwaitMail, if set, calls arrived whenever mail may have come, until its context ends.
	AwaitMail func(ctx context.Context, arrived func(), failed func(error))
	// Network is what a watch's command gets, such as its keys. It may be nil.
	Network func(as access.Identity) shell.Network
	// Ledger, if set, gets the changes that runs and people make to orders.
	Ledger *undo.Ledger
	// Reading, if set, is called before the file is read. If plantedBy then names a source, the file holds a change
	// that is about to be taken back.
	Reading func(workspace string) (plantedBy func() string)
	// Poll is how often the file and the wall clock are looked at: by default every two seconds.
	Poll time.Duration
	// Watch, if set, is a disk.Watcher's. Poll then holds only during an edit, or while the file cannot be watched.
	Watch func(path string) <-chan struct{}
}

// Scheduler fires what is due while Serve runs.
type Scheduler struct {
	Options
	// now is the wall clock, which unlike a timer goes on during a suspend, and can be set.
	now    func() time.Time
	nudged chan struct{}
	// agenda is the file in force. It is nil unless Serve runs.
	agenda atomic.Pointer[agenda]
	// answered is set when a run that interprets the file has ended.
	answered atomic.Bool
	// whole is a version of the file that Vigil has just written or stored, until Serve has seen it.
	whole atomic.Pointer[version]
	// looking holds the origins that are being looked at, and lookers limits how many at once.
	looking sync.Map
	lookers chan struct{}
	looks   sync.WaitGroup
}

// New returns a Scheduler that is not serving yet. It must be called before the engine is used.
func New(o Options) *Scheduler {
	o.Poll = cmp.Or(o.Poll, defaultPoll)
	s := &Scheduler{Options: o, nudged: make(chan struct{}, 1), lookers: make(chan struct{}, maxLookers)}
	s.now = func() time.Time { return time.Now().Truncate(time.Millisecond) }
	o.Engine.OnTreeEnd(s.treeEnded)
	o.Engine.AddKind(s.watchRequests())
	if o.Ledger != nil {
		o.Ledger.Add(s.orderChanges())
	}
	return s
}

// Serve runs until ctx ends or the store fails. A tick on which nothing is due or has changed only reads the file.
func (s *Scheduler) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.agenda.Store(nil)
	defer s.looks.Wait()
	defer cancel()
	file := follower{reading: s.Reading}
	mailbox := mailListener{Scheduler: s, pending: map[string]bool{}}
	var last, wake, rereadAt time.Time
	for {
		setup, now := s.Setup(), s.now()
		var edited <-chan struct{}
		if s.Watch != nil {
			edited = s.Watch(filePath(setup.Config))
		}
		changed, answered := file.follow(setup, s.whole.Swap(nil)), s.answered.Swap(false)
		if changed || answered || now.Before(last) || !rereadAt.IsZero() && !now.Before(rereadAt) {
			doc := file.settled.parse()
			var isStale bool
			err := s.Store.Write(func(tx *store.Tx) error {
				isStale = s.whole.Load() != nil
				if isStale { // An older version would undo what the edit has stored.
					return nil
				}
				a, err := s.reread(tx, setup, doc, s.now())
				if err != nil {
					return err
				}
				rereadAt = a.rereadAt
				return s.adopt(tx, a, s.now())
			})
			if err != nil {
				return err
			}
			if isStale {
				continue
			}
			now, wake = s.now(), time.Time{}
		}
		last = now
		if !now.Before(wake) {
			err := mailbox.follow(ctx)
			if err == nil {
				wake, err = s.fireDue(ctx)
			}
			if err != nil {
				return err
			}
		}
		// A timer stands still during a suspend and knows nothing of the clock being set, so no wait is long.
		wait := routine.UntilIdleLook()
		if file.unsettled || edited == nil {
			edited, wait = nil, s.Poll
		}
		if !rereadAt.IsZero() {
			wait = min(wait, max(rereadAt.Sub(s.now()), s.Poll))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.nudged:
			wake = time.Time{}
		case <-edited:
		case <-time.After(min(wait, wake.Sub(s.now()))):
		}
	}
}

// Wake has the Scheduler take up a new config or time. It does not block.
func (s *Scheduler) Wake() { s.nudge() }

// nudge has the loop look at the orders again.
func (s *Scheduler) nudge() {
	select {
	case s.nudged <- struct{}{}:
	default:
	}
}

func (s *Scheduler) zone() *time.Location { return s.Setup().Config.Location() }

// local writes a time for people.
func (s *Scheduler) local(t time.Time) string {
	return t.In(s.zone()).Format(localLayout)
}
