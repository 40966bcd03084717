package files

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/secret"
)

// exposable is what a reader needs of its run.
type exposable interface {
	Expose(source string)
	KnownExposure() string
}

// reader gives a run the marks of the files that it reads.
type reader struct {
	keeper    *Keeper
	files     *sandbox.Files
	workspace string
	run       exposable
	learned   sync.Once
	// own, if set, is a mark that does not count for commands, since they made it themselves.
	own string

	mu      sync.Mutex
	watches []*watch
}

// Open has secrets masked before a file is read. The file may be a copy of one that holds them.
func (r *reader) Open(target string) {
	r.learned.Do(func() { r.keeper.learnSecrets(filepath.Join(disk.RealPath(r.workspace), ".env")) })
	if secret.IsSecretFile(target) {
		r.keeper.learnSecretsIn(target)
	}
}

// Read gives the run a file's mark.
func (r *reader) Read(target string) {
	if r.run.KnownExposure() == "" {
		r.run.Expose(r.markOf(target))
	}
}

// Marked reports whether reading a file exposes.
func (r *reader) Marked(target string) bool { return r.markOf(target) != "" }

func (r *reader) markOf(target string) string {
	if source := r.keeper.exposureOf(target); source != "" && !r.instructs(target) {
		return source
	}
	return ""
}

// instructs reports whether a file is one of the instructions. Only an owner's word changes those, and every run
// has them anyway.
func (r *reader) instructs(path string) bool {
	return slices.ContainsFunc(prompt.InstructionFiles, func(name string) bool {
		return disk.InsideClean(path, filepath.Join(disk.RealPath(r.workspace), name))
	})
}

// follow watches the marked files while a command runs. If it opens one, the run is exposed by the time of the
// next call of exposure, and at the latest by stop.
func (r *reader) follow(cache string) (stop func()) {
	if r.run.KnownExposure() != "" {
		return func() {}
	}
	k := r.keeper
	w := &watch{own: r.own, counts: func(path string) bool {
		_, err := r.files.Resolve(path)
		return err == nil && !r.instructs(path) || cache != "" && disk.InsideClean(path, cache)
	}}
	k.lock()
	marked, err := k.markedPaths()
	if err != nil {
		w.source = unknown
	}
	maps.DeleteFunc(marked, func(_, source string) bool { return source == r.own })
	w.start(marked)
	k.watches = append(k.watches, w)
	k.mu.Unlock()
	r.mu.Lock()
	r.watches = append(r.watches, w)
	r.mu.Unlock()

	return func() {
		r.run.Expose(r.exposure())
		isOurs := func(other *watch) bool { return other == w }
		r.mu.Lock()
		r.watches = slices.DeleteFunc(r.watches, isOurs)
		r.mu.Unlock()
		k.lock()
		k.watches = slices.DeleteFunc(k.watches, isOurs)
		k.mu.Unlock()
		w.close()
	}
}

// known returns the run's exposure as far as the watches have heard. It does not take the Keeper's lock.
func (r *reader) known() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	source := r.run.KnownExposure()
	for _, w := range r.watches {
		source = cmp.Or(source, w.exposure())
	}
	return source
}

// exposure is known, after a look at what exposed commands of other runs have written meanwhile.
func (r *reader) exposure() string {
	r.mu.Lock()
	watching := len(r.watches) > 0
	r.mu.Unlock()
	if watching && r.known() == "" {
		r.keeper.catchUp()
	}
	return r.known()
}

// unexposed stands in for the run of a command that has none.
type unexposed struct{}

func (unexposed) Expose(string)         {}
func (unexposed) KnownExposure() string { return "" }

// catchUp marks what the exposed spans that are still open have written so far.
func (k *Keeper) catchUp() {
	k.lock()
	defer k.mu.Unlock()
	for _, s := range slices.Clone(k.open) {
		if s.exposure() != "" {
			k.commit(k.compare(s).withMarks(markCache(s)))
		}
	}
}

// watch tells whether a marked file has been opened. The kernel does not say by whom, so any process counts.
type watch struct {
	// counts reports whether the command can have read outside content in a marked file.
	counts func(path string) bool
	own    string

	mu     sync.Mutex
	marked map[string]string
	opens  *opens
	source string
}

// start begins to watch. Where the kernel cannot, the files count as opened.
func (w *watch) start(marked map[string]string) {
	if len(marked) == 0 {
		return
	}
	w.marked = marked
	w.opens = watchOpens(slices.Collect(maps.Keys(marked)))
}

// hear is told of new marks. A file that gets one while the command runs was not watched, and so counts as opened.
func (w *watch) hear(found []batch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, b := range found {
		for path, source := range b.Marks.Paths {
			if w.source == "" && source != "" && source != w.own && w.counts(path) {
				w.source = source
			}
		}
	}
}

func (w *watch) exposure() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.source != "" || w.opens == nil {
		return w.source
	}
	opened := w.opens.take()
	if i := slices.IndexFunc(opened, w.counts); i >= 0 {
		w.source = w.marked[opened[i]]
	}
	return w.source
}

func (w *watch) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opens != nil {
		w.opens.close()
		w.opens = nil
	}
}

// learnSecrets has the values masked in every file of secrets that a walk has found, and in some more.
func (k *Keeper) learnSecrets(more ...string) {
	k.lock()
	paths := slices.AppendSeq(more, maps.Keys(k.secretFiles))
	k.mu.Unlock()
	for _, path := range paths {
		k.learnSecretsIn(path)
	}
}

// learnSecretsIn leaves the values of a file that has gone masked, since it may only have been renamed.
func (k *Keeper) learnSecretsIn(path string) {
	now, err := look(unix.AT_FDCWD, path)
	if err != nil || !isFile(now.Version) {
		return
	}
	k.Outbox.Secrets.Learn(path, fmt.Sprint(now.Inode, now.Size, now.Changed), func() string {
		file, err := sandbox.OpenExactly(path)
		if err != nil {
			return ""
		}
		defer file.Close()
		data, _ := io.ReadAll(io.LimitReader(file, secret.MaxFile)) // What could be read is all that a run could see.
		return string(data)
	})
}
