package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/pkg/agent"
)

// keepLines refuses to replace a memory file with content that drops a line: the model may never have seen that line.
func keepLines(files *sandbox.Files) func(agent.ToolFunc) agent.ToolFunc {
	return func(next agent.ToolFunc) agent.ToolFunc {
		return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
			if t := call.Traits; t.Replaces && isMemory(files, t.Path) {
				if err := checkKept(files, t.Path, t.Content); err != nil {
					return agent.Result{}, err
				}
			}
			return next(ctx, call)
		}
	}
}

// isMemory reports whether a path leads to MEMORY.md or a daily note.
func isMemory(files *sandbox.Files, path string) bool {
	target, err := files.Resolve(path)
	if err != nil {
		return false
	}
	name := factsFile
	if _, err := time.Parse(noteLayout, filepath.Base(target)); err == nil {
		name = folder.Name + "/" + filepath.Base(target)
	}
	own, err := files.Resolve(name)
	return err == nil && strings.EqualFold(own, target)
}

func checkKept(files *sandbox.Files, path, content string) error {
	old, err := files.ReadFile(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	kept := map[string]bool{"": true}
	for line := range strings.Lines(content) {
		kept[gist(line)] = true
	}
	for line := range strings.Lines(string(old)) {
		if !kept[gist(line)] {
			return fmt.Errorf("nothing was written, as that would drop lines from %s, which the user edits too; "+
				"use remember or edit_file", path)
		}
	}
	return err
}
