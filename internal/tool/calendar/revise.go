package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-ical"
)

var (
	errIntricate = errors.New("this series is too intricate for that; move single dates, " +
		"or cancel it and add a new one")
	weekdays = []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}
)

// A span is when an event is. The end of an all-day one is the midnight after it.
type span struct {
	start, end time.Time
	allDay     bool
}

// A revision is a calendar object that is being edited at one of its occurrences. Properties that the edit does not
// touch are kept.
type revision struct {
	*series
	doc *ical.Calendar
	at  occurrence
	now time.Time
}

// revise decodes the whole object. Its zones are worked out as far as until.
func revise(at occurrence, until, now time.Time) (*revision, error) {
	f := &feed{source: at.series.source, local: at.series.local, request: request{to: until}}
	f.takeZones(at.object.text)
	r := &revision{at: at, now: now}
	err := guard(func() (err error) {
		lines := slices.DeleteFunc(slices.Collect(unfold(at.object.text)), func(line string) bool { return line == "" })
		lines = joinBrokenParameters(lines)
		if slices.ContainsFunc(lines, hasLongParameters) {
			return errors.New("a property's parameters are too long")
		}
		if r.doc, err = ical.NewDecoder(strings.NewReader(strings.Join(lines, "\r\n") + "\r\n")).Decode(); err != nil {
			return err
		}
		return r.parseEvents(f)
	})
	if err != nil {
		return nil, fmt.Errorf("that event can only be changed in a calendar program: %s", f.line(err.Error(), 150))
	}
	return r, nil
}

func (r *revision) parseEvents(f *feed) error {
	var master event
	var overrides []event
	floating := inLocation(f.local)
	if m := r.at.series.master; m.Component != nil {
		floating = m.start.zone
	}
	for _, c := range r.doc.Events() {
		e, err := f.parse(c.Component, floating)
		switch {
		case err != nil:
			return err
		case e.onward:
			return errors.New("it changes from one date onward")
		case e.original != nil:
			overrides = append(overrides, e)
		case master.Component != nil:
			return errors.New("it holds several events")
		default:
			master = e
		}
	}
	slices.SortStableFunc(overrides, byRevision)
	r.series = newSeries(f, master, overrides)
	return nil
}

// text is the revised object, or empty if no event is left in it.
func (r *revision) text() (string, error) {
	events := r.doc.Events()
	if len(events) == 0 {
		return "", nil
	}
	for _, e := range events {
		if e.Props.Get(ical.PropDateTimeStamp) == nil {
			e.Props.SetDateTime(ical.PropDateTimeStamp, r.now.UTC())
		}
	}
	return encode(r.doc)
}

// touch marks an event as modified, so that other programs see that it is newer than their copy.
func (r *revision) touch(e event) {
	setRaw(e.Component, ical.PropSequence, strconv.Itoa(max(e.sequence, r.master.sequence)+1))
	e.Props.SetDateTime(ical.PropDateTimeStamp, r.now.UTC())
	e.Props.SetDateTime(ical.PropLastModified, r.now.UTC())
}

// override returns the event that replaces this one occurrence, if there is one.
func (r *revision) override() (e event, found bool) {
	e, found = r.overrides[r.slot(r.at.original)]
	return e, found
}

// originalWall is the wall-clock time, in the master's zone, at which the rule puts the occurrence.
func (r *revision) originalWall() time.Time {
	if r.master.start.isDate {
		return time.Unix(r.slot(r.at.original).unix, 0).UTC()
	}
	return wallIn(r.master.start.zone, r.at.original)
}

func (r *revision) cancelOne() {
	if e, found := r.override(); found {
		r.doc.Children = slices.DeleteFunc(r.doc.Children, func(c *ical.Component) bool { return c == e.Component })
	}
	if r.master.Component != nil {
		r.master.Props.Add(notationOf(r.master).prop(ical.PropExceptionDates, r.originalWall()))
		r.touch(r.master)
	}
}

// changeOne changes a single event, or gives one date of a series an override. A nil `to` keeps the event's time.
// It returns the event that it changed.
func (r *revision) changeOne(to *span, texts map[string]string) *ical.Component {
	e, found := r.override()
	switch {
	case !r.at.repeats():
		e = r.master
	case !found:
		e = r.master
		e.Component = &ical.Component{Name: e.Name, Props: maps.Clone(e.Props), Children: e.Children}
		for _, name := range []string{ical.PropRecurrenceRule, ical.PropRecurrenceDates,
			ical.PropExceptionDates, "EXRULE"} {
			e.Props.Del(name)
		}
		e.Props.Set(notationOf(r.master).prop(ical.PropRecurrenceID, r.originalWall()))
		r.doc.Children = append(r.doc.Children, e.Component)
		to = cmp.Or(to, &span{r.at.start, r.at.end, r.at.allDay})
	}
	if to != nil {
		r.place(e, *to)
	}
	for name, text := range texts {
		setText(e.Component, name, text)
	}
	r.touch(e)
	return e.Component
}

func (r *revision) place(e event, to span) {
	n := notationOf(e)
	if n.isDate != to.allDay {
		n = plainNotation(to.allDay, r.local)
	}
	n.setTimes(e.Component, n.wall(to.start), to)
}

// changeSeries changes all dates of a series. An override keeps its own time or text, unless it is the occurrence being
// edited.
func (r *revision) changeSeries(to *span, texts map[string]string) error {
	if r.master.Component == nil {
		return errors.New("this calendar has only single dates of that series; change them one by one")
	}
	own, _ := r.override()
	if to != nil {
		if err := r.moveSeries(*to, own); err != nil {
			return err
		}
	}
	for _, e := range r.overrides {
		for name, text := range texts {
			if e.Component == own.Component || value(e.Component, name) == value(r.master.Component, name) {
				setText(e.Component, name, text)
			}
		}
		r.touch(e)
	}
	for name, text := range texts {
		setText(r.master.Component, name, text)
	}
	r.touch(r.master)
	return nil
}

// moveSeries shifts a series and its exceptions. It works in the series' wall-clock time, so that every date keeps the
// same time of day across a change to summer time.
func (r *revision) moveSeries(to span, own event) error {
	m, n := r.master, notationOf(r.master)
	if n.isDate != to.allDay {
		return errIntricate
	}
	from := r.originalWall()
	shift := n.wall(to.start).Sub(from)
	shifted := func(t stamp) time.Time {
		if n.isDate {
			return time.Unix(r.slot(t).unix, 0).UTC().Add(shift)
		}
		if t.isDate { // A bare date means the series' occurrence on that day.
			return t.wall.Add(m.start.wall.Sub(m.start.wall.Truncate(day)) + shift)
		}
		return wallIn(n.zone, t).Add(shift)
	}
	for i, rule := range m.Props[ical.PropRecurrenceRule] {
		var err error
		m.Props[ical.PropRecurrenceRule][i].Value, err = shiftRule(rule.Value, n, m.start.wall, from, shift)
		if err != nil {
			return err
		}
	}
	for _, name := range []string{ical.PropExceptionDates, ical.PropRecurrenceDates} {
		old := m.Props[name]
		if slices.ContainsFunc(old, func(p ical.Prop) bool { return strings.Contains(p.Value, "/") }) {
			return errIntricate
		}
		m.Props.Del(name)
		err := r.eachDate(old, m.start, m.length, func(t stamp, _ length) { m.Props.Add(n.prop(name, shifted(t))) })
		if err != nil {
			return err
		}
	}
	for _, e := range r.overrides {
		wall := shifted(*e.original)
		e.Props.Set(n.prop(ical.PropRecurrenceID, wall))
		keptItsTime := e.start.instant().Equal(e.original.instant()) && e.length == m.length
		if e.Component == own.Component || e.cancelled || keptItsTime {
			n.setTimes(e.Component, wall, to)
		}
	}
	n.setTimes(m.Component, m.start.wall.Add(shift), to)
	return nil
}

// shiftRule rewrites a recurrence rule so that all its dates are later by shift. first is the series' first date, and
// one is the date being moved. It returns errIntricate if no rule can express the result.
func shiftRule(rule string, n notation, first, one time.Time, shift time.Duration) (string, error) {
	rule = strings.ToUpper(strings.Trim(rule, "; "))
	if rule == "" || shift == 0 {
		return rule, nil
	}
	days := int(one.Add(shift).Truncate(day).Sub(one.Truncate(day)) / day)
	byMonth := strings.Contains(rule, "FREQ=MONTHLY") || strings.Contains(rule, "FREQ=YEARLY")
	moved := first.Add(shift)
	if days != 0 && byMonth && (moved.Month() != first.Month() || moved.Day() > 28 || first.Day() > 28) {
		return "", errIntricate // Not every month has such a day.
	}
	parts := strings.Split(rule, ";")
	for i, part := range parts {
		name, value, _ := strings.Cut(part, "=")
		switch {
		case name == "UNTIL":
			until, err := shiftUntil(value, n, shift, days)
			if err != nil {
				return "", errIntricate
			}
			parts[i] = name + "=" + until
		case name == "BYHOUR" || name == "BYMINUTE" || name == "BYSECOND":
			return "", errIntricate
		case days == 0 || !strings.HasPrefix(name, "BY"):
		case name == "BYDAY" && !byMonth && value == weekdays[first.Weekday()]:
			parts[i] = name + "=" + weekdays[first.Add(shift).Weekday()]
		case name == "BYMONTHDAY" && byMonth && value == strconv.Itoa(first.Day()):
			parts[i] = name + "=" + strconv.Itoa(first.Add(shift).Day())
		case name != "BYMONTH" || !byMonth:
			return "", errIntricate
		}
	}
	return strings.Join(parts, ";"), nil
}

func shiftUntil(value string, n notation, shift time.Duration, days int) (string, error) {
	if date, err := time.Parse(dateValue, value); err == nil {
		return date.AddDate(0, 0, days).Format(dateValue), nil
	}
	value, isUTC := strings.CutSuffix(value, "Z")
	t, err := time.Parse(timeValue, value)
	if !isUTC {
		return t.Add(shift).Format(timeValue), err
	}
	n.isDate = false
	return n.zone(n.wall(t).Add(shift)).UTC().Format(timeValue) + "Z", err
}
