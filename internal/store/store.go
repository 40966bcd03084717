// Package store is Vigil's SQLite database.
//
// One goroutine writes. Writes that arrive together share a commit, and each
// returns only once that commit has reached the disk. Reads go through a small
// pool and see every write that has returned.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/vigil/vigil/internal/routine"
)

// FileName is the database's name in the state folder.
const FileName = "vigil.db"

const (
	readers = 2
	// logSize is the room that the write-ahead log keeps: twice what it holds between two checkpoints.
	logSize = 8 << 20
	// busyTimeout is how long another process may hold the database.
	busyTimeout = 30 * time.Second
)

var busyPragma = fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds())

// Store is an open database. Its Reader sees what has been committed.
type Store struct {
	*Reader
	path    string
	pool    *sql.DB
	writer  *sql.Conn
	writes  chan *write
	stopped chan struct{}
	// alive ends with the reason why nothing more can be stored.
	alive context.Context
	die   context.CancelCauseFunc
	// changed fires when rowsChanged, the writer's count, has grown.
	changed     routine.Signal
	rowsChanged int64
}

var errClosed = errors.New("the store is closed")

// Open opens or creates the database in dir, and brings its format up to date.
func Open(dir string) (*Store, error) {
	return open(dir, func(stored string) (string, error) { return stored, nil })
}

// OpenCopy is Open for the database of an unpacked backup, whose home folder was original and is now copied.
// A migration that changes files changes only those in the copy.
func OpenCopy(dir, original, copied string) (*Store, error) {
	return open(dir, func(stored string) (string, error) {
		rest, inside := strings.CutPrefix(stored, original+"/")
		if !inside {
			return "", errors.New("a restore leaves folders outside the home alone")
		}
		return filepath.Join(copied, rest), nil
	})
}

func open(dir string, locate locator) (*Store, error) {
	s := &Store{path: filepath.Join(dir, FileName), writes: make(chan *write), stopped: make(chan struct{})}
	s.alive, s.die = context.WithCancelCause(context.Background())
	if err := s.connect(); err != nil {
		return nil, s.explain(err)
	}
	go s.commitWrites()
	if err := s.migrate(locate); err != nil {
		s.Close()
		return nil, err
	}
	s.reserveLog()
	return s, nil
}

func (s *Store) connect() (err error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	pragmas := url.Values{"_pragma": {busyPragma, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
		"cache_size(-1024)", "temp_store(MEMORY)", fmt.Sprintf("journal_size_limit(%d)", logSize)}}
	dsn := url.URL{Scheme: "file", Path: s.path, RawQuery: pragmas.Encode()}
	if s.pool, err = sql.Open("sqlite", dsn.String()); err != nil {
		return err
	}
	s.pool.SetMaxOpenConns(1 + readers)
	s.pool.SetMaxIdleConns(1 + readers)
	if s.writer, err = firstConn(s.pool); err != nil {
		s.pool.Close()
		return err
	}
	s.Reader = &Reader{store: s, conn: s.pool}
	return nil
}

// firstConn puts a new database in WAL mode. When two processes do that together,
// SQLite refuses one at once, busy timeout or not, since each would wait for the other.
func firstConn(pool *sql.DB) (*sql.Conn, error) {
	ctx := context.Background()
	return backoff.Retry(ctx, func() (*sql.Conn, error) {
		conn, err := pool.Conn(ctx)
		if err != nil && resultCode(err) != sqlite3.SQLITE_BUSY {
			err = backoff.Permanent(err)
		}
		return conn, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(busyTimeout))
}

// Close waits for the commit in progress and closes the database.
func (s *Store) Close() error {
	s.die(errClosed)
	<-s.stopped
	return errors.Join(s.writer.Close(), s.pool.Close())
}

// Watch waits until ctx ends, or returns the reason why the store can no longer be trusted.
// The daemon then stops, rather than acknowledge what it cannot keep.
func (s *Store) Watch(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.alive.Done():
		return context.Cause(s.alive)
	}
}

// checked passes an error on, and gives up the store if the fault lies with the file or the disk.
func (s *Store) checked(err error) error {
	if s.fixFor(err) == "" {
		return err
	}
	s.die(s.explain(err))
	return context.Cause(s.alive)
}

func (s *Store) explain(err error) error {
	if fix := s.fixFor(err); fix != "" {
		return fmt.Errorf("database %s: %w; %s", s.path, err, fix)
	}
	return fmt.Errorf("database %s: %w", s.path, err)
}

// resultCode is SQLite's primary code for an error, or 0 if it is not SQLite's.
func resultCode(err error) int {
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		return fault.Code() & 0xff
	}
	return 0
}

func (s *Store) fixFor(err error) string {
	switch resultCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return "the disk is full or failing: free some space and start Vigil again, and it will go on where it stopped"
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return "the file is damaged, and was left as it is: " + s.fixDamage()
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM:
		return "check that this user can write to its folder, and that the disk has room"
	}
	return ""
}
