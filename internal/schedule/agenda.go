package schedule

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const labelLength = 60

// work is a batch: the orders that run together. An order made in a chat (a job) is a batch of one.
type work struct {
	file.Batch
	origin, label string
	// timing has no schedule for a job that runs once.
	timing when.Timing
	// reading is the file that a batch comes from, and job is set for a job.
	reading *interpret.Reading
	job     *store.JobSpec
	// ids names each task, by its line.
	ids map[int]string
}

// once reports work that runs at one instant only.
func (w work) once() bool {
	return w.timing.Schedule.IsZero() && w.On == "" || w.timing.Schedule.IsOnce()
}

// since settles a schedule such as "every other tuesday" by when its plan was first seen.
func (w work) since(p *store.Plan, now time.Time) work {
	if w.job == nil {
		p.Since = cmp.Or(p.Since, now)
		w.timing.Schedule = w.timing.Schedule.From(p.Since, cmp.Or(w.timing.Location, time.Local))
	}
	return w
}

// frequent reports an interval of less than a day.
func (w work) frequent() bool {
	every := w.timing.Schedule.Interval()
	return every > 0 && every < day
}

// basis spells all that the next run's time depends on. When it changes, that time is worked out again.
func (w work) basis() string {
	if w.timing.Schedule.Interval() > 0 && len(w.timing.Windows) == 0 {
		return w.timing.Schedule.String()
	}
	return fmt.Sprint(w.timing.Schedule, w.timing.Windows, w.timing.Location)
}

// identity works out the rights under today's config.
func (w work) identity(cfg *config.Config, db *store.Reader) (access.Identity, error) {
	if w.job != nil {
		return access.Restore(cfg, db, w.job.Rights, w.job.To)
	}
	as, err := access.Heartbeat(cfg, db, w.To)
	if err != nil || w.Agent == "" {
		return as, err
	}
	as, err = as.Delegate(cfg, w.Agent)
	as.Grant.MaxDepth = max(0, as.Grant.MaxDepth-1) // It is a child, though the root of its tree.
	return as, err
}

// agenda is the file under one config: the batches that can run, and why the others cannot.
type agenda struct {
	batches  []work
	problems []file.Problem
	reading  *interpret.Reading
	// interpreting is set while a model reads the file. Tasks that it has not seen before wait for it.
	interpreting bool
	// changes is what the owner has yet to hear of a new interpretation.
	changes []string
	// rereadAt is when to ask the model, if that could not be done at once.
	rereadAt time.Time
}

// newAgenda takes a nil config for the defaults, and then checks nothing against it.
func newAgenda(cfg *config.Config, f *interpret.Reading) *agenda {
	a := &agenda{problems: f.Problems, reading: f}
	ids := taskIDs(f.Batches)
	for _, batch := range separated(f.Batches) {
		w := work{Batch: batch, origin: originOf(batch.Key), label: labelOf(batch.Tasks), reading: f, ids: ids}
		w.timing = when.Timing{
			Schedule: cmp.Or(batch.Schedule, when.Every(30*time.Minute)),
			Windows:  []when.Window{batch.Between},
		}
		if err := w.configure(cfg); err != nil {
			a.problems = append(a.problems, file.Problem{Line: batch.Tasks[0].Line, Text: err.Error()})
			continue
		}
		if w.On != "" {
			w.timing.Schedule = when.Schedule{}
		}
		a.batches = append(a.batches, w)
	}
	slices.SortStableFunc(a.problems, func(x, y file.Problem) int { return x.Line - y.Line })
	return a
}

// originOf hashes a batch's key, which can hold a watched URL, and a URL a secret.
func originOf(key string) string { return "heartbeat:" + digest(key) }

// separated puts each order that ends after one run in a batch of its own, so that its end does not end the others.
func separated(batches []file.Batch) (all []file.Batch) {
	for _, b := range batches {
		if !b.Once && !b.Schedule.IsOnce() {
			all = append(all, b)
			continue
		}
		for _, task := range b.Tasks {
			all = append(all, file.Batch{Key: b.Key + "\n" + task.Text, Options: b.Options, Tasks: []file.Task{task}})
		}
	}
	return all
}

func (a *agenda) find(origin string) (work, bool) {
	if i := slices.IndexFunc(a.batches, func(w work) bool { return w.origin == origin }); i >= 0 {
		return a.batches[i], true
	}
	return work{}, false
}

// configure fills in what the config decides, and says why a batch cannot run under it.
func (w *work) configure(cfg *config.Config) (err error) {
	if cfg == nil {
		return nil
	}
	active, _ := when.ParseWindow(cfg.Heartbeat.ActiveHours) // Checked when the config was loaded.
	w.timing = when.Timing{
		Schedule: cmp.Or(w.Schedule, when.Every(cfg.Heartbeat.Interval)),
		Location: cfg.Location(),
		Windows:  slices.DeleteFunc([]when.Window{w.Between, active}, when.Window.IsZero),
	}
	if w.timing.First(time.Now()).IsZero() && (!w.Schedule.IsOnce() || w.timing.First(time.Unix(0, 0)).IsZero()) {
		const problem = "%q never falls within its hours and heartbeat.active_hours; change the time or the hours"
		return fmt.Errorf(problem, w.timing.Schedule)
	}
	if err := checkChannel(cfg, w.To); err != nil {
		return err
	}
	if err := checkHook(cfg, access.Identity{Owner: true}, w.On); err != nil {
		return err
	}
	main := cfg.DefaultAgent()
	as := access.Identity{Agent: main, Rights: store.Rights{Grant: cfg.Grant(main)}}
	if w.Agent != "" {
		w.Agent = agentID(cfg, w.Agent)
		if as, err = as.Delegate(cfg, w.Agent); err != nil {
			return err
		}
	}
	return checkWatch(cfg, as, w.Watch)
}

// agentID is the config's spelling of an id.
func agentID(cfg *config.Config, written string) string {
	for _, entry := range cfg.Agents.Entries {
		if strings.EqualFold(entry.ID, written) {
			return entry.ID
		}
	}
	return strings.ToLower(written)
}

func checkChannel(cfg *config.Config, to chat.Address) error {
	for name := range cfg.AllChannels() {
		if name == to.Channel {
			return nil
		}
	}
	if to == (chat.Address{}) || to.IsLocal() {
		return nil
	}
	const advice = `add it to "channels" in config.json, or name another chat`
	return fmt.Errorf("%s is on a channel that is not set up; %s", to, advice)
}

func checkWatch(cfg *config.Config, as access.Identity, watch when.Watch) error {
	tool := "exec"
	switch {
	case watch.IsZero():
		return nil
	case watch.URL != "":
		tool = "web_fetch"
	case watch.Mail && len(cfg.Tools.Mail) == 0:
		return errors.New(`"watch: mail" needs an account; add one to tools.mail in config.json`)
	case watch.Mail:
		tool = "mail"
	}
	if !as.Grant.Tools.Has(tool) {
		const advice = "give it the tool, or name another agent"
		return fmt.Errorf("this watch needs the tool %s, which agent %q does not hold; %s", tool, as.Agent.ID, advice)
	}
	return nil
}

func labelOf(tasks []file.Task) string {
	first, _, _ := strings.Cut(tasks[0].Text, "\n")
	if len(tasks) == 1 {
		return first
	}
	return fmt.Sprintf("%d tasks: %s", len(tasks), first)
}

// label masks before it cuts, as half a secret would not be recognised.
func (s *Scheduler) label(w work) string {
	return clip.Line(s.Secrets.Mask(w.label), labelLength)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
