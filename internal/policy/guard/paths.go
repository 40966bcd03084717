package guard

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/disk"
)

// guardedPaths returns where a workspace's instruction files lie: each of them, the links on the way to them,
// and what the links among them lead to. Only inside the workspace does it look for further links.
func guardedPaths(workspace string) (guarded []string) {
	dir := disk.RealPath(workspace)
	var todo []string
	for _, name := range instructions {
		todo = append(todo, filepath.Join(dir, name))
	}
	seen := map[string]bool{}
	for len(todo) > 0 {
		links, target := disk.Follow(todo[0])
		todo = todo[1:]
		// A link that leads to the workspace, or that the workspace is reached by, must not close all of it.
		links = slices.DeleteFunc(links, func(link string) bool { return disk.InsideFold(workspace, link) })
		guarded = append(guarded, links...)
		if seen[target] || disk.InsideFold(dir, target) {
			continue
		}
		seen[target] = true
		guarded = append(guarded, target)
		if !disk.InsideFold(target, dir) {
			continue
		}
		// Errors are ignored, because a file that cannot be read cannot instruct a run either.
		_ = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSymlink {
				todo = append(todo, path)
			}
			return nil
		})
	}
	return guarded
}
