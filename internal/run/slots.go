package run

import (
	"cmp"
	"slices"
	"sync"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// slots shares out the places for background work. Each guest has a lane, and the owners share the one at the
// zero address. A free slot goes to the lane that holds the fewest. One guest holds at most half of them, and
// all guests leave one for the owners.
type slots struct {
	mu    sync.Mutex
	lanes map[chat.Address]*lane
	held  int
	// requeued are the runs that are to be dispatched once more.
	requeued []store.Place
	// seen is the Seq of the latest run that was read from the store. Only the dispatcher uses it.
	seen int64
}

type lane struct {
	guest chat.Address
	// queue is in the order of creation.
	queue []store.Place
	held  int
}

func (s *slots) add(guest chat.Address, run store.Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lanes == nil {
		s.lanes = map[chat.Address]*lane{}
	}
	l := s.lanes[guest]
	if l == nil {
		l = &lane{guest: guest}
		s.lanes[guest] = l
	}
	if i, queued := slices.BinarySearchFunc(l.queue, run, bySeq); !queued {
		l.queue = slices.Insert(l.queue, i, run)
	}
}

func bySeq(a, b store.Place) int { return cmp.Compare(a.Seq, b.Seq) }

// take gives a slot to the run that is next. It returns a nil lane if no run can have one.
func (s *slots) take(limit int) (run store.Place, next *lane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held >= limit {
		return run, nil
	}
	owners, byGuests := s.lanes[chat.Address{}], s.held
	if owners != nil {
		byGuests -= owners.held
	}
	for _, l := range s.lanes {
		if len(l.queue) == 0 || l != owners && (l.held >= max(limit/2, 1) || byGuests >= max(limit-1, 1)) {
			continue
		}
		if next == nil || l.precedes(next, owners) {
			next = l
		}
	}
	if next != nil {
		run, next.queue = next.queue[0], next.queue[1:]
		s.held++
		next.held++
	}
	return run, next
}

// precedes reports whether l gets a slot before other. The lane that holds fewer slots goes first,
// then the owners' lane, and then the one with the older run.
func (l *lane) precedes(other, owners *lane) bool {
	if l.held != other.held {
		return l.held < other.held
	}
	return other != owners && (l == owners || bySeq(l.queue[0], other.queue[0]) < 0)
}

func (s *slots) release(l *lane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held--
	l.held--
	if l.held == 0 && len(l.queue) == 0 {
		delete(s.lanes, l.guest)
	}
}

// requeue has a run dispatched again, after it was parked or had ended.
func (e *Engine) requeue(run store.Run) {
	if !PropsOf(run.Kind).InChat() {
		place := store.Place{Seq: run.Seq, ID: run.ID, Kind: run.Kind, User: run.Rights.User}
		e.slots.mu.Lock()
		e.slots.requeued = append(e.slots.requeued, place)
		e.slots.mu.Unlock()
	}
	e.wake()
}

// queueBackground puts the runs that are new or requeued in their lanes.
func (e *Engine) queueBackground() error {
	s := &e.slots
	due, err := e.Store.NextBackground(s.seen)
	if err != nil {
		return err
	}
	if len(due) > 0 {
		s.seen = due[len(due)-1].Seq
	}
	s.mu.Lock()
	due = append(due, s.requeued...)
	s.requeued = nil
	s.mu.Unlock()
	if len(due) == 0 {
		return nil
	}
	people, err := access.Load(e.Setup().Config, e.Store.Reader)
	for _, run := range due {
		switch {
		case PropsOf(run.Kind).Queue == SideQueue:
			e.dispatch(run, func() {})
		case people.IsOwner(run.User):
			s.add(chat.Address{}, run)
		default:
			s.add(run.User, run)
		}
	}
	return err
}

func (e *Engine) dispatchBackground() error {
	if err := e.queueBackground(); err != nil {
		return err
	}
	for limit := e.Setup().Config.DefaultAgent().Subagents.MaxConcurrent; ; {
		run, lane := e.slots.take(limit)
		if lane == nil {
			return nil
		}
		e.dispatch(run, func() { e.slots.release(lane) })
	}
}

// dispatch executes a run on a goroutine of its own, and calls done once it no longer needs its place.
func (e *Engine) dispatch(run store.Place, done func()) {
	ctx, release, ok := e.claim(e.serving, run.ID)
	if !ok { // Its previous execution has not returned yet, and wakes the dispatcher when it does.
		done()
		e.slots.mu.Lock()
		e.slots.requeued = append(e.slots.requeued, run)
		e.slots.mu.Unlock()
		return
	}
	e.running.Go(func() {
		defer release()
		defer done()
		e.execute(ctx, run.ID, nil)
	})
}
