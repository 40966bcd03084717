package schedule

import (
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/tool/files"
)

// FileCheck finds the problems of HEARTBEAT.md, as far as a run may read it.
func FileCheck(run *run.Handle) files.Check {
	cfg := run.Setup.Config
	path := filepath.Join(cfg.DefaultAgent().Workspace, FileName)
	return files.Check{Path: path, Problems: func() (found []files.Problem) {
		file, err := run.Files.Open(path)
		if err != nil {
			return nil
		}
		defer file.Close()
		add := func(path string, texts []string) {
			for _, text := range texts {
				_, cause, _ := strings.Cut(text, ": ") // Without its line's number.
				found = append(found, files.Problem{Path: path, Key: cause, Text: FileName + ": " + text})
			}
		}
		overview := Check(cfg, file)
		add(path, overview.Problems)
		add("", overview.Warnings) // An interpretation may yet settle these.
		return found
	}}
}
