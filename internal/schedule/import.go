package schedule

import (
	"cmp"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// Imported is a job from another assistant.
type Imported struct {
	Name string `json:"name,omitempty"`
	Text string `json:"text"`
	// When is "every 2h", "cron: 0 9 * * 1" or an RFC 3339 instant.
	When string `json:"when"`
	// Timezone is an IANA name, or empty for the config's.
	Timezone string `json:"timezone,omitempty"`
	// To is zero for wherever the heartbeat reports.
	To chat.Address `json:"to,omitzero"`
	// Remind sends Text as it is, with no model.
	Remind bool `json:"remind,omitempty"`
	// Agent is empty for the default agent.
	Agent string `json:"agent,omitempty"`
}

// ImportReport says what came of an import.
type ImportReport struct {
	Added        int       `json:"added"`
	AlreadyThere int       `json:"already_there"`
	LeftOut      []LeftOut `json:"left_out,omitempty"`
}

// LeftOut is a job that could not be imported.
type LeftOut struct {
	Label  string `json:"label"`
	Reason string `json:"reason"`
}

// Import takes the jobs that it can, and names the others. It is for an owner.
func (s *Scheduler) Import(c Call, jobs []Imported) (report ImportReport) {
	for _, job := range jobs {
		switch isNew, err := s.importJob(c, job); {
		case err != nil:
			label := clip.Line(cmp.Or(job.Name, job.Text), labelLength)
			report.LeftOut = append(report.LeftOut, LeftOut{Label: label, Reason: err.Error()})
		case isNew:
			report.Added++
		default:
			report.AlreadyThere++
		}
	}
	return report
}

func (s *Scheduler) importJob(c Call, job Imported) (added bool, err error) {
	if err := checkChannel(c.Config, job.To); err != nil {
		return false, err
	}
	as, err := importedStanding(c.Config, c.Tx.Reader, job.To)
	if id := agentID(c.Config, job.Agent); err == nil && id != "" && id != as.Agent.ID && !job.Remind {
		as, err = as.Delegate(c.Config, id)
	}
	if err != nil {
		return false, err
	}
	r := Request{Repeat: job.When, Timezone: job.Timezone, Prompt: job.Text}
	if _, err := time.Parse(time.RFC3339, job.When); err == nil {
		r.At, r.Repeat, r.Timezone = job.When, "", ""
	}
	if job.Remind {
		r.Message, r.Prompt = job.Text, ""
	}
	_, added, err = s.addJob(c.Tx, store.OrderSpec{Name: job.Name, To: job.To, Rights: as.Rights}, r)
	return added, err
}

// importedStanding gives a job for an owner's chat the heartbeat's rights.
// Anybody may have made a job for another chat, so that one gets a guest's.
func importedStanding(cfg *config.Config, db *store.Reader, to chat.Address) (access.Identity, error) {
	most, err := access.Heartbeat(cfg, db, to)
	if err != nil || to == (chat.Address{}) {
		return most, err
	}
	people, err := access.Load(cfg, db)
	user, group := chat.Address{Channel: to.Channel, Chat: to.Chat}, false
	if err != nil || people.IsOwner(user) {
		return most, err
	}
	if !people.Admits(user) {
		user, group = chat.Terminal, true
	}
	as, err := access.Of(cfg, db, user, to, group)
	as.Grant = sandbox.Narrow(as.Grant, most.Grant)
	return as, err
}
