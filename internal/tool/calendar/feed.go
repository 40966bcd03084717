package calendar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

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
	local     *time.Location
	namesOnly bool
	// title is what an ICS feed calls itself.
	title string

	// collections are the calendars of an account, and object is the one being read.
	collections []collection
	object      *object

	defined  map[string]chunk // VTIMEZONE components, by id.
	zones    map[string]zone
	expander expander

	found    []occurrence
	full     bool // More were found than are kept.
	garbled  bool
	problems []string // The first few.
	bad      int
}

// An occurrence is one date of a series, or a single event.
type occurrence struct {
	start, end time.Time
	allDay     bool
	calendar   string
	// event is the master or override that describes it, and original is its date by the series' rule.
	event    event
	original stamp
	series   *series
	// object is nil in a feed or file.
	object *object
}

func (o occurrence) repeats() bool {
	return o.event.original != nil || o.event.rules() != nil || o.event.Props.Get(ical.PropRecurrenceDates) != nil
}

// id identifies the occurrence. It changes when the event does, so an edit based on an outdated listing fails.
func (o occurrence) id() string {
	sum := sha256.New()
	fmt.Fprintln(sum, o.object.url, o.original.instant().Unix(), o.start.Unix(), o.end.Unix(), o.event.rules())
	for _, name := range []string{ical.PropSummary, ical.PropLocation, ical.PropDescription, ical.PropStatus} {
		fmt.Fprintf(sum, "%q", value(o.event.Component, name))
	}
	return fmt.Sprintf("%d.%s.%x", o.series.number, o.start.UTC().Format(dateValue), sum.Sum(nil)[:5])
}

func (f *feed) read(ctx context.Context, client *http.Client) (err error) {
	switch {
	case f.IsGraph():
		err = f.readAccount(ctx, f.outlook(f.local))
	case f.CalDAV != "":
		err = f.readCalDAV(ctx)
	default:
		err = f.readICS(ctx, client)
	}
	if f.garbled {
		f.note("some letters are lost, because its encoding is not UTF-8; export it as UTF-8")
	}
	if f.full {
		f.note("the range holds too many events, so some are missing; ask for a shorter one")
	}
	return err
}

func (f *feed) readICS(ctx context.Context, client *http.Client) error {
	data, err := f.load(ctx, client)
	if err != nil {
		return err
	}
	if !strings.Contains(strings.ToUpper(clip.Head(data, 1024)), "BEGIN:VCALENDAR") {
		return errors.New("it is not an ICS calendar; use the address or file that ends in .ics, " +
			"not the calendar's web page")
	}
	if !strings.Contains(strings.ToUpper(clip.Tail(data, 1024)), "END:VCALENDAR") {
		f.note("it is cut short, so events may be missing")
	}
	f.title = titleOf(data)
	return f.addEvents(ctx, data)
}

func (f *feed) readCalDAV(ctx context.Context) error {
	server, err := f.connect()
	if err != nil {
		return err
	}
	defer server.close()
	return f.readAccount(ctx, server)
}

// A lister is the reading side of an account, on CalDAV or on Graph.
type lister interface {
	discover(ctx context.Context) ([]collection, error)
	// query may return some objects along with an error.
	query(ctx context.Context, in collection, from, to time.Time) ([]object, error)
}

func (f *feed) readAccount(ctx context.Context, server lister) (err error) {
	if f.collections, err = server.discover(ctx); err != nil {
		return err
	}
	var failures []error
	for _, in := range f.collections {
		objects, err := server.query(ctx, in, f.from, f.to)
		if err != nil {
			failures = append(failures, err)
			f.note(fmt.Sprintf("%s could not be read: %v", in.label, err))
		}
		for i := range objects {
			if err := f.addObject(ctx, &objects[i]); err != nil {
				return err
			}
		}
	}
	if len(failures) == len(f.collections) && f.found == nil {
		f.problems, f.bad = nil, 0
		return failures[0]
	}
	return nil
}

func (f *feed) addObject(ctx context.Context, o *object) error {
	f.object = o
	return f.addEvents(ctx, o.text)
}

// addEvents lists the events of one VCALENDAR.
func (f *feed) addEvents(ctx context.Context, data string) error {
	f.takeZones(data)
	for _, components := range byUID(data) {
		f.addUID(ctx, components)
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("its events took too long to work out: %w", err)
		}
	}
	return nil
}

// takeZones records a VCALENDAR's time zones. Each CalDAV object repeats them, so a zone whose definition is unchanged
// is not computed again.
func (f *feed) takeZones(data string) {
	if f.defined == nil {
		f.defined, f.zones = map[string]chunk{}, map[string]zone{}
	}
	for c := range chunks(data, ical.CompTimezone) {
		if id, ok := c.property(ical.PropTimezoneID); ok && !slices.Equal(f.defined[id], c) {
			f.defined[id] = c
			delete(f.zones, id)
		}
	}
}

// byUID groups the events in the order of the feed. One that has no UID stands alone.
func byUID(data string) (groups [][]chunk) {
	index := map[string]int{}
	for c := range chunks(data, ical.CompEvent) {
		uid, _ := c.property(ical.PropUID)
		if i, known := index[uid]; known && uid != "" {
			groups[i] = append(groups[i], c)
		} else {
			index[uid], groups = len(groups), append(groups, []chunk{c})
		}
	}
	return groups
}

// try runs work on one event. A failure becomes a note in the listing, and the other events are still listed.
func (f *feed) try(title string, work func() error) {
	if err := guard(work); err != nil {
		f.note(fmt.Sprintf("the event %q may be missing or wrong: %s", cmp.Or(f.line(title, 60), "(no title)"),
			f.line(err.Error(), 150)))
	}
}

// line keeps a feed's text on one line, so that it cannot pass for another event.
func (f *feed) line(text string, limit int) string {
	f.garbled = f.garbled || !utf8.ValidString(text)
	return clip.Line(strings.ToValidUTF8(f.hide(text), "\uFFFD"), limit)
}

func (f *feed) note(problem string) {
	f.bad++
	if f.bad <= maxNotes {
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
