package schedule

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

const labelLength = 60

// Order is a stored order, with its words and options as they are in force.
type Order struct {
	store.Order
	when.Options
	ID, Text string
	// timing has no schedule for a job that runs once, or for an order that waits for events.
	timing when.Timing
	// source is where a task stands in reading, which is the file. Both are zero for a job.
	source  file.Order
	reading *interpret.Reading
}

// withoutOptions is as much of an order as its row says without being read.
func withoutOptions(row store.Order) *Order {
	return &Order{Order: row, ID: row.PublicID(), Text: row.Spec.Text}
}

// jobOf reads a job's stored options.
func jobOf(row store.Order, zone *time.Location) *Order {
	o, spec := withoutOptions(row), row.Spec
	o.Options = when.Options{
		Remind: spec.Remind, To: spec.To, Select: spec.Select, On: spec.On, Once: spec.Once, Model: spec.Model,
	}
	// These are stored in the spelling that parses, or empty for the zero value that comes with an error.
	o.Schedule, _ = when.ParseSchedule(spec.Repeat)
	o.Between, _ = when.ParseWindow(spec.Between)
	o.Watch, _ = when.ParseWatch(spec.Watch)
	o.Until, _ = when.ParseDate(spec.Until, time.Time{})
	o.timing = when.Timing{Schedule: o.Schedule, Location: zone}
	if !o.Between.IsZero() {
		o.timing.Windows = []when.Window{o.Between}
	}
	return o
}

// orderOf joins a row with its options. It returns nil for a task that the agenda lacks.
func (s *Scheduler) orderOf(a *agenda, row store.Order) *Order {
	if !row.InFile() {
		return jobOf(row, s.zone())
	}
	if a == nil || a.byOrigin[row.Origin] == nil {
		return nil
	}
	o := *a.byOrigin[row.Origin]
	o.Order = row
	return &o
}

// oneOff reports whether the order runs at one instant only.
func (o *Order) oneOff() bool {
	return o.timing.Schedule.IsZero() && o.On == "" || o.timing.Schedule.IsOnce()
}

// frequent reports an interval of less than a day.
func (o *Order) frequent() bool {
	every := o.timing.Schedule.Interval()
	return every > 0 && every < day
}

func (o *Order) isAsleep() bool { return !o.Asleep.Until.IsZero() }

// hasOwnTrigger reports whether its author has written what starts it. The row alone tells.
func (o *Order) hasOwnTrigger() bool { return o.Spec.Source+o.Spec.Watch+o.Spec.On != "" }

// keyWithoutPause spells the options, but for the one that does not change what the order is.
func (o *Order) keyWithoutPause() string {
	options := o.Options
	options.Pause = when.Pause{}
	return options.Key()
}

// group is the same for orders that may run together. A job has rights of its own, and so runs alone.
func (o *Order) group() string {
	if !o.InFile() || o.Once || o.oneOff() {
		return o.Origin
	}
	return o.Key()
}

// identity works out the rights under today's config.
func (o *Order) identity(cfg *config.Config, db *store.Reader) (access.Identity, error) {
	if !o.InFile() {
		return access.Restore(cfg, db, o.Spec.Rights, o.To)
	}
	as, err := access.Heartbeat(cfg, db, o.To)
	if err != nil || o.Agent == "" {
		return as, err
	}
	as, err = as.Delegate(cfg, o.Agent)
	as.Grant.MaxDepth = max(0, as.Grant.MaxDepth-1) // It is a child, though the root of its tree.
	return as, err
}

// titleOf names one order, or several that run together.
func titleOf(orders ...*Order) string {
	first, _, _ := strings.Cut(cmp.Or(orders[0].Spec.Name, orders[0].Text), "\n")
	if len(orders) == 1 {
		return first
	}
	return fmt.Sprintf("%d tasks: %s", len(orders), first)
}

// label masks before it cuts, as half a secret would not be recognised.
func (s *Scheduler) label(orders ...*Order) string {
	return clip.Line(s.Secrets.Mask(titleOf(orders...)), labelLength)
}

// groupBy gathers the items that have the same key, in the order in which the keys first appear.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}
