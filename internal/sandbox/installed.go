package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/disk"
)

// systemPaths are what programs need in order to run. The files in /etc are named because they are often links into
// /run.
var systemPaths = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr", "/opt", "/etc", "/etc/resolv.conf",
	"/etc/hosts", "/etc/localtime",
	"/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew", "/var/cache/fontconfig",
	"/sys/class/thermal", "/sys/devices/system", "/sys/devices/virtual/thermal", "/sys/kernel/mm",
}

// settingsDir holds secrets, such as /etc/shadow, that root owns and so can read even without its capabilities.
var settingsDir = "/etc"

func systemRoots() (roots []string) {
	for _, path := range systemPaths {
		roots = append(roots, disk.RealPath(path))
	}
	return append(widest(roots, strings.Compare, disk.Inside), procFiles...)
}

// systemRules allow the system's folders, except for the files in /etc that not every user may read.
// Finding those takes longer than a command, so the rules are kept for a minute.
type systemRules struct {
	mu    sync.Mutex
	rules []rule
	made  time.Time
}

func (s *systemRules) list() []rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.made) > time.Minute {
		s.rules, s.made = nil, time.Now()
		secrets := folded(notPublic(disk.RealPath(settingsDir)))
		for _, root := range systemRoots() {
			s.rules = carve(s.rules, rule{root, reading}, secrets)
		}
	}
	return s.rules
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
