package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vigil/vigil/internal/disk"
)

func insideAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return disk.Inside(path, dir) })
}

// spellings returns a path as it is written, with the links in its folder resolved, and with all links resolved.
func spellings(path string) []string {
	path = filepath.Clean(path)
	inRealParent := filepath.Join(disk.RealPath(filepath.Dir(path)), filepath.Base(path))
	return merged([]string{path, inRealParent, disk.RealPath(path)})
}

func underAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return disk.InsideFold(path, dir) })
}

// reach is a grant's paths as they lie on the disk at one moment, with symbolic links followed.
// File tools and commands both go by it.
type reach struct {
	// read and write are the allowed files and folders. The workspace is among write.
	read, write  []string
	unrestricted bool
	private      []string
	// denied are plain paths, and deniedGlobs are patterns.
	denied, deniedGlobs []string
}

func (s *Sandbox) reach(g Grant) reach {
	r := reach{unrestricted: g.Unrestricted}
	for _, path := range s.private {
		r.private = append(r.private, spellings(path)...)
	}
	for _, rule := range g.DenyPaths {
		if !filepath.IsAbs(rule) {
			rule = filepath.Join(g.Workspace, rule)
		}
		rule = filepath.Clean(rule)
		r.denied = append(r.denied, spellings(rule)...) // Even with brackets in it, it may be a file's name.
		if strings.ContainsAny(rule, "*?[{") {
			r.deniedGlobs = append(r.deniedGlobs, rule, realGlob(rule))
		}
	}
	r.read, r.write = g.locate(g.ReadPaths), g.locate(g.WritePaths)
	if filepath.IsAbs(g.Workspace) {
		r.write = append(r.write, disk.RealPath(g.Workspace))
	}
	return r
}

// realGlob resolves the links in the leading part of a glob that names an existing folder. Brackets in that part are
// taken literally.
func realGlob(glob string) string {
	base := filepath.Dir(glob)
	for ; base != filepath.Dir(base); base = filepath.Dir(base) {
		if _, err := os.Stat(base); err == nil {
			break
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`)
	return filepath.Join(escape.Replace(disk.RealPath(base)), strings.TrimPrefix(glob, base))
}

// locate resolves the links in allowed paths. It drops a path that leads out of a folder in which this run, or one with
// more rights, could have created the link.
func (g Grant) locate(paths []string) (located []string) {
	bounds := slices.Concat(g.Bounds, g.WritePaths, []string{g.Workspace})
	for _, path := range paths {
		target := disk.RealPath(path)
		staysIn := func(b string) bool { return !disk.Inside(path, b) || disk.Inside(target, disk.RealPath(b)) }
		if filepath.IsAbs(path) && all(bounds, staysIn) {
			located = append(located, target)
		}
	}
	return located
}

// within is for the entries of a folder that is open to r, given in each of its spellings. Only the rules for paths
// beneath that folder can still close anything, so it drops the others.
func (r reach) within(spelled ...string) reach {
	elsewhere := func(rule string) bool { return !underAny(rule, spelled) }
	r.private = slices.DeleteFunc(slices.Clone(r.private), elsewhere)
	r.denied = slices.DeleteFunc(slices.Clone(r.denied), elsewhere)
	return r
}

// denies reports whether a deny rule holds for path or for a folder above it.
func (r reach) denies(path string) bool {
	return underAny(path, r.denied) || slices.ContainsFunc(r.deniedGlobs, func(glob string) bool {
		glob = disk.Fold(glob)
		return doublestar.MatchUnvalidated(glob, disk.Fold(path)) ||
			doublestar.MatchUnvalidated(glob+"/**", disk.Fold(path))
	})
}

// hides reports whether path is closed to every grant.
func (r reach) hides(path string) bool {
	return underAny(path, r.private) || disk.Inside(path, "/proc") && !insideAny(path, procFiles)
}

// procFiles are the parts of /proc that say nothing of any process.
var procFiles = []string{
	"/proc/cpuinfo", "/proc/diskstats", "/proc/filesystems", "/proc/loadavg", "/proc/mdstat", "/proc/meminfo",
	"/proc/pressure", "/proc/stat", "/proc/swaps", "/proc/sys/kernel", "/proc/sys/vm", "/proc/uptime",
	"/proc/version", "/proc/vmstat",
}
