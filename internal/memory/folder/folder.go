// Package folder says where a workspace keeps its memory, and which files there are notes.
package folder

import (
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/sandbox"
)

// The paths in a workspace of the folder, and of the facts that every run is told.
const (
	Name  = "memory"
	Facts = Name + "/MEMORY.md"
)

const maxDepth = 8

// IsNote reports whether a clean path in a workspace is that of a note. Facts is one.
func IsNote(name string) bool {
	return strings.HasPrefix(name, Name+"/") && strings.EqualFold(path.Ext(name), ".md")
}

// Notes yields the notes by their paths, in reverse order of name. It skips what is hidden or cannot be listed.
func Notes(files *sandbox.Files) iter.Seq2[string, fs.DirEntry] {
	return func(yield func(string, fs.DirEntry) bool) { walk(files, Name, 0, yield) }
}

func walk(files *sandbox.Files, dir string, depth int, yield func(string, fs.DirEntry) bool) (more bool) {
	entries, _ := files.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		switch name := path.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && depth < maxDepth:
			if !walk(files, name, depth+1, yield) {
				return false
			}
		case IsNote(name) && !yield(name, entry):
			return false
		}
	}
	return true
}
