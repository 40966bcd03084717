package files

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

// chaos changes a workspace at random.
type chaos struct {
	*world
	*rand.Rand
	outside string
}

func pick[T any](c chaos, from ...T) T { return from[c.IntN(len(from))] }

// path returns a path, which may exist, with no link above its last name.
func (c chaos) path() string {
	for {
		path := c.dir
		for range 1 + c.IntN(3) {
			path = filepath.Join(path, pick(c, "a", "b", ".git", "-r f\n*", "é"))
		}
		if parent := filepath.Dir(path); disk.RealPath(parent) == parent {
			return path
		}
	}
}

// change makes one change, unless what is at the path forbids it. All contents have one size, and come fast.
func (c chaos) change(path string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	info, err := os.Lstat(path)
	isLink := err == nil && info.Mode().Type() == fs.ModeSymlink
	switch choice := c.IntN(10); {
	case choice < 4 && !isLink:
		_ = os.WriteFile(path, fmt.Appendf(nil, "%016x", c.Uint64()), 0o644)
	case choice == 4:
		_ = os.RemoveAll(path)
		_ = os.Mkdir(path, 0o750)
	case choice == 5:
		_ = os.RemoveAll(path)
		_ = os.Symlink(pick(c, c.outside, "nowhere\xff", "a"), path)
	case choice == 6 && !isLink:
		_ = os.Chmod(path, pick[fs.FileMode](c, 0o700, 0o755, 0o711))
	case choice == 7:
		_ = os.Rename(path, c.path())
	case choice == 8 && !isLink:
		_ = os.Truncate(path, 0)
	default:
		_ = os.RemoveAll(path)
	}
}

func (c chaos) changeSome(most int) {
	for range 1 + c.IntN(most) {
		c.change(c.path())
	}
}

// act lets a run make one command or write, and may crash before that has ended or been entered.
func (c chaos) act(run string) {
	var done func()
	if path := c.path(); c.IntN(3) == 0 && disk.RealPath(path) == path {
		done = c.Track(author(run), path)
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, fmt.Appendf(nil, "%016x", c.Uint64()), 0o644)
	} else {
		end := c.start(run, foreground)
		done = func() { end() }
		c.changeSome(5)
	}
	crash := c.IntN(6)
	if crash != 0 {
		done()
	}
	if crash <= 1 {
		c.crash()
	}
}

// undo may crash part of the way through, and then goes on as a resumed run does.
func (c chaos) undo(run string) map[string]error {
	if c.IntN(2) == 0 {
		ignore := func(store.Change, error) {}
		s := c.prepare(c.changes(run), ignore)
		s.By = author("undo-" + run)
		c.begin(s)
		actions := c.actions(s.Restores, ignore)
		for _, action := range actions[:c.IntN(len(actions)+1)] {
			action()
		}
		c.crash()
	}
	return c.world.undo(run)
}

func TestNoByteIsLost(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := chaos{newWorld(t), rand.New(rand.NewPCG(seed, 22)), t.TempDir()}
			c.sh("git init -q --template= b/a")
			c.changeSome(40)
			seen := map[string]bool{}
			look := func() map[string]string {
				tree := c.tree()
				for _, state := range tree {
					seen[state] = true
				}
				return tree
			}
			for round := range 6 {
				run := fmt.Sprint("run", round)
				c.start("idle", foreground)()
				before := look()
				var after map[string]string
				for range 1 + c.IntN(3) {
					c.act(run)
					after = look()
				}
				ownerActs := c.IntN(2) == 0
				if ownerActs {
					c.changeSome(4)
					c.start("idle", foreground)()
				}
				owners := look()
				touched := map[string]bool{}
				for _, change := range c.changes(run) {
					touched[c.name(change)] = true
				}

				left := c.undo(run)
				undone := look()
				if !ownerActs {
					c.wantTree(before)
					if len(left)+len(c.changes(run)) > 0 {
						t.Fatalf("%s: left %v", run, left)
					}
				}
				c.checkUndo(before, after, owners, undone, touched, left)
				if c.IntN(2) == 0 {
					c.undo("undo-" + run)
					c.wantTree(owners)
				}
			}
			c.wantCopies(seen)
			if strays, _ := os.ReadDir(c.outside); len(strays)+len(c.changes("idle")) > 0 {
				t.Errorf("outside: %v; the owner's changes that went to a run: %v", strays, c.changes("idle"))
			}
		})
	}
}

// checkUndo wants each path put back or named, and nothing that the owner wrote since taken away.
func (c chaos) checkUndo(
	before, after, owners, undone map[string]string, touched map[string]bool, left map[string]error,
) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(owners))) {
		isFolder := strings.HasPrefix(undone[name], "d")
		if touched[name] && left[name] == nil && undone[name] != before[name] {
			c.t.Fatalf("%q is %q and not named, want %q", name, undone[name], before[name])
		}
		hasText := strings.HasPrefix(owners[name], "-") && !strings.HasSuffix(owners[name], " ")
		mustStay := !touched[name] && !isFolder || hasText && owners[name] != after[name]
		if mustStay && undone[name] != owners[name] {
			c.t.Fatalf("%q is %q, want %q as the owner left it", name, undone[name], owners[name])
		}
	}
}

// wantCopies wants every content that a file has had to lie in the state folder.
func (c chaos) wantCopies(states map[string]bool) {
	for state := range states {
		if mode, content, _ := strings.Cut(state, " "); mode[0] == '-' {
			kept, err := os.ReadFile(c.contents.path(fmt.Sprintf("%x", sha256.Sum256([]byte(content)))))
			if err != nil || string(kept) != content {
				c.t.Errorf("%q has no copy: %v", content, err)
			}
		}
	}
}
