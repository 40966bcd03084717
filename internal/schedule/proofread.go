package schedule

import (
	"path/filepath"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/tool/files"
)

// FileCheck finds the problems of HEARTBEAT.md, as far as a run may read it.
func FileCheck(run *run.Handle) files.Check {
	cfg := run.Setup.Config
	path := filepath.Join(cfg.DefaultAgent().Workspace, FileName)
	return files.Check{Path: path, Problems: func() (found []files.Problem) {
		source, err := run.Files.Open(path)
		if err != nil {
			return nil
		}
		defer source.Close()
		a, mask := newAgenda(cfg, read(source).parse().Read(interpret.Plan{})), maskerOf(cfg)
		for _, problem := range a.problems {
			text := FileName + ": " + mask(describeProblem(problem))
			found = append(found, files.Problem{Path: path, Key: mask(problem.Text), Text: text})
		}
		for _, warning := range a.reading.Warnings { // These have no path, as an interpretation may yet settle them.
			text := FileName + ": " + warning.Describe(mask)
			found = append(found, files.Problem{Key: mask(warning.Source), Text: text})
		}
		return found
	}}
}
