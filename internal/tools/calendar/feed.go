package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	maxOccurrences = 20_000
	maxNotes       = 3
)

// A feed answers one request from one calendar.
type feed struct {
	source
	request
	local *time.Location

	defined  map[string]chunk // VTIMEZONE components, by id.
	zones    map[string]zone
	expander expander
	replaced map[instance]bool

	found    []occurrence
	problems []string // The first few.
	bad      int
}

// An instance is one date of a series, or with no start the whole series.
type instance struct {
	uid   string
	start int64
}

type occurrence struct {
	start, end     time.Time
	allDay         bool
	text, calendar string
	uid            string
	isOverride     bool
}

func (f *feed) read(ctx context.Context, data string) error {
	if !strings.Contains(strings.ToUpper(clip.Head(data, 1024)), "BEGIN:VCALENDAR") {
		return errors.New("it is not an ICS calendar; use the address or file that ends in .ics, not the calendar's web page")
	}
	f.defined, f.zones, f.replaced = map[string]chunk{}, map[string]zone{}, map[instance]bool{}
	for c := range chunks(data, ical.CompTimezone) {
		for _, line := range c {
			if name, id, _ := strings.Cut(line, ":"); strings.EqualFold(name, "TZID") {
				f.defined[unescape(id)] = c
			}
		}
	}
	for c := range chunks(data, ical.CompEvent) {
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("its events took too long to work out: %w", err)
		}
		if err := guard(func() error { return f.addEvent(c) }); err != nil {
			f.note(fmt.Sprintf("the event %q may be missing or wrong: %s", f.line(c.title(), 60), f.line(err.Error(), 150)))
		}
	}
	if !strings.Contains(strings.ToUpper(clip.Tail(data, 1024)), "END:VCALENDAR") {
		f.note("it is cut short, so events may be missing")
	}
	f.found = slices.DeleteFunc(f.found, func(o occurrence) bool {
		return !o.isOverride && f.replaced[instance{o.uid, o.start.Unix()}] || f.replaced[instance{uid: o.uid}]
	})
	return nil
}

func (f *feed) addEvent(c chunk) error {
	event, err := c.decode()
	if err != nil {
		return err
	}
	o := occurrence{uid: value(event, ical.PropUID), calendar: f.Name}
	cancelled := strings.EqualFold(value(event, ical.PropStatus), "CANCELLED")
	var unsupported error
	if id := event.Props.Get(ical.PropRecurrenceID); id != nil {
		original, err := f.stamp(id, id.Value, inLocation(f.local))
		if err != nil {
			return err
		}
		o.isOverride, f.replaced[instance{o.uid, original.instant().Unix()}] = true, true
		if id.Params.Get(ical.ParamRange) != "" && original.instant().Before(f.to) {
			unsupported = errors.New("a change to all later dates was applied to its first date only")
		}
	} else if cancelled && o.uid != "" {
		f.replaced[instance{uid: o.uid}] = true
	}
	if cancelled || !f.matches(event) {
		return unsupported
	}
	o.text = f.summarize(event)
	return cmp.Or(f.addDates(event, o), unsupported)
}

func (f *feed) matches(event *ical.Component) bool {
	if len(f.words) == 0 {
		return true
	}
	text := strings.ToLower(value(event, ical.PropSummary) + " " + value(event, ical.PropLocation) + " " + value(event, ical.PropDescription))
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(text, word) })
}

func (f *feed) summarize(event *ical.Component) string {
	text := cmp.Or(f.line(value(event, ical.PropSummary), 200), "(no title)")
	if strings.EqualFold(value(event, ical.PropStatus), "TENTATIVE") {
		text += " (tentative)"
	}
	if place := f.line(value(event, ical.PropLocation), 200); place != "" {
		text += " | at " + place
	}
	if details := f.line(value(event, ical.PropDescription), 300); details != "" {
		text += " | " + details
	}
	return text
}

// line keeps a feed's text on one line, so that it cannot pass for another event.
func (f *feed) line(text string, limit int) string {
	return clip.Line(strings.ToValidUTF8(f.hide(text), "\uFFFD"), limit)
}

func (f *feed) note(problem string) {
	if f.bad++; f.bad <= maxNotes {
		f.problems = append(f.problems, problem)
	}
}

func (f *feed) notes() (text string) {
	for _, problem := range f.problems {
		text += fmt.Sprintf("\nIn calendar %s, %s.", f.Name, problem)
	}
	if f.bad > maxNotes {
		text += fmt.Sprintf("\nCalendar %s has %d more such problems.", f.Name, f.bad-maxNotes)
	}
	return text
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
