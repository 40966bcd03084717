package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vigil/vigil/internal/disk"
)

// A rule lets a command use a file, or a folder and all beneath it. Landlock has no rules that deny.
type rule struct {
	Path   string
	Access access
}

type access int

const (
	listing access = iota
	reading
	streaming // reading and writing a device
	writing
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// rules turns a reach into what the kernel enforces. It leaves out only the deny rules that inexpressible names.
func (s *Sandbox) rules(r reach) (rules []rule) {
	private, closed := folded(r.private), folded(slices.Concat(r.private, r.denied))
	for _, system := range s.system.list() {
		rules = carve(rules, system, closed)
	}
	for _, path := range devices {
		rules = append(rules, rule{path, streaming})
	}
	allow := func(root string, access access, holes []string) {
		// Raw disks and process memory expose the private files too, so these folders must be allowed by name.
		kernel := slices.DeleteFunc([]string{"/dev", "/proc", "/sys"}, func(dir string) bool {
			return disk.Inside(root, dir)
		})
		if !r.hides(root) && !r.denies(root) {
			rules = carve(rules, rule{root, access}, append(kernel, holes...))
		}
	}
	for _, path := range r.read {
		allow(path, reading, closed)
	}
	for _, path := range r.write {
		allow(path, writing, private) // Carving out denied paths would forbid new files here.
	}
	if r.unrestricted {
		allow("/", writing, closed)
	}
	return rules
}

func folded(paths []string) (result []string) {
	for _, path := range paths {
		result = append(result, disk.Fold(path))
	}
	return result
}

// carve appends rules for everything beneath whole but the holes, which are folded paths.
// A folder on the way to a hole can only be listed, and its other entries get rules of their own.
func carve(rules []rule, whole rule, holes []string) []rule {
	var beneath []string
	path := disk.Fold(whole.Path)
	for _, hole := range holes {
		if disk.InsideClean(path, hole) {
			return rules
		} else if disk.InsideClean(hole, path) {
			beneath = append(beneath, hole)
		}
	}
	if beneath == nil {
		return append(rules, whole)
	}
	entries, _ := os.ReadDir(whole.Path) // What cannot be listed stays closed.
	rules = append(rules, rule{whole.Path, listing})
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			rules = carve(rules, rule{filepath.Join(whole.Path, entry.Name()), whole.Access}, beneath)
		}
	}
	return rules
}

// inexpressible returns a deny rule that the kernel cannot enforce, or "":
// a path inside a writable folder, or a glob that may match anything that commands can reach.
func (r reach) inexpressible() string {
	for _, glob := range r.deniedGlobs {
		mayMatch := func(dir string) bool { return mayMatchIn(glob, dir) }
		if r.unrestricted || slices.ContainsFunc(slices.Concat(r.write, r.read, systemRoots()), mayMatch) {
			return glob
		}
	}
	for _, path := range r.denied {
		holdsPath := func(dir string) bool { return disk.InsideFold(path, dir) && !r.denies(dir) }
		if !r.hides(path) && slices.ContainsFunc(r.write, holdsPath) {
			return path
		}
	}
	return ""
}

// mayMatchIn is false only if the glob matches nothing in or above dir.
func mayMatchIn(glob, dir string) bool {
	globs, names := strings.Split(disk.Fold(glob), "/"), strings.Split(strings.TrimSuffix(disk.Fold(dir), "/"), "/")
	for i := range min(len(globs), len(names)) {
		if strings.Contains(globs[i], "**") || !doublestar.ValidatePattern(globs[i]) {
			break
		}
		if !doublestar.MatchUnvalidated(globs[i], names[i]) {
			return false
		}
	}
	return true
}
