package store

import (
	"cmp"
	"context"

	"github.com/vigil/vigil/internal/routine"
)

const maxWritesPerCommit = 512

// Tx is a write in progress. Its Reader sees its own changes.
type Tx struct {
	*Reader
	after []func()
}

// After has f called once the write is on disk, and not at all if it fails. f must not block or write.
func (tx *Tx) After(f func()) { tx.after = append(tx.after, f) }

// Try undoes what f did if it fails or panics. The rest of the write is not affected.
func (tx *Tx) Try(f func() error) (err error) {
	if err := tx.exec("SAVEPOINT try"); err != nil {
		return err
	}
	hooks := len(tx.after)
	var undoErr error
	if err = routine.Catch(f); err != nil {
		tx.after, undoErr = tx.after[:hooks], tx.exec("ROLLBACK TO try")
	}
	if fault := cmp.Or(undoErr, tx.exec("RELEASE try")); fault != nil {
		tx.store.die(tx.store.explain(fault))
		return context.Cause(tx.store.alive)
	}
	return err
}

type write struct {
	apply func(*Tx) error
	tx    Tx
	err   error
	done  chan struct{}
	// applied, if set, gets what apply has returned, ahead of the commit.
	applied chan error
}

// View returns a Tx for code that only reads, and so need not hold up the writer. It refuses every change.
func (s *Store) View() *Tx { return &Tx{Reader: s.Reader} }

// Write applies all of f or none of it, and returns nil once it is on disk.
// It takes no context, because what has happened has to be recorded even when a run is cancelled.
// f holds up every other write: it must be quick, and must not call Write.
func (s *Store) Write(f func(*Tx) error) error {
	w := &write{apply: f, done: make(chan struct{})}
	select {
	case s.writes <- w:
		<-w.done
		return w.err
	case <-s.alive.Done():
		return context.Cause(s.alive)
	}
}

// Submit is Write, except that it returns once f is applied, and so before it is on disk or any reader sees it.
// A later write cannot overtake it: if its commit fails, the store takes no other.
func (s *Store) Submit(f func(*Tx) error) (Commit, error) {
	w := &write{apply: f, done: make(chan struct{}), applied: make(chan error, 1)}
	select {
	case s.writes <- w:
	case <-s.alive.Done():
		return Commit{}, context.Cause(s.alive)
	}
	select {
	case err := <-w.applied:
		return Commit{w}, err
	case <-w.done:
		return Commit{w}, w.err
	}
}

// Commit is what remains to be done of a submitted write. The zero value has nothing left.
type Commit struct{ write *write }

// Pending reports whether Wait would block.
func (c Commit) Pending() bool {
	if c.write == nil {
		return false
	}
	select {
	case <-c.write.done:
		return false
	default:
		return true
	}
}

// Wait returns nil once the write is on disk.
func (c Commit) Wait() error {
	if c.write == nil {
		return nil
	}
	<-c.write.done
	return c.write.err
}

func (s *Store) commitWrites() {
	defer close(s.stopped)
	tx := &Tx{Reader: &Reader{store: s, conn: s.writer}}
	defer tx.closeStatements()
	for s.alive.Err() == nil {
		select {
		case first := <-s.writes:
			group, err := s.commit(tx, first)
			if err != nil {
				s.die(s.explain(err)) // Changes nothing if a statement has given a reason already.
				_, _ = s.writer.ExecContext(context.Background(), "ROLLBACK")
			}
			s.release(group, err == nil)
			s.announce(tx)
		case <-s.alive.Done():
		}
	}
}

// commit applies the first write and those that are waiting behind it, in one transaction.
func (s *Store) commit(tx *Tx, first *write) ([]*write, error) {
	group := []*write{first}
	if err := tx.exec("BEGIN IMMEDIATE"); err != nil {
		return group, err
	}
	for i := 0; i < len(group); i++ {
		w := group[i]
		w.tx.Reader = tx.Reader
		w.err = w.tx.Try(func() error { return w.apply(&w.tx) })
		if w.applied != nil {
			w.applied <- w.err
		}
		if len(group) < maxWritesPerCommit {
			select {
			case next := <-s.writes:
				group = append(group, next)
			default:
			}
		}
	}
	return group, tx.exec("COMMIT")
}

func (s *Store) release(group []*write, committed bool) {
	for _, w := range group {
		if !committed {
			w.err = context.Cause(s.alive)
		}
		if w.err == nil {
			for _, f := range w.tx.after {
				f()
			}
		}
		w.apply, w.tx.after = nil, nil // A Commit may be kept for long.
		close(w.done)
	}
}
