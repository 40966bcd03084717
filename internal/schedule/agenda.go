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

// batch is the orders that run together. An order made in a chat (a job) is a batch of one.
type batch struct {
	file.Batch
	origin, label string
	// timing has no schedule for a job that runs once.
	timing when.Timing
	// reading is the file that a batch comes from, and job is set for a job.
	reading *interpret.Reading
	job     *store.JobSpec
	// ids names each order, by its line.
	ids map[int]string
}

// once reports whether the batch runs at one instant only.
func (b batch) once() bool {
	return b.timing.Schedule.IsZero() && b.On == "" || b.timing.Schedule.IsOnce()
}

// since settles a schedule such as "every other tuesday" by when its plan was first seen.
func (b batch) since(p *store.Plan, now time.Time) batch {
	if b.job == nil {
		p.Since = cmp.Or(p.Since, now)
		b.timing.Schedule = b.timing.Schedule.From(p.Since, cmp.Or(b.timing.Location, time.Local))
	}
	return b
}

// frequent reports an interval of less than a day.
func (b batch) frequent() bool {
	every := b.timing.Schedule.Interval()
	return every > 0 && every < day
}

// basis spells all that the next run's time depends on. When it changes, that time is worked out again.
func (b batch) basis() string {
	if b.timing.Schedule.Interval() > 0 && len(b.timing.Windows) == 0 {
		return b.timing.Schedule.String()
	}
	return fmt.Sprint(b.timing.Schedule, b.timing.Windows, b.timing.Location)
}

// identity works out the rights under today's config.
func (b batch) identity(cfg *config.Config, db *store.Reader) (access.Identity, error) {
	if b.job != nil {
		return access.Restore(cfg, db, b.job.Rights, b.job.To)
	}
	as, err := access.Heartbeat(cfg, db, b.To)
	if err != nil || b.Agent == "" {
		return as, err
	}
	as, err = as.Delegate(cfg, b.Agent)
	as.Grant.MaxDepth = max(0, as.Grant.MaxDepth-1) // It is a child, though the root of its tree.
	return as, err
}

// agenda is the file under one config: the batches that can run, and why the others cannot.
type agenda struct {
	batches  []batch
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
	ids := orderIDs(f.Batches)
	for _, written := range separated(f.Batches) {
		b := batch{Batch: written, origin: originOf(written.Key), label: labelOf(written.Orders), reading: f, ids: ids}
		b.timing = when.Timing{
			Schedule: cmp.Or(written.Schedule, when.Every(30*time.Minute)),
			Windows:  []when.Window{written.Between},
		}
		if err := b.configure(cfg); err != nil {
			a.problems = append(a.problems, file.Problem{Line: written.Orders[0].Line, Text: err.Error()})
			continue
		}
		if b.On != "" {
			b.timing.Schedule = when.Schedule{}
		}
		a.batches = append(a.batches, b)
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
		for _, order := range b.Orders {
			key := b.Key + "\n" + order.Text
			all = append(all, file.Batch{Key: key, Options: b.Options, Orders: []file.Order{order}})
		}
	}
	return all
}

func (a *agenda) find(origin string) (batch, bool) {
	if i := slices.IndexFunc(a.batches, func(b batch) bool { return b.origin == origin }); i >= 0 {
		return a.batches[i], true
	}
	return batch{}, false
}

// configure fills in what the config decides, and says why a batch cannot run under it.
func (b *batch) configure(cfg *config.Config) (err error) {
	if cfg == nil {
		return nil
	}
	active, _ := when.ParseWindow(cfg.Heartbeat.ActiveHours) // Checked when the config was loaded.
	b.timing = when.Timing{
		Schedule: cmp.Or(b.Schedule, when.Every(cfg.Heartbeat.Interval)),
		Location: cfg.Location(),
		Windows:  slices.DeleteFunc([]when.Window{b.Between, active}, when.Window.IsZero),
	}
	if b.timing.First(time.Now()).IsZero() && (!b.Schedule.IsOnce() || b.timing.First(time.Unix(0, 0)).IsZero()) {
		const problem = "%q never falls within its hours and heartbeat.active_hours; change the time or the hours"
		return fmt.Errorf(problem, b.timing.Schedule)
	}
	if err := checkChannel(cfg, b.To); err != nil {
		return err
	}
	if err := checkHook(cfg, access.Identity{Owner: true}, b.On); err != nil {
		return err
	}
	main := cfg.DefaultAgent()
	as := access.Identity{Agent: main, Rights: store.Rights{Grant: cfg.Grant(main)}}
	if b.Agent != "" {
		b.Agent = agentID(cfg, b.Agent)
		if as, err = as.Delegate(cfg, b.Agent); err != nil {
			return err
		}
	}
	return checkWatch(cfg, as, b.Watch)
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

func labelOf(orders []file.Order) string {
	first, _, _ := strings.Cut(orders[0].Text, "\n")
	if len(orders) == 1 {
		return first
	}
	return fmt.Sprintf("%d tasks: %s", len(orders), first)
}

// label masks before it cuts, as half a secret would not be recognised.
func (s *Scheduler) label(b batch) string {
	return clip.Line(s.Secrets.Mask(b.label), labelLength)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
