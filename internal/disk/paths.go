// Package disk holds the one rule for whether a path lies in a folder, and the one way to replace a file.
package disk

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxLinks is how many symbolic links one path may pass through, as in Linux.
const maxLinks = 40

// Inside reports whether path is dir or lies beneath it, going by the names alone.
// Use it to check what is allowed: on a file system that ignores case, it errs towards no.
func Inside(path, dir string) bool {
	return dir != "" && InsideClean(filepath.Clean(path), filepath.Clean(dir))
}

// InsideClean is Inside for paths that are clean already.
func InsideClean(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// InsideFold is like Inside, but ignores letter case and Unicode normalization. Use it to check what is forbidden: on a
// case-sensitive file system, it errs towards yes.
func InsideFold(path, dir string) bool { return Inside(Fold(path), Fold(dir)) }

// Fold normalizes a name, so that two names are equal if any file system would take them for the same file.
func Fold(path string) string { return norm.NFC.String(strings.ToLower(strings.ToUpper(path))) }

// RealPath follows the symbolic links in an absolute path. Unlike with filepath.EvalSymlinks, the path need not exist.
func RealPath(path string) string {
	_, target := Follow(path)
	return target
}

// Follow is RealPath that also returns the links passed on the way.
func Follow(path string) (links []string, target string) {
	target, todo := "/", strings.Split(path, "/")
	for len(todo) > 0 {
		next := filepath.Join(target, todo[0])
		todo = todo[1:]
		if next == target {
			continue
		}
		link, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			target = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(link) {
			target = "/"
		}
		todo = append(strings.Split(link, "/"), todo...)
	}
	return links, target
}
