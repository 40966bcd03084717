package files

import (
	"cmp"
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

// Limits bound the copies.
type Limits struct {
	// Size is the room for all of them in bytes, and Age how long one stays after its file has changed.
	Size int64
	Age  time.Duration
}

// LimitsOf returns the limits that a config sets.
func LimitsOf(cfg *config.Config) Limits {
	return Limits{Size: int64(cfg.Retention.UndoMiB) << 20, Age: cfg.Retention.Undo}
}

// allow reports whether a file may be copied while the copies of present files take up so much. Those get half of
// the room, so that deleting them all loses none, and large files leave a part of that to small ones.
func (l Limits) allow(size, present int64) bool {
	room := l.Size / 2
	if size > 1<<20 {
		room -= room / 4
	}
	return size <= l.Size/16 && present+size <= room
}

// compare walks a span's paths and copies what is new. It returns the step that brings the index up to date.
func (k *Keeper) compare(s *span) step {
	limits, present, began := k.Limits(), k.index.size, kernelTime()
	if !s.walks() { // A file that is about to be written may take more of the room.
		present = max(0, present-limits.Size/4)
	}
	paths := withFolders(s.Area.Roots)
	maps.Copy(paths, s.Paths)
	w := walk{index: &k.index, area: s.Area, fits: func(size int64) bool { return limits.allow(size, present) }}
	found := w.run(paths)

	toRead := slices.DeleteFunc(slices.Clone(found), func(f *finding) bool { return !isFile(f.now.Version) })
	for _, f := range found {
		if f.old.Hash != "" {
			present = max(0, present-f.old.Size)
		}
	}
	slices.SortFunc(toRead, func(a, b *finding) int { return cmp.Compare(a.now.Size, b.now.Size) })
	if s.yields && isMuch(toRead) {
		k.copyAhead(s, toRead, limits, present)
		return k.compare(s)
	}
	var space disk.Space
	if len(toRead) > 0 {
		err := os.MkdirAll(k.contents.dir, 0o700)
		if err == nil {
			space, err = disk.Measure(k.contents.dir)
		}
		k.fail(err)
	}
	for _, f := range toRead {
		f.now.Recent = f.now.changedWithinTick(began)
		if ahead := s.ahead[f.path]; ahead.Hash != "" && ahead.sameStat(f.now) && k.contents.has(ahead.Version) {
			f.now.Hash = ahead.Hash
		} else if f.mayCopy(limits, present) {
			k.fail(k.contents.read(f, &space))
		}
		if f.now.Hash != "" {
			present += f.now.Size
		}
	}
	defer func() { s.ahead = nil }()
	return k.attribute(found).withMarks(k.mark(found))
}

func (f *finding) mayCopy(limits Limits, present int64) bool {
	return limits.allow(f.now.Size, present) || f.old.Hash != "" && f.now.Size <= f.old.Size
}

// isMuch reports whether copying some files takes so long that others should not wait for it.
func isMuch(files []*finding) bool {
	var size int64
	for _, f := range files {
		size += f.now.Size
	}
	return len(files) > 100 || size > 16<<20
}

// copyAhead copies files without holding mu, since all other writes wait for that, some within a transaction.
// The index may change meanwhile, so the caller has to compare again, and then finds the copies in the span.
func (k *Keeper) copyAhead(s *span, files []*finding, limits Limits, present int64) {
	s.yields = false
	k.mu.Unlock()
	own, copied, began := contents{dir: k.contents.dir}, map[string]entry{}, kernelTime()
	failure := os.MkdirAll(own.dir, 0o700)
	space, err := disk.Measure(own.dir)
	for _, f := range files {
		if f.mayCopy(limits, present) {
			err = cmp.Or(err, own.read(f, &space))
		}
		if f.now.Hash != "" {
			present += f.now.Size
		}
		if !f.now.changedWithinTick(began) {
			copied[f.path] = f.now
		}
	}
	failure = cmp.Or(failure, err, own.sync())
	k.mu.Lock()
	s.ahead = copied
	k.contents.size += own.size
	k.contents.grown = k.contents.grown || own.size > 0
	k.fail(failure)
}

// read gives a finding the hash of its file, if there is a copy of that or one can be made.
func (c *contents) read(f *finding, space *disk.Space) error {
	file, err := sandbox.OpenExactly(f.path)
	if err != nil { // It has gone again, or its mode forbids reading. It is named if a run changes it.
		if sameInode(f.old.Version, f.now.Version) {
			f.now.Hash = f.old.Hash
		}
		return nil //nolint:nilerr // That is no failure of keeping.
	}
	defer file.Close()
	hash, size, err := c.keep(file, f.now.Size, space)
	if err == nil {
		f.now.Hash, f.now.Size = hash, size
	}
	return err
}

// attribute turns findings into new entries, and into changes of the spans that may have made them.
func (k *Keeper) attribute(found []*finding) step {
	next := step{Entries: map[string]entry{}}
	changed := slices.DeleteFunc(slices.Clone(found), func(f *finding) bool {
		f.now.Made = f.old.Made && f.now.Exists
		return same(f.old.Version, f.now.Version)
	})
	gone, arrived := map[Version]*finding{}, map[Version]bool{}
	for _, f := range changed {
		if !sameContent(f.old.Version, f.now.Version) {
			gone[identity(f.old.Version)], arrived[identity(f.now.Version)] = f, true
		}
	}
	changes := map[*span][]store.Change{}
	for _, f := range changed {
		authors := k.authorsOf(f)
		before := f.old.Version
		source := gone[identity(f.now.Version)]
		switch {
		case len(authors) == 0 || authors[0].Restores != nil:
			f.now.Made = false
		case source != nil && source != f && f.now.Exists && !f.now.Mode.IsDir():
			f.now.Made, before.MovedFrom = source.old.Made, rawPath(source.path)
		case !f.old.Exists:
			f.now.Made = true
		}
		moved := arrived[identity(f.old.Version)]
		othersWork := len(authors) > 0 && !f.old.Made && !moved
		before.Replaced = othersWork && !sameContent(before, f.now.Version) &&
			(before.MovedFrom != "" && isFile(before) || k.replaces(f))
		before.Unsure = slices.ContainsFunc(authors, func(s *span) bool { return s.doubts(f) })
		before.CutOff = slices.ContainsFunc(authors, func(s *span) bool { return s.cutOff && s.walks() })
		f.now.Made = !before.Unsure && (f.now.Made || before.Replaced && before.MovedFrom == "")
		c := store.Change{Kind: Kind, Subject: f.path, Before: before.encode(), After: f.now.encode()}
		c.Destroys = othersWork && (f.removes() || before.Replaced)
		for _, s := range authors {
			if planned, ok := s.Restores[f.path]; ok && same(planned.To, f.now.Version) {
				continue // It is entered when the undo ends.
			}
			changes[s] = append(changes[s], c)
			if isFile(before) && before.Hash == "" && !moved && !sameContent(before, f.now.Version) {
				s.unkept = append(s.unkept, f.path)
			}
		}
	}
	for _, s := range k.open {
		if s.author != nil {
			s.By = s.author()
		}
		if len(changes[s]) > 0 && s.By.Run != "" {
			next.Found = append(next.Found, batch{Key: rand.Text(), By: s.By, Changes: changes[s]})
		}
	}
	for _, f := range found {
		if f.now != f.old {
			next.Entries[f.path] = f.now
		}
	}
	return next
}

// replaces reports whether next to nothing of a file's content is left: under a tenth of a text's words, or else of
// its size. A repository's own files do not count, since each commit replaces some.
func (k *Keeper) replaces(f *finding) bool {
	if !isFile(f.old.Version) || !isFile(f.now.Version) || f.now.Size == 0 || inRepository(f.path) {
		return false
	}
	before, errBefore := k.text(f.old.Version)
	after, errAfter := k.text(f.now.Version)
	if errBefore != nil || errAfter != nil {
		return f.now.Size < f.old.Size/10
	}
	return keepsUnderATenth(before, after)
}

// keepsUnderATenth reports whether so few of the words of before are anywhere in after.
func keepsUnderATenth(before, after string) bool {
	all := countWords(before)
	// Most changes leave a long start or end as it is. All its words stay, but for the one that it may cut through.
	if 10*(countWords(sharedEnd(before, after))-1) >= all {
		return false
	}
	stays := map[string]bool{}
	for word := range strings.FieldsSeq(after) {
		stays[word] = true
	}
	kept := 0
	for word := range strings.FieldsSeq(before) {
		if stays[word] {
			kept++
		}
	}
	return 10*kept < all
}

// sharedEnd returns what two texts both begin with, or what they both end with if that is longer.
func sharedEnd(a, b string) string {
	most, head, tail := min(len(a), len(b)), 0, 0
	for head < most && a[head] == b[head] {
		head++
	}
	for tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	if tail > head {
		return a[len(a)-tail:]
	}
	return a[:head]
}

func countWords(text string) (count int) {
	for range strings.FieldsSeq(text) {
		count++
	}
	return count
}

// removes reports whether a file or link was deleted or emptied.
func (f *finding) removes() bool {
	if !f.old.Exists || f.old.Mode.IsDir() {
		return false
	}
	return !f.now.Exists || f.old.Size > 0 && f.now.Size == 0
}

// identity is the part of a version that a rename leaves as it is.
func identity(v Version) Version {
	if v.Hash != "" {
		return Version{Exists: true, Hash: v.Hash}
	}
	return Version{Exists: v.Exists, Link: v.Link, Inode: v.Inode, Size: v.Size, Modified: v.Modified}
}
