package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
)

const taskPrefix = "heartbeat:"

// agenda is the file under one config: the orders that can run, and why the others cannot.
type agenda struct {
	// version is set by freshAgenda.
	version version
	batches []file.Batch
	// orders has a task once for each of its schedules. They have their stored state only after bind.
	orders   []*Order
	byOrigin map[string]*Order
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
	a := &agenda{problems: slices.Clone(f.Problems), reading: f}
	ids := firstIDs(f.Batches)
	for _, b := range f.Batches {
		shared := Order{Options: b.Options, reading: f}
		if err := shared.configure(cfg); err != nil {
			a.problems = append(a.problems, file.Problem{Line: b.Orders[0].Line, Text: err.Error()})
			continue
		}
		if shared.On != "" {
			shared.timing.Schedule = when.Schedule{}
		}
		a.batches = append(a.batches, b)
		for _, source := range b.Orders {
			o := shared
			o.ID, o.Text, o.source = ids[source.Line], source.Text, source
			o.Origin = taskPrefix + o.ID
			a.orders = append(a.orders, &o)
		}
	}
	slices.SortStableFunc(a.problems, func(x, y file.Problem) int { return x.Line - y.Line })
	return a
}

// listed returns the tasks in the order in which lists number them.
func (a *agenda) listed() []*Order { return slices.Concat(groupBy(a.orders, (*Order).group)...) }

// awaitsReading reports whether a task has to wait for the model that is reading the file.
func (a *agenda) awaitsReading(o *Order) bool {
	return a.interpreting && o.reading.Unread([]file.Order{o.source})
}

// configure fills in what the config decides, and says why a task cannot run under it.
func (o *Order) configure(cfg *config.Config) (err error) {
	if cfg == nil {
		schedule := cmp.Or(o.Schedule, when.Every(30*time.Minute))
		o.timing = when.Timing{Schedule: schedule, Location: time.Local, Windows: []when.Window{o.Between}}
		return nil
	}
	active, _ := when.ParseWindow(cfg.Heartbeat.ActiveHours) // Checked when the config was loaded.
	o.timing = when.Timing{
		Schedule: cmp.Or(o.Schedule, when.Every(cfg.Heartbeat.Interval)),
		Location: cfg.Location(),
		Windows:  slices.DeleteFunc([]when.Window{o.Between, active}, when.Window.IsZero),
	}
	if o.timing.First(time.Now()).IsZero() && (!o.Schedule.IsOnce() || o.timing.First(time.Unix(0, 0)).IsZero()) {
		const problem = "%q never falls within its hours and heartbeat.active_hours; change the time or the hours"
		return fmt.Errorf(problem, o.timing.Schedule)
	}
	if err := cmp.Or(checkChannel(cfg, o.To), checkHook(cfg, access.Identity{Owner: true}, o.On)); err != nil {
		return err
	}
	if o.Model, err = modelName(cfg, o.Model); err != nil {
		return err
	}
	main := cfg.DefaultAgent()
	as := access.Identity{Agent: main, Rights: store.Rights{Grant: cfg.Grant(main)}}
	if o.Agent != "" {
		o.Agent = agentID(cfg, o.Agent)
		if as, err = as.Delegate(cfg, o.Agent); err != nil {
			return err
		}
	}
	return checkWatch(cfg, as, o.Watch)
}

// agendaOf reads a version of the file with the stored interpretation, and binds its tasks to their rows.
func (s *Scheduler) agendaOf(db *store.Reader, doc *interpret.Document) (*agenda, error) {
	cfg := s.Setup().Config
	in, err := loadInterpretation(db)
	if err != nil {
		return nil, err
	}
	plan, wanted := in.planFor(cfg, doc)
	a := newAgenda(cfg, doc.Read(plan))
	a.interpreting = wanted && in.isAwaited()
	rows, err := db.Orders()
	a.bind(rows, s.now(), s.Secrets.Mask)
	return a, err
}

// freshAgenda reads the file as it is now. It does not wait for an edit to settle, as the asker has finished typing.
func (s *Scheduler) freshAgenda(db *store.Reader) (*agenda, error) {
	current := readTrusted(s.Setup())
	a, err := s.agendaOf(db, current.parse())
	if err != nil {
		return nil, err
	}
	a.version = current
	return a, nil
}

// adopt puts an agenda in force.
func (s *Scheduler) adopt(tx *store.Tx, a *agenda, now time.Time) error {
	tx.After(func() { s.agenda.Store(a) })
	return errors.Join(s.record(tx, a, now), s.tellAboutFile(tx, a))
}

// recordFile stores the tasks as the file has them now, ahead of the daemon's next reading.
func (s *Scheduler) recordFile(tx *store.Tx) (*agenda, error) {
	a, err := s.freshAgenda(tx.Reader)
	if err != nil {
		return nil, err
	}
	return a, s.recordFresh(tx, a)
}

// recordFresh is recordFile for a freshAgenda of the same write.
func (s *Scheduler) recordFresh(tx *store.Tx, a *agenda) error {
	s.vouchFor(a.version) // At once, so that a reading which shares this commit knows that it is stale.
	return s.record(tx, a, s.now())
}

// record brings the stored orders in line with an agenda, the config and the clock.
func (s *Scheduler) record(tx *store.Tx, a *agenda, now time.Time) error {
	rows, err := tx.Orders()
	if err != nil {
		return err
	}
	a.bind(rows, now, s.Secrets.Mask)
	stored, orders := map[string]store.Order{}, slices.Clone(a.orders)
	for _, row := range rows {
		stored[row.Origin] = row
		switch {
		case !row.InFile():
			job := jobOf(row, s.zone())
			job.replan(now, false)
			orders = append(orders, job)
		case a.byOrigin[row.Origin] != nil:
		case !row.Gone || row.Wake.After(now.Add(keptGone)):
			err = errors.Join(err, retire(tx, row, now))
		}
	}
	for _, o := range orders {
		was := stored[o.Origin]
		if was.Origin == "" && len(o.SharedAs) > 0 { // It is not the first heir of a batch.
			err = errors.Join(err, tx.CopyOrigin(o.SharedAs[0], o.Origin))
		}
		if was.Spec.ID != "" && was.Spec.Source != o.Spec.Source {
			err = errors.Join(err, forgetSource(tx, o.Origin))
		}
		if o.Held && o.Wake.After(now) { // Its pause may have changed.
			o.Wake = now
		}
		err = errors.Join(err, o.awaitEvents(tx.Reader, now))
		if !reflect.DeepEqual(was, o.Order) {
			err = errors.Join(err, s.save(tx, o))
		}
	}
	return err
}

// save stores an order that is new or has been edited.
func (s *Scheduler) save(tx *store.Tx, o *Order) error {
	tx.After(s.nudge)
	return errors.Join(tx.SaveOrder(o.Order), tx.SetOriginLabel(o.Origin, s.label(o)))
}
