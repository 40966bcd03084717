package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/vigil/vigil/internal/disk"
)

// Protection makes some paths read-only, although a grant may write the folders that they lie in.
type Protection struct {
	// Paths is asked before each write and each command. It returns absolute paths, which need not exist, with no link
	// above their last name. All beneath them is protected too, in any letter case, and the folders above them cannot
	// be removed or renamed.
	Paths func() []string
	// Write is called in place of a write to a protected file through Files, with the links in its path followed. It
	// returns that write's error.
	Write func(path string, data []byte) error
}

// Protecting returns a copy of s with the given protection in place of its own. Commands are subject to it only where
// the kernel confines them.
func (s *Sandbox) Protecting(p Protection) *Sandbox {
	protecting := *s
	protecting.protection = p
	return &protecting
}

// Protects reports whether s has a Protection.
func (s *Sandbox) Protects() bool { return s.protection.Paths != nil }

// Confines reports whether the kernel holds commands to their grants here.
func (s *Sandbox) Confines() bool { return s.landlock > 0 }

// protected is a list of folded paths.
type protected []string

func (s *Sandbox) protected() protected {
	if s.protection.Paths == nil {
		return nil
	}
	return folded(s.protection.Paths())
}

func (p protected) covers(path string) bool {
	path = disk.Fold(path)
	return slices.ContainsFunc(p, func(kept string) bool { return disk.InsideClean(path, kept) })
}

// leadsTo reports whether path is a folder above a protected one, or takes the place of such a folder.
func (p protected) leadsTo(path string) bool {
	path = disk.Fold(path)
	return slices.ContainsFunc(p, func(kept string) bool { return kept != path && disk.InsideClean(kept, path) })
}

// mayBecome reports whether path may be another run's new version of a protected file.
func (p protected) mayBecome(path string) bool {
	return strings.HasPrefix(disk.Fold(filepath.Base(path)), disk.TempPrefix) && p.leadsTo(filepath.Dir(path))
}

// protect takes from a command's rules the right to write wherever that would reach a protected path.
// Landlock cannot close one name in a folder, so such a folder becomes read-only, and the supervisor makes the harmless
// changes in it. Its other subfolders keep the right, so that they can be used even where the supervisor cannot help.
func (p *plan) protect(paths protected) {
	var rules []rule
	for _, r := range p.Rules {
		switch {
		case r.Access != writing:
		case paths.covers(r.Path):
			r.Access = reading
		case paths.leadsTo(r.Path):
			rules = paths.openFolders(rules, r.Path)
			r.Access, p.Assisted = reading, append(p.Assisted, r.Path)
		}
		rules = append(rules, r)
	}
	p.Rules, p.Protected = rules, paths
}

// openFolders appends a rule for writing in each folder beneath dir that neither is protected nor leads to what is.
func (p protected) openFolders(rules []rule, dir string) []rule {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return rules // What cannot be listed stays closed.
	}
	entries, _ := folder.ReadDir(-1) // Unlike os.ReadDir, it does not sort what may be very many files.
	folder.Close()
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		switch path := filepath.Join(dir, entry.Name()); {
		case p.covers(path):
		case p.leadsTo(path):
			rules = p.openFolders(rules, path)
		default:
			rules = append(rules, rule{path, writing})
		}
	}
	return rules
}
