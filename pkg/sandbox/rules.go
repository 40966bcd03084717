package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// A rule opens a file or folder, and all beneath it, to a command. Landlock has no rule that closes anything.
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

// systemPaths are what programs need in order to run. The files in /etc are named because they are often links into /run.
var systemPaths = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr", "/opt", "/etc", "/etc/resolv.conf", "/etc/hosts", "/etc/localtime",
	"/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew", "/var/cache/fontconfig",
	"/sys/devices/system", "/sys/devices/virtual/thermal", "/sys/kernel/mm",
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// rules turns a reach into what the kernel enforces. It leaves out only the deny rules that inexpressible names.
func (s *Sandbox) rules(r reach) (rules []rule) {
	allow := func(root string, access access, holes ...[]string) {
		closed := slices.Concat(append(holes, r.private)...)
		for _, kernel := range []string{"/dev", "/proc", "/sys"} { // Disks and memory hold the private files too.
			if !inside(root, kernel) {
				closed = append(closed, kernel)
			}
		}
		if !r.hides(root) && !r.denies(root) {
			for i := range closed {
				closed[i] = fold(closed[i])
			}
			rules = carve(rules, rule{root, access}, closed)
		}
	}
	secrets := s.secrets.list()
	for _, path := range systemRoots() {
		allow(path, reading, r.denied, secrets)
	}
	for _, path := range devices {
		allow(path, streaming)
	}
	for _, path := range r.read {
		allow(path, reading, r.denied)
	}
	for _, path := range r.write {
		allow(path, writing) // Carving round a deny rule would leave no way to make a file here.
	}
	if r.unrestricted {
		allow("/", writing, r.denied)
	}
	return rules
}

func systemRoots() (roots []string) {
	for _, path := range systemPaths {
		roots = append(roots, realPath(path))
	}
	return append(widest(roots, strings.Compare, inside), procFiles...)
}

// carve appends rules for everything beneath whole but the holes, which are folded paths.
// A folder on the way to a hole can only be listed, and its other entries get rules of their own.
func carve(rules []rule, whole rule, holes []string) []rule {
	var beneath []string
	path := fold(whole.Path)
	for _, hole := range holes {
		if insideClean(path, hole) {
			return rules
		} else if insideClean(hole, path) {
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
		if r.unrestricted || slices.ContainsFunc(slices.Concat(r.write, r.read, systemRoots()), func(dir string) bool { return mayMatchIn(glob, dir) }) {
			return glob
		}
	}
	for _, path := range r.denied {
		if !r.hides(path) && slices.ContainsFunc(r.write, func(dir string) bool { return under(path, dir) && !r.denies(dir) }) {
			return path
		}
	}
	return ""
}

// mayMatchIn is false only if the glob matches nothing in or above dir.
func mayMatchIn(glob, dir string) bool {
	globs, names := strings.Split(fold(glob), "/"), strings.Split(strings.TrimSuffix(fold(dir), "/"), "/")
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

// systemSecrets finds what in /etc is not for everyone to read, such as /etc/shadow.
// Root owns those files, and so can read them even without its capabilities.
type systemSecrets struct {
	mu    sync.Mutex
	paths []string
	found time.Time
}

func (s *systemSecrets) list() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.found) > time.Minute {
		s.paths, s.found = notPublic(realPath("/etc")), time.Now()
	}
	return s.paths
}

func notPublic(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := entry.Info(); err != nil || info.Mode()&0o004 == 0 {
			paths = append(paths, path)
		} else if entry.IsDir() {
			paths = append(paths, notPublic(path)...)
		}
	}
	return paths
}
