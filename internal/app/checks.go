package app

import (
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/tool/files"
)

// fileChecks are the files that Vigil itself reads, and that a run's edit can therefore break.
func (p *parts) fileChecks(run *run.Active) []files.Check {
	cfg, workspace := run.Setup.Config, run.As.Grant.Workspace
	tasks := filepath.Join(cfg.DefaultAgent().Workspace, schedule.FileName)
	return []files.Check{
		{Path: tasks, Problems: func() (found []files.Problem) {
			file, err := run.Files.Open(tasks)
			if err != nil {
				return nil
			}
			defer file.Close()
			add := func(path string, texts []string) {
				for _, text := range texts {
					_, cause, _ := strings.Cut(text, ": ") // Without its line's number.
					found = append(found, files.Problem{Path: path, Key: cause, Text: schedule.FileName + ": " + text})
				}
			}
			overview := schedule.Check(cfg, file)
			add(tasks, overview.Problems)
			add("", overview.Warnings) // An interpretation may yet settle these.
			return found
		}},
		{Path: filepath.Join(workspace, "skills"), Problems: func() (found []files.Problem) {
			_, problems := p.skillsOf(run)
			for _, problem := range problems {
				folder := problem.Path
				if strings.EqualFold(filepath.Base(folder), "SKILL.md") {
					folder = filepath.Dir(folder)
				}
				found = append(found, files.Problem{Path: filepath.Join(workspace, folder), Key: problem.String(), Text: problem.String()})
			}
			return found
		}},
	}
}
