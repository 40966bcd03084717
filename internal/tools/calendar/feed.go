package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	local *time.Location

	defined  map[string]chunk // VTIMEZONE components, by id.
	zones    map[string]zone
	expander expander

	found    []occurrence
	full     bool // More were found than are kept.
	garbled  bool
	problems []string // The first few.
	bad      int
}

type occurrence struct {
	start, end     time.Time
	allDay         bool
	text, calendar string
}

func (f *feed) read(ctx context.Context, data string) error {
	if !strings.Contains(strings.ToUpper(clip.Head(data, 1024)), "BEGIN:VCALENDAR") {
		return errors.New("it is not an ICS calendar; use the address or file that ends in .ics, not the calendar's web page")
	}
	f.defined, f.zones = map[string]chunk{}, map[string]zone{}
	for c := range chunks(data, ical.CompTimezone) {
		if id, ok := c.property(ical.PropTimezoneID); ok {
			f.defined[id] = c
		}
	}
	for _, components := range byUID(data) {
		f.addUID(ctx, components)
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("its events took too long to work out: %w", err)
		}
	}
	if f.garbled {
		f.note("some letters are lost, because its encoding is not UTF-8; export it as UTF-8")
	}
	if f.full {
		f.note("the range holds too many events, so some are missing; ask for a shorter one")
	}
	if !strings.Contains(strings.ToUpper(clip.Tail(data, 1024)), "END:VCALENDAR") {
		f.note("it is cut short, so events may be missing")
	}
	return nil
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

// try turns the failure of work on one event into a note.
func (f *feed) try(title string, work func() error) {
	if err := guard(work); err != nil {
		f.note(fmt.Sprintf("the event %q may be missing or wrong: %s", cmp.Or(f.line(title, 60), "(no title)"), f.line(err.Error(), 150)))
	}
}

// line keeps a feed's text on one line, so that it cannot pass for another event.
func (f *feed) line(text string, limit int) string {
	f.garbled = f.garbled || !utf8.ValidString(text)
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
