package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is how many symbolic links one path may pass through, as in Linux.
const maxLinks = 40

// guardedPaths returns where a workspace's instruction files lie: each of them, the links on the way to them,
// and what the links among them lead to. Only inside the workspace does it look for further links.
func guardedPaths(workspace string) (guarded []string) {
	dir := followed(workspace)
	var todo []string
	for _, name := range instructions {
		todo = append(todo, filepath.Join(dir, name))
	}
	seen := map[string]bool{}
	for len(todo) > 0 {
		links, target := trail(todo[0])
		// A link that leads to the workspace, or that the workspace is reached by, must not close all of it.
		todo, guarded = todo[1:], append(guarded, slices.DeleteFunc(links, func(link string) bool { return within(workspace, link) })...)
		if seen[target] || within(dir, target) {
			continue
		}
		if seen[target], guarded = true, append(guarded, target); !within(target, dir) {
			continue
		}
		_ = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error { // What cannot be read instructs nobody.
			if err == nil && entry.Type() == fs.ModeSymlink {
				todo = append(todo, path)
			}
			return nil
		})
	}
	return guarded
}

// trail follows an absolute path, which need not exist, and returns the links that it passes and where it ends.
func trail(path string) (links []string, target string) {
	target, todo := "/", strings.Split(path, "/")
	for len(todo) > 0 {
		next := filepath.Join(target, todo[0])
		link, err := os.Readlink(next)
		if todo = todo[1:]; err != nil || len(links) == maxLinks {
			target = next
			continue
		}
		if links = append(links, next); filepath.IsAbs(link) {
			target = "/"
		}
		todo = append(strings.Split(link, "/"), todo...)
	}
	return links, target
}

// followed is where an absolute path ends.
func followed(path string) string {
	_, target := trail(path)
	return target
}
