package importer

import (
	"cmp"
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver for OpenClaw's job store

	"github.com/vigil/vigil/internal/config"
)

type openHeartbeat struct {
	Every, Target, To string
	ActiveHours       struct{ Start, End, Timezone string }
}

// addHeartbeat carries the default agent's heartbeat, which is the only one that Vigil has.
func (s *openClaw) addHeartbeat(agents []openAgent) {
	own, base := *cmp.Or(agents[0].Heartbeat, &openHeartbeat{}), *cmp.Or(s.Agents.Defaults.Heartbeat, &openHeartbeat{})
	beat, hours := &s.Config.Heartbeat, cmp.Or(own.ActiveHours, base.ActiveHours)
	for _, agent := range agents[1:] {
		if agent.Heartbeat != nil {
			s.leave("the heartbeat of "+agent.ID,
				"there is one HEARTBEAT.md; add its tasks there with (agent: %s)", agent.ID)
		}
	}
	if agents[0].Heartbeat == nil && slices.ContainsFunc(agents, func(a openAgent) bool { return a.Heartbeat != nil }) {
		beat.Enabled = new(false) // once an agent has a heartbeat of its own, only such agents run one
	}
	if every := cmp.Or(own.Every, base.Every); every != "" {
		switch interval, err := parseEvery(every); {
		case err != nil:
			s.leave("the heartbeat's interval", "%v", err)
		case interval <= 0:
			beat.Enabled = new(false)
		default:
			s.try("the heartbeat's interval", func(c *config.Config) { c.Heartbeat.Interval = interval })
		}
	}
	if hours.Start != "" && hours.Start == hours.End {
		beat.Enabled = new(false)
	} else if hours.Start != "" {
		s.try("the heartbeat's hours", func(c *config.Config) {
			c.Heartbeat.ActiveHours = hours.Start + "-" + hours.End
		})
	}
	if !slices.Contains([]string{"", "user", "local", s.Config.Timezone}, hours.Timezone) {
		s.leave("the time zone of the heartbeat's hours",
			"they follow the top-level timezone; set that to %s, or shift them", hours.Timezone)
	}
	var carried bool
	beat.DeliverTo, carried = s.address(cmp.Or(own.Target, base.Target), cmp.Or(own.To, base.To))
	if !carried && on(beat.Enabled) {
		s.leave("the heartbeat's chat", "it reports to the owner, unless you set heartbeat.deliver_to")
	}
}

func parseEvery(text string) (time.Duration, error) {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		hours, err := time.ParseDuration(days + "h")
		return 24 * hours, err
	}
	if isID(text) {
		text += "m"
	}
	return time.ParseDuration(text)
}

// addJobs prefers the database, because an upgrade may leave the old file behind, stale.
func (s *openClaw) addJobs() {
	jobs, scratch := s.readJobs(filepath.Join(s.Source, "cron", "jobs.json")), map[string]string{}
	if name := filepath.Join(s.Source, "state", "openclaw.sqlite"); exists(name) {
		stored, err := s.readJobStore(name, scratch)
		switch {
		case errors.Is(err, errNoJobTable):
		case err != nil:
			s.leave("the jobs in "+name, "%v; stop OpenClaw and import again", err)
			return
		default:
			if len(jobs) > 0 {
				s.leave("cron/jobs.json", "OpenClaw had replaced it with its database")
			}
			jobs = stored
		}
	}
	for _, job := range jobs {
		if job.Payload.Kind != "heartbeat" {
			s.addJob(job, false)
		} else if text := scratch[job.ID]; text != "" { // where later releases keep HEARTBEAT.md
			s.Files[cmp.Or(s.folders[agentID(job.AgentID)], mainWorkspace)+"/HEARTBEAT.md"] = File{Text: []byte(text)}
		}
	}
}

var errNoJobTable = errors.New("the database is older than its table of jobs")

// readJobStore works on a copy, because even a reader makes files beside a database in WAL mode.
func (s *openClaw) readJobStore(name string, scratch map[string]string) (jobs []sourceJob, err error) {
	dir, err := os.MkdirTemp("", "vigil-import-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	private := filepath.Join(dir, "jobs.sqlite")
	for _, suffix := range []string{"", "-wal"} {
		if err := copyFile(name+suffix, private+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	db, err := sql.Open("sqlite", private)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var tables []string
	err = eachRow(db, `SELECT name, type FROM sqlite_schema`, func(name, _ string) error {
		tables = append(tables, name)
		return nil
	})
	if err != nil || !slices.Contains(tables, "cron_jobs") {
		return nil, cmp.Or(err, errNoJobTable)
	}
	err = eachRow(db, `SELECT job_id, job_json FROM cron_jobs ORDER BY rowid`, func(id, text string) error {
		value, err := parseJSON("job "+id, []byte(text))
		job := sourceJob{ID: id}
		if err == nil {
			_, err = decode(value, &job)
		}
		if err != nil {
			s.leave("job "+cmp.Or(job.Name, id), "%v", err)
		} else {
			jobs = append(jobs, job)
		}
		return nil
	})
	if err != nil || !slices.Contains(tables, "cron_job_scratch") {
		return jobs, err
	}
	const scratchQuery = `SELECT job_id, content FROM cron_job_scratch WHERE content IS NOT NULL`
	return jobs, eachRow(db, scratchQuery, func(id, text string) error {
		scratch[id] = text
		return nil
	})
}

func eachRow(db *sql.DB, query string, visit func(first, second string) error) error {
	rows, err := db.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var first, second string
		if err := rows.Scan(&first, &second); err != nil {
			return err
		}
		if err := visit(first, second); err != nil {
			return err
		}
	}
	return rows.Err()
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
