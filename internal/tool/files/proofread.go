// This file tells a model, in the result of its call, when a write has left a file that Vigil cannot use.

package files

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxProblemsShown = 10
	maxProblemBytes  = 400
)

// Check finds the problems of one file or folder.
type Check struct {
	// Path is absolute. Problems must read it under the run's own grant.
	Path     string
	Problems func() []Problem
}

// Problem is something that keeps a file from working.
type Problem struct {
	// Path is that of the file, or of the folder whose files belong together. It is absolute,
	// or empty for a warning, which the model is told only once.
	Path string
	// Key identifies the problem even when lines have moved. Text is what the model reads.
	Key, Text string
}

// Proofread runs a run's checks around each of its calls that writes. The model hears of the problems that
// the call has brought, and of those that remain in the file that it wrote.
func Proofread(checks ...func(*run.Handle) Check) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		run.Use(agent.Middleware{Tool: func(next agent.ToolFunc) agent.ToolFunc {
			return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
				if !call.Traits.Writes {
					return next(ctx, call)
				}
				// Without a path, as for a command, any file may change.
				touches := func(path string) bool {
					return call.Traits.Path != "" && path != "" && leadsInto(run.Handle, call.Traits.Path, path)
				}
				var due []Check
				for _, check := range checks {
					if c := check(run.Handle); call.Traits.Path == "" || touches(c.Path) {
						due = append(due, c)
					}
				}
				known := map[string]int{}
				for _, p := range problems(due) {
					known[p.Key]++
				}
				result, err := next(ctx, call)
				if err != nil {
					return result, err
				}
				var found []string
				for _, p := range problems(due) {
					known[p.Key]--
					if known[p.Key] < 0 || touches(p.Path) {
						found = append(found, "\n- "+clip.Line(p.Text, maxProblemBytes))
					}
				}
				if len(found) > 0 {
					shown := strings.Join(found[:min(len(found), maxProblemsShown)], "")
					result.Text += "\n\n[Problems after this change. Fix them, or tell the user:" + shown + "]"
				}
				return result, nil
			}
		}})
		return nil
	}
}

func problems(checks []Check) (all []Problem) {
	for _, c := range checks {
		all = append(all, c.Problems()...)
	}
	return all
}

// leadsInto reports whether a call's path is a file or lies in a folder, by whatever links either is reached.
func leadsInto(run *run.Handle, written, path string) bool {
	target, err := run.Files.Resolve(written)
	if err != nil {
		return false
	}
	if !filepath.IsAbs(written) {
		written = filepath.Join(run.As.Grant.Workspace, written)
	}
	resolved, err := run.Files.Resolve(path)
	return err == nil && (disk.InsideFold(target, resolved) || disk.InsideFold(filepath.Clean(written), path))
}
