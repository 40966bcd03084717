package calendar

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/emersion/go-ical"
)

// addUID lists the events that share a UID. Only the newest revision of each counts.
func (f *feed) addUID(ctx context.Context, components []chunk) {
	var masters, overrides []event
	floating := inLocation(f.local)
	// Masters come first, because an override that names no zone is in its master's.
	for _, wantOverride := range []bool{false, true} {
		for _, c := range components {
			if _, isOverride := c.property(ical.PropRecurrenceID); isOverride != wantOverride || ctx.Err() != nil {
				continue
			}
			title, _ := c.property(ical.PropSummary)
			f.try(title, func() error {
				component, err := c.decode()
				if err != nil {
					return err
				}
				e, err := f.parse(component, floating)
				if err == nil && e.original != nil {
					overrides = append(overrides, e)
				} else if err == nil {
					masters = append(masters, e)
				}
				return err
			})
		}
		masters = newestMasters(masters)
		if len(masters) > 0 && !masters[0].cancelled {
			floating = masters[0].start.zone
		}
	}
	slices.SortStableFunc(overrides, byRevision)
	if len(masters) == 0 { // An invitation to single dates of somebody's series.
		newSeries(f, event{}, overrides).addOverrides()
	}
	for _, master := range masters {
		if !master.cancelled && ctx.Err() == nil {
			f.try(value(master.Component, ical.PropSummary), newSeries(f, master, overrides).add)
			overrides = nil
		}
	}
}

// newestMasters returns those with the highest SEQUENCE, the newest first. There is usually one, but some
// programs give all events one UID, so those that differ in start or title are taken for different events.
func newestMasters(masters []event) (newest []event) {
	slices.SortStableFunc(masters, byRevision)
	seen := map[[2]string]bool{}
	for _, e := range slices.Backward(masters) {
		identity := [2]string{value(e.Component, ical.PropDateTimeStart), value(e.Component, ical.PropSummary)}
		if e.sequence == masters[len(masters)-1].sequence && !seen[identity] {
			seen[identity], newest = true, append(newest, e)
		}
	}
	return newest
}

// A series is a master with its exceptions.
type series struct {
	*feed
	master    event
	excluded  map[slot]bool
	overrides map[slot]event
	onward    []event // The overrides that change later dates too, by their original date.
	listed    map[slot]bool
}

// A slot names a date of a series: an instant, or a whole day.
type slot struct {
	unix  int64
	isDay bool
}

// newSeries expects the overrides in order, from the oldest revision to the newest.
func newSeries(f *feed, master event, overrides []event) *series {
	s := &series{feed: f, master: master, excluded: map[slot]bool{}, overrides: map[slot]event{},
		listed: map[slot]bool{}}
	for _, e := range overrides {
		s.overrides[s.slot(*e.original)] = e
	}
	for _, e := range s.overrides {
		if e.onward {
			s.onward = append(s.onward, e)
		}
	}
	slices.SortFunc(s.onward, func(a, b event) int { return a.original.instant().Compare(b.original.instant()) })
	return s
}

// slot returns the slot of a date. In an all-day series that is its day, even where a program has written it as
// midnight in some zone.
func (s *series) slot(t stamp) slot {
	if !t.isDate && !s.master.start.isDate {
		return slot{unix: t.instant().Unix()}
	}
	if next := t.wall.Truncate(day).Add(day); inLocation(s.local)(next).Equal(t.instant()) {
		return dayOf(next)
	}
	return dayOf(t.wall)
}

func dayOf(wall time.Time) slot { return slot{wall.Truncate(day).Unix(), true} }

// add lists the dates that overlap the range. After a fault, the dates found before it remain.
func (s *series) add() error {
	m := s.master
	err := s.eachDate(m.Props[ical.PropExceptionDates], m.start, m.length, func(t stamp, _ length) {
		s.excluded[s.slot(t)] = true
	})
	s.addOverrides()
	if err != nil || m.text == "" && s.onward == nil {
		return err
	}
	// A date outside the range may last into it, or be moved into it.
	from, to := s.from.Add(-m.length.days-m.length.exact), s.to
	for _, e := range s.onward {
		if !e.cancelled {
			shift := e.start.instant().Sub(e.original.instant())
			from = slices.MinFunc([]time.Time{from, s.from.Add(-shift - e.length.days - e.length.exact)},
				time.Time.Compare)
			to = slices.MaxFunc([]time.Time{to, s.to.Add(-shift)}, time.Time.Compare)
		}
	}
	return s.eachOriginal(from, to, s.addDate)
}

// eachOriginal visits the master's dates before any exception: at least those that start between from and to.
func (s *series) eachOriginal(from, to time.Time, visit func(stamp, length)) error {
	m := s.master
	rules := m.rules()
	// Deleting a series from its first date on leaves a rule that ends before its start.
	if rules == nil || slices.ContainsFunc(rules, func(rule string) bool { return !endsBefore(rule, m.start) }) {
		visit(m.start, m.length)
	}
	err := s.eachDate(m.Props[ical.PropRecurrenceDates], m.start, m.length, visit)
	for _, rule := range rules {
		walls, ruleErr := s.expander.expand(rule, m.start, from, to)
		for _, wall := range walls {
			visit(stamp{wall, m.start.zone, m.start.isDate}, m.length)
		}
		err = cmp.Or(err, ruleErr)
	}
	return err
}

func (s *series) addDate(t stamp, l length) {
	at := s.slot(t)
	for _, name := range []slot{at, dayOf(t.wall)} {
		if _, overridden := s.overrides[name]; overridden || s.excluded[name] {
			return
		}
	}
	if s.listed[at] {
		return
	}
	s.listed[at] = true
	i := sort.Search(len(s.onward), func(i int) bool { return s.onward[i].original.instant().After(t.instant()) })
	if i == 0 {
		s.list(s.master, t, t, l)
	} else if e := s.onward[i-1]; !e.cancelled {
		// The distance from the changed date is measured in wall-clock time, so summer time does not alter it.
		distance := t.wall.Sub(wallIn(t.zone, *e.original))
		if t.isDate {
			distance = t.wall.Sub(time.Unix(s.slot(*e.original).unix, 0))
		}
		moved := e.start
		if !t.isDate && !moved.isDate {
			moved = stamp{wall: wallIn(t.zone, e.start), zone: t.zone}
		}
		moved.wall = moved.wall.Add(distance)
		s.list(e, t, moved, e.length)
	}
}

func (s *series) addOverrides() {
	var current []event
	for at, e := range s.overrides {
		if e.text != "" && s.overlaps(e.start, e.length) && !s.obsolete(at, e) {
			current = append(current, e)
		}
	}
	slices.SortFunc(current, func(a, b event) int { return a.original.instant().Compare(b.original.instant()) })
	for _, e := range current {
		s.list(e, *e.original, e.start, e.length)
	}
}

// obsolete reports whether the master has since dropped the date that an override stands for.
func (s *series) obsolete(at slot, e event) bool {
	if s.excluded[at] || s.excluded[dayOf(e.original.wall)] {
		return e.sequence <= s.master.sequence
	}
	// An override that holds a copy of an older master's rule is left over from that master.
	if e.sequence >= s.master.sequence || e.rules() == nil {
		return false
	}
	found, original := false, e.original.instant()
	err := s.eachOriginal(original, original, func(t stamp, _ length) {
		found = found || s.slot(t) == at || dayOf(t.wall) == at
	})
	return err == nil && !found
}

func (r request) overlaps(t stamp, l length) bool {
	start := t.instant()
	return start.Before(r.to) && (l.after(t).After(r.from) || start.Equal(r.from))
}

func (s *series) list(e event, original, t stamp, l length) {
	switch {
	case e.text == "" || !s.overlaps(t, l):
	case len(s.found) == maxOccurrences:
		s.full = true
	default:
		o := occurrence{start: t.instant(), end: l.after(t), allDay: t.isDate, calendar: s.Name, event: e,
			original: original, series: s, object: s.object}
		if s.object != nil {
			o.calendar = s.object.in.label
		}
		s.found = append(s.found, o)
	}
}
