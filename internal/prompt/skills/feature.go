package skills

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/tool/files"
)

// Feature lists the skills in the prompt of a run that can read them.
func (c *Cache) Feature(_ context.Context, run *run.Builder) error {
	if !run.Listing && !run.Props.Explorer && run.As.Grant.Tools.Has("read_file") {
		found, _ := c.loadFor(run.Handle) // `vigil skills` shows the problems.
		run.Instruct(Prompt(found))
	}
	return nil
}

// FileCheck finds what keeps a skill in the run's workspace from working.
func (c *Cache) FileCheck(run *run.Handle) files.Check {
	workspace := run.As.Grant.Workspace
	return files.Check{Path: filepath.Join(workspace, "skills"), Problems: func() (found []files.Problem) {
		_, problems := c.loadFor(run)
		for _, problem := range problems {
			folder := problem.Path
			if strings.EqualFold(filepath.Base(folder), "SKILL.md") {
				folder = filepath.Dir(folder)
			}
			text := problem.String()
			found = append(found, files.Problem{Path: filepath.Join(workspace, folder), Key: text, Text: text})
		}
		return found
	}}
}

func (c *Cache) loadFor(run *run.Handle) ([]Skill, []Problem) {
	grant := run.As.Grant
	keys := Keys{Configured: run.Setup.Config.Credentials, Granted: grant.Credentials}
	return c.Load(grant, run.Setup.Trusted(grant), keys)
}
