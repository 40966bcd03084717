package doctor

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/prompt/skills"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule"
)

const (
	tasksFile = schedule.FileName
	// maxTasksFile is above the parser's limit, which has the better message.
	maxTasksFile = 4 << 20
)

func heartbeatFile(_ context.Context, cfg *config.Config) (findings []Finding) {
	agent := cfg.DefaultAgent()
	data, err := filesOf(cfg, agent).ReadFile(tasksFile, maxTasksFile)
	switch {
	case !*cfg.Heartbeat.Enabled:
		return []Finding{Note.of(tasksFile, "does not run, as heartbeat.enabled is false")}
	case errors.Is(err, fs.ErrNotExist):
		return []Finding{OK.of(tasksFile, "there is none in %s", agent.Workspace)}
	case err != nil:
		return []Finding{Problem.of(tasksFile, "%v; make it a small text file that agent %s may read", err, agent.ID)}
	}
	overview, tasks := schedule.Check(cfg, bytes.NewReader(data)), 0
	for _, problem := range overview.Problems {
		findings = append(findings, Problem.of(tasksFile, "%s", problem))
	}
	if n := len(overview.Warnings); n > 0 {
		findings = append(findings, Note.of(tasksFile, "lines that seem to state a time in other words than "+
			"Vigil's: %d; `vigil heartbeat` shows how they are read", n))
	}
	for _, entry := range overview.Entries {
		tasks += len(entry.Tasks)
	}
	return append(findings, OK.of(tasksFile, "tasks that will run: %d", tasks))
}

// skillFiles makes only notes, since a skill may rightly be meant for another machine.
func skillFiles(_ context.Context, cfg *config.Config) (findings []Finding) {
	seen := map[string]bool{}
	for _, agent := range cfg.Agents.Entries {
		if seen[agent.Workspace] {
			continue
		}
		seen[agent.Workspace] = true
		found, problems := Skills(cfg, agent)
		findings = append(findings, OK.of("skills", "%d in %s", len(found), agent.Workspace))
		for _, problem := range problems {
			findings = append(findings, Note.of("skills", "%s", problem))
		}
	}
	return findings
}

// Skills loads those in an agent's workspace, as far as its grant lets it read them.
func Skills(cfg *config.Config, agent config.Agent) ([]skills.Skill, []skills.Problem) {
	return skills.Load(filesOf(cfg, agent), skills.Keys{
		Configured: cfg.Credentials,
		Granted:    cfg.Grant(agent).Credentials,
	})
}

// confined is a grant's files as an fs.FS.
type confined struct{ *sandbox.Files }

func (c confined) Open(name string) (fs.File, error) { return c.Files.Open(name) }

func filesOf(cfg *config.Config, agent config.Agent) confined {
	return confined{access.NewSandbox(cfg).Files(cfg.Grant(agent))}
}
