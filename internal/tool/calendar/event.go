package calendar

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/emersion/go-ical"
)

// An event is one VEVENT: a single event, the master of a series, or an override of one of its dates.
type event struct {
	*ical.Component
	sequence  int
	cancelled bool
	// text is what is listed. It is empty if the event is cancelled or lacks the words asked for.
	text string

	start  stamp
	length length
	// original is the date that an override replaces, and onward says that it changes all later dates too.
	original *stamp
	onward   bool
}

// parse reads what every kind of event has. An override's times that name no zone get the zone floating.
func (f *feed) parse(c *ical.Component, floating zone) (e event, err error) {
	e = event{Component: c, cancelled: strings.EqualFold(value(c, ical.PropStatus), "CANCELLED")}
	e.sequence, _ = strconv.Atoi(value(c, ical.PropSequence)) // Without one, it is the first revision.
	id := c.Props.Get(ical.PropRecurrenceID)
	if id != nil {
		original, err := f.stamp(id, id.Value, floating)
		if err != nil {
			return e, err
		}
		e.original, e.onward = &original, strings.EqualFold(id.Params.Get(ical.ParamRange), "THISANDFUTURE")
	}
	if e.cancelled {
		return e, nil
	}
	start := cmp.Or(c.Props.Get(ical.PropDateTimeStart), id)
	if start == nil {
		return e, errors.New("it has no start")
	}
	if e.start, err = f.stamp(start, start.Value, floating); err != nil {
		return e, err
	}
	end := cmp.Or(c.Props.Get(ical.PropDateTimeEnd), c.Props.Get(ical.PropDuration), &ical.Prop{})
	e.start = f.besideEnd(e.start, start, end)
	if e.length, err = f.length(e.start, end, end.Value); err != nil {
		return e, err
	}
	if back := e.length.days + e.length.exact; back < 0 { // Its start and end are swapped.
		e.start.wall, e.length = e.start.wall.Add(back), length{-e.length.days, -e.length.exact}
	}
	if f.matches(c) {
		e.text = f.summarize(c)
	}
	return e, nil
}

// besideEnd fills in what a start lacks from the event's end. A start with no zone gets the end's zone, and a bare date
// becomes that day's midnight if the event ends within a day.
func (f *feed) besideEnd(s stamp, start, end *ical.Prop) stamp {
	last, err := f.stamp(end, end.Value, s.zone)
	if s.isDate {
		elapsed := last.wall.Sub(s.wall)
		if err != nil {
			elapsed, _ = end.Duration() // length reports a bad one.
		}
		if rest := elapsed % day; rest <= 0 || rest >= day-time.Minute {
			return s
		}
		s.isDate = false
	}
	if err == nil && !last.isDate && start.Params.Get(ical.PropTimezoneID) == "" &&
		!strings.ContainsAny(start.Value, "Zz") {
		s.zone = last.zone
	}
	return s
}

// rules leaves out the empty RRULE that some programs write on every event.
func (e event) rules() (rules []string) {
	for _, rule := range e.Props[ical.PropRecurrenceRule] {
		if strings.Trim(rule.Value, "; \t") != "" {
			rules = append(rules, rule.Value)
		}
	}
	return rules
}

// byRevision orders events from the oldest revision to the newest.
func byRevision(a, b event) int {
	return cmp.Or(cmp.Compare(a.sequence, b.sequence),
		cmp.Compare(value(a.Component, ical.PropDateTimeStamp), value(b.Component, ical.PropDateTimeStamp)))
}

func (f *feed) matches(c *ical.Component) bool {
	if len(f.words) == 0 {
		return true
	}
	text := value(c, ical.PropSummary) + " " + value(c, ical.PropLocation) + " " + value(c, ical.PropDescription) +
		" " + f.people(c) + " " + links(c)
	f.garbled, text = f.garbled || !utf8.ValidString(text), strings.ToLower(text)
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(text, word) })
}

// value is a property's text. go-ical's own Text stops at a comma that the writer did not escape.
func value(c *ical.Component, name string) string {
	if prop := c.Props.Get(name); prop != nil {
		return unescape(prop.Value)
	}
	return ""
}

var escapes = strings.NewReplacer(`\n`, "\n", `\N`, "\n", `\,`, ",", `\;`, ";", `\\`, `\`)

func unescape(text string) string { return strings.TrimSpace(escapes.Replace(text)) }
