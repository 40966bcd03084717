package sandbox

import (
	"context"
	"os"
	"slices"
	"sync"
)

// Recorder is told of all that reads files, and beforehand of all that may change them.
// A function that it returns is called afterwards, whatever the outcome.
type Recorder interface {
	// Open is for each file that Files opens, and Read for one whose content may reach the model or leave the machine.
	Open(target string)
	Read(target string)
	// Marked reports whether Read would count the file as outside content.
	Marked(target string) bool
	// Write is for a write through Files, with the links in its path followed.
	Write(target string) (done func())
	// Command is for a command, with its folder for caches if it has one. What done returns is added to the output.
	Command(ctx context.Context, cache string) (done func() string)
	// DeathNote names a file, or none, that is written if a command has ended and this process is no longer there.
	DeathNote() string
}

// Recorded returns a copy of s that tells r of every write and command.
func (s *Sandbox) Recorded(r Recorder) *Sandbox {
	recorded := *s
	recorded.recorder = r
	return &recorded
}

// Recorded returns a copy of f that tells r of every write.
func (f *Files) Recorded(r Recorder) *Files { return f.box.Recorded(r).Files(f.grant) }

// Searching returns a copy of f for looking through files, which does not count as reading them.
// The caller has to call Show for each file of which it passes anything on.
func (f *Files) Searching() *Files {
	box := *f.box
	box.searching = true
	return box.Files(f.grant)
}

// Show records that some of a file's content is passed on.
func (f *Files) Show(path string) {
	if target, err := f.Resolve(path); err == nil && f.box.recorder != nil {
		f.box.recorder.Open(target)
		f.box.recorder.Read(target)
	}
}

// Marked reports whether a file holds outside content.
func (f *Files) Marked(path string) bool {
	target, err := f.Resolve(path)
	return err == nil && f.box.recorder != nil && f.box.recorder.Marked(target)
}

// recordRead is called once a file is open, so that whatever has been written to it by then is seen.
func (f *Files) recordRead(target string) {
	if f.box.recorder == nil {
		return
	}
	f.box.recorder.Open(target)
	if !f.box.searching {
		f.box.recorder.Read(target)
	}
}

func (s *Sandbox) recordWrite(target string) (done func()) {
	if s.recorder == nil {
		return func() {}
	}
	return s.recorder.Write(target)
}

// recordCommand returns a function that may be called more than once.
func (s *Sandbox) recordCommand(ctx context.Context, c Command) (done func() string) {
	if s.recorder == nil {
		return func() string { return "" }
	}
	return sync.OnceValue(s.recorder.Command(ctx, plan{Extras: c.Extras}.cache()))
}

// Replaceable returns a test of whether these files may put something else at a path, which has no link above its
// last name.
func (f *Files) Replaceable() func(path string) bool {
	r, kept := f.box.reach(f.grant), f.box.protected()
	return func(path string) bool {
		return (r.unrestricted || insideAny(path, r.write)) && !r.hides(path) && !r.denies(path) && !kept.covers(path)
	}
}

// Area is the workspace and the allowed paths that a grant may write, as they lay on the disk at one moment.
// It is plain data, and can be stored.
type Area struct {
	// Roots are files and folders, with no links in their paths.
	Roots []string
	// Closed are the private and denied paths, and ClosedGlobs the denied patterns.
	Closed, ClosedGlobs []string
	// Unrestricted is set if the grant may write elsewhere too.
	Unrestricted bool
}

// Area returns where these files may be written.
func (f *Files) Area() Area {
	r := f.box.reach(f.grant)
	return Area{
		Roots:        merged(r.write),
		Closed:       merged(slices.Concat(r.private, r.denied, []string{"/proc"})),
		ClosedGlobs:  r.deniedGlobs,
		Unrestricted: r.unrestricted,
	}
}

// Has reports whether a path lies under a root, and is neither private nor denied.
func (a Area) Has(path string) bool {
	return insideAny(path, a.Roots) && !reach{denied: a.Closed, deniedGlobs: a.ClosedGlobs}.denies(path)
}

// OpenDirExactly opens a folder, after making it if create is set. It fails if the path has a link in it.
func OpenDirExactly(path string, create bool) (*os.Root, error) { return openDir(path, create) }

// OpenExactly opens a regular file for reading. It fails if the path has a link in it.
func OpenExactly(path string) (*os.File, error) { return openRegular(path) }
