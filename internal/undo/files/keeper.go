// Package files keeps copies of what runs change on the disk, enters each change in the ledger, and puts it back.
//
// All that may change files happens within a span: a write, a command, or an undo. At its start and at its end, the
// span's paths are compared with an index, and contents that are new are copied to the state folder. A difference
// belongs to the spans that were open when it arose. If there was none it is the owner's, and is kept but not entered.
//
// The index, the open spans and the changes that the ledger still lacks are in one journal. So after a crash,
// the spans that are still open are simply ended.
//
// The same comparison tells which files an exposed run has changed. Those are marked, and expose whoever reads them.
package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/undo"
)

// Options are a Keeper's dependencies.
type Options struct {
	Home   config.Home
	Store  *store.Store
	Outbox *outbox.Outbox
	Ledger *undo.Ledger
	// Limits returns those in force.
	Limits func() Limits
}

// Keeper is undo for files. It is safe for concurrent use.
type Keeper struct {
	Options
	// news wakes Serve when there is something to deliver, and delivering lets one caller do that at a time.
	news       chan struct{}
	delivering chan struct{}
	// workspace returns the folder within which paths are shown as relative ones.
	workspace func() string

	// mu guards the rest. Its holder never waits for the store, because a transaction may be waiting for mu.
	mu       sync.Mutex
	loaded   bool
	journal  journal
	contents contents
	index    index
	used     map[string]time.Time
	open     []*span
	found    []batch
	// watches are those of the running commands, and secretFiles the paths that are named like files of secrets.
	watches     []*watch
	secretFiles map[string]bool
	// failure is why keeping has failed since the last delivery, and copied whether it has worked.
	failure error
	copied  bool
}

// precision says how surely a change within a span is that span's own.
type precision int

const (
	background precision = iota // It lasts long, and others mostly explain what changes while they run.
	foreground
	exact // It names the paths that it writes.
)

// span is a stretch of time in which a run may change some paths.
type span struct {
	ID string
	// By says who makes the changes, as the ledger wants it.
	By        store.Change
	Precision precision
	// Area is walked whole. Of the Paths, only each itself is looked at.
	Area  sandbox.Area
	Paths map[string]bool
	// Restores is set for an undo.
	Restores map[string]restoral
	// Outside, if set, is the exposure of what it writes even if its run has none.
	Outside string
	// Cache is a command's folder for caches, and Began the kernel's time when the command got it.
	Cache string
	Began int64

	// Since is the kernel's time when it opened, ready that when its work could begin, and until that when it ended.
	// Each is 0 while it is not known.
	Since, ready, until int64
	// cutOff is set if a crash has ended it.
	cutOff bool
	// yields lets its next comparison give up the lock while it copies, and ahead is what that has copied.
	yields bool
	ahead  map[string]entry
	// author, if set, returns By as it is now: a command can become exposed while it runs.
	author func() store.Change
	// unkept are the files that it changed and that have no copy.
	unkept []string
}

// exposure returns the mark that the span gives to what it writes.
func (s *span) exposure() string {
	if s.author != nil {
		s.By = s.author()
	}
	return cmp.Or(s.By.Exposure, s.Outside)
}

func (s *span) covers(path string) bool { return s.Paths[path] || s.Area.Has(path) }

// New returns a Keeper, and makes files known to the ledger. It does no I/O.
func New(o Options) *Keeper {
	dir := filepath.Join(o.Home.State(), "undo")
	k := &Keeper{
		Options:     o,
		news:        make(chan struct{}, 1),
		delivering:  make(chan struct{}, 1),
		journal:     journal{path: filepath.Join(dir, "journal")},
		contents:    contents{dir: filepath.Join(dir, "contents")},
		index:       newIndex(),
		used:        map[string]time.Time{},
		secretFiles: map[string]bool{},
	}
	k.workspace = sync.OnceValue(func() string { return disk.RealPath(o.Home.Workspace()) })
	o.Ledger.Add(undo.Kind{
		Name: Kind, Describe: k.describe, DescribeUndo: k.describeUndo, Receipt: receipt, Brief: inBrief,
		Unsure: isUnsure, Lost: k.isLost, Texts: k.texts, Restore: k.restore, Prune: k.prune,
	})
	return k
}

// Recover enters what was changed by the spans that a crash cut off. It is called at start, before any run goes on.
func (k *Keeper) Recover() error {
	return errors.Join(k.adoptMarks(), k.deliver())
}

// lock takes mu. The first time, it reads the journal and ends the spans that are open in it.
func (k *Keeper) lock() {
	k.mu.Lock()
	if k.loaded {
		return
	}
	k.loaded = true
	k.fail(k.journal.replay(k.apply))
	for _, s := range k.open {
		if s.walks() || s.Cache != "" {
			s.Outside = cmp.Or(s.Outside, cutOff)
		}
	}
	k.afterCrash()
	for _, s := range slices.Backward(slices.Clone(k.open)) {
		k.end(s)
	}
}

// track opens a span. The function that it returns ends it, and lists the changed files that have no copy.
// Neither waits for the store. If keeping fails the change goes ahead, since it may be what makes room on the disk.
func (k *Keeper) track(s *span) (done func() (unkept []string)) {
	k.lock()
	defer k.mu.Unlock()
	s.yields = true
	k.begin(s)
	return func() []string {
		until := kernelTime()
		k.lock()
		defer k.mu.Unlock()
		s.until, s.yields = until, true
		k.end(s)
		return s.unkept
	}
}

func (k *Keeper) begin(s *span) {
	s.ID = rand.Text()
	next := k.compare(s)
	s.yields, s.Since = false, kernelTime()
	next.Opened = []*span{s}
	next.Used = map[string]time.Time{}
	for _, path := range slices.AppendSeq(slices.Clone(s.Area.Roots), maps.Keys(s.Paths)) {
		next.Used[path] = time.Now()
	}
	for path := range s.Paths { // The folders above a path are not in use as a whole.
		delete(next.Used, filepath.Dir(path))
	}
	k.commit(next)
	s.ready = kernelTime()
}

func (k *Keeper) end(s *span) {
	next := k.compare(s).withMarks(markCache(s))
	next.Closed = []string{s.ID}
	if opposites := s.restored(&k.index, next.Entries); len(opposites) > 0 {
		next.Found = append(next.Found, batch{Key: rand.Text(), By: s.By, Changes: opposites})
	}
	k.commit(next)
}

// commit applies a step and writes it down, after the copies that it names.
func (k *Keeper) commit(s step) {
	for path, e := range s.Entries {
		if old := k.index.get(path); old.Hash != "" && old.Hash != e.Hash {
			k.contents.retire(old.Hash)
		}
	}
	k.apply(s)
	for _, w := range k.watches {
		w.hear(s.Found)
	}
	copied := len(k.contents.unsynced) > 0 || k.contents.grown
	k.contents.grown = false
	k.copied = k.copied || copied
	k.fail(k.contents.sync())
	const slack = 10_000
	if k.journal.file == nil || k.journal.added > slack+2*len(k.index.users) {
		k.fail(k.rewrite())
	} else {
		k.fail(k.journal.add(s, copied || len(s.Found) > 0))
	}
	if limits := k.Limits(); copied && (!k.contents.measured || k.contents.size > limits.Size) {
		k.fail(k.contents.prune(limits, k.index.users))
	}
	if len(s.Found) > 0 {
		k.wake()
	}
}

func (k *Keeper) apply(s step) {
	for path, e := range s.Entries {
		k.index.set(path, e)
		if isFile(e.Version) && secret.IsSecretFile(path) {
			k.secretFiles[path] = true
		} else {
			delete(k.secretFiles, path)
		}
	}
	maps.Copy(k.used, s.Used)
	k.open = slices.DeleteFunc(append(k.open, s.Opened...), func(open *span) bool {
		return slices.Contains(s.Closed, open.ID)
	})
	k.found = append(k.found, s.Found...)
	k.found = k.found[1+slices.IndexFunc(k.found, func(b batch) bool { return b.Key == s.Delivered }):]
}

func (k *Keeper) rewrite() error {
	whole := step{Entries: map[string]entry{}, Used: k.used, Opened: k.open, Found: k.found}
	for dir, entries := range k.index.folders {
		for name, e := range entries {
			whole.Entries[filepath.Join(dir, name)] = e
		}
	}
	return errors.Join(os.MkdirAll(k.contents.dir, 0o700), k.journal.rewrite(whole))
}

// prune forgets the paths that no span has looked at for too long, and removes the copies that are past the limits.
func (k *Keeper) prune(context.Context) error {
	if err := k.pruneMarks(); err != nil {
		return err
	}
	k.lock()
	defer k.mu.Unlock()
	if len(k.index.folders) == 0 && !k.contents.measured {
		return nil
	}
	limits := k.Limits()
	if len(k.open) == 0 {
		maps.DeleteFunc(k.used, func(_ string, at time.Time) bool { return time.Since(at) > limits.Age })
		k.forgetUnused()
	}
	return errors.Join(k.rewrite(), k.contents.prune(limits, k.index.users))
}

// forgetUnused drops the entries that lie neither under a path in use nor above one.
func (k *Keeper) forgetUnused() {
	above := withFolders(slices.Collect(maps.Keys(k.used)))
	for dir, entries := range k.index.folders {
		under := false
		for path := range withFolders([]string{dir}) {
			under = under || !k.used[path].IsZero()
		}
		for name := range entries {
			if path := filepath.Join(dir, name); !under && !above[path] {
				k.index.set(path, entry{})
			}
		}
	}
}
