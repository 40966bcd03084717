package doctor

import (
	"context"
	"errors"
	"io/fs"
	"maps"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/skills"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/daemon"
	"github.com/vigil/vigil/pkg/heartbeat"
	"github.com/vigil/vigil/pkg/sandbox"
)

const (
	tasksFile = "HEARTBEAT.md"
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
	file, tasks := heartbeat.Parse(data), 0
	for _, problem := range file.Problems {
		findings = append(findings, Problem.of(tasksFile, "line %d: %s", problem.Line, problem.Text))
	}
	for _, batch := range file.Batches {
		if err := checkBatch(cfg, batch); err != nil {
			findings = append(findings, Problem.of(tasksFile, "line %d: %v", batch.Tasks[0].Line, err))
		} else {
			tasks += len(batch.Tasks)
		}
	}
	return append(findings, OK.of(tasksFile, "tasks that will run: %d", tasks))
}

// checkBatch finds the options that ask for something which the config does not give.
func checkBatch(cfg *config.Config, batch heartbeat.Batch) error {
	agent := cfg.DefaultAgent()
	if _, known := maps.Collect(cfg.Channels.All())[batch.To.Channel]; !known && batch.To.Channel != "" && batch.To != chat.Terminal {
		return errors.New("there is no " + batch.To.Channel + " bot to send to; add one with `vigil init`")
	}
	if batch.Watch.Mail && len(cfg.Tools.Mail) == 0 {
		return errors.New("there is no mailbox to watch; add one to tools.mail in config.json")
	}
	if batch.Agent == "" {
		return nil
	}
	_, err := access.Standing{Agent: agent, Rights: store.Rights{Grant: cfg.Grant(agent)}}.Delegate(cfg, batch.Agent)
	return err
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
	return skills.Load(filesOf(cfg, agent))
}

// confined is a grant's files as an fs.FS.
type confined struct{ *sandbox.Files }

func (c confined) Open(name string) (fs.File, error) { return c.Files.Open(name) }

func filesOf(cfg *config.Config, agent config.Agent) confined {
	return confined{daemon.NewSandbox(cfg.Home).Files(cfg.Grant(agent))}
}
