package guard

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/disk"
)

func guardedIn(workspaces []string) (guarded []string) {
	for _, dir := range workspaces {
		guarded = append(guarded, guardedPaths(dir)...)
	}
	return guarded
}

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
		// A link that leads to the workspace, or that the workspace is reached by, must not close all of it.
		todo, guarded = todo[1:], append(guarded, slices.DeleteFunc(links, func(link string) bool { return disk.InsideFold(workspace, link) })...)
		if seen[target] || disk.InsideFold(dir, target) {
			continue
		}
		if seen[target], guarded = true, append(guarded, target); !disk.InsideFold(target, dir) {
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
