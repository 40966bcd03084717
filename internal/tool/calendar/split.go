package calendar

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/routine"
)

const (
	maxComponentBytes = 1 << 20
	maxParameterBytes = 1 << 10
)

// A chunk is the unfolded lines of one component. go-ical gives up on a whole file at its
// first fault, so each component is decoded alone, and with only the properties that are used.
type chunk []string

// callProperties hold the address of an event's online meeting.
var callProperties = []string{"CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL"}

var extraProperties = slices.Concat([]string{"ORGANIZER", "ATTENDEE", "URL", "ATTACH"}, callProperties)

var usedProperties = append([]string{
	"UID", "SEQUENCE", "DTSTAMP", "SUMMARY", "LOCATION", "DESCRIPTION", "STATUS", "DTSTART", "DTEND", "DURATION",
	"RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "TZID", "TZOFFSETFROM", "TZOFFSETTO",
}, extraProperties...)

// chunks yields each component of the given kind. One that is never closed ends where the next begins.
func chunks(data, kind string) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		var c chunk
		inAlarm := false
		for line := range unfold(data) {
			name := propertyName(line)
			if name == "ATTACH" { // It may hold a whole file.
				line = line[:min(len(line), maxParameterBytes+linksBytes)]
			}
			if name != "BEGIN" && name != "END" {
				if c != nil && !inAlarm && slices.Contains(usedProperties, name) {
					c = append(c, line)
				}
				continue
			}
			line = strings.ToUpper(strings.TrimSpace(line))
			switch component := line[len(name)+1:]; {
			case component == kind:
				if c != nil && name == "END" {
					c = append(c, line)
				}
				if c != nil && !yield(c) {
					return
				}
				c, inAlarm = nil, false
				if name == "BEGIN" {
					c = chunk{line}
				}
			case c != nil && (component == "STANDARD" || component == "DAYLIGHT"):
				c = append(c, line)
			case component == "VALARM":
				inAlarm = name == "BEGIN"
			}
		}
		if c != nil {
			yield(c)
		}
	}
}

func unfold(data string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var parts []string
		for line := range strings.FieldsFuncSeq(data, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if line[0] == ' ' || line[0] == '\t' {
				parts = append(parts, line[1:])
				continue
			}
			if !yield(strings.Join(parts, "")) {
				return
			}
			parts = append(parts[:0], line)
		}
		yield(strings.Join(parts, ""))
	}
}

// joinBrokenParameters mends a line that ends before its value begins. iCloud writes the lines of an address into
// a parameter as they are.
func joinBrokenParameters(lines []string) (joined []string) {
	for _, line := range lines {
		last := len(joined) - 1
		if last >= 0 && !hasLongParameters(joined[last]) && valueStart(joined[last]) == len(joined[last]) {
			joined[last] += " " + line
		} else {
			joined = append(joined, line)
		}
	}
	return joined
}

// decode does without the guests and the links if they are malformed, since the event matters more.
func (c chunk) decode() (component *ical.Component, err error) {
	if guard(func() error { component, err = c.decodeWhole(); return err }) == nil {
		return component, nil
	}
	return slices.DeleteFunc(slices.Clone(c), func(line string) bool {
		return slices.Contains(extraProperties, propertyName(line))
	}).decodeWhole()
}

func propertyName(line string) string {
	return strings.ToUpper(line[:max(strings.IndexAny(line, ";:"), 0)])
}

// decodeWhole may panic, as go-ical does on some malformed parameters.
func (c chunk) decodeWhole() (*ical.Component, error) {
	text := "BEGIN:VCALENDAR\n" + strings.Join(c, "\n") + "\nEND:VCALENDAR\n"
	if len(text) > maxComponentBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxComponentBytes>>20)
	}
	if slices.ContainsFunc(c, hasLongParameters) {
		return nil, errors.New("a property's parameters are too long")
	}
	calendar, err := ical.NewDecoder(strings.NewReader(text)).Decode()
	if err != nil {
		return nil, err
	}
	return calendar.Children[0], nil
}

// hasLongParameters guards go-ical, which reads a parameter in quadratic time.
func hasLongParameters(line string) bool { return valueStart(line) > maxParameterBytes }

// valueStart is the position of the colon that ends a line's parameters, or the line's length if there is none.
func valueStart(line string) int {
	quoted := false
	for i := range len(line) {
		quoted = quoted != (line[i] == '"')
		if !quoted && line[i] == ':' {
			return i
		}
	}
	return len(line)
}

// property finds a text in a component that may not decode.
func (c chunk) property(name string) (text string, found bool) {
	for _, line := range c {
		if end := strings.IndexAny(line, ";:"); end > 0 && strings.EqualFold(line[:end], name) {
			_, text, _ = strings.Cut(line, ":")
			return unescape(text), true
		}
	}
	return "", false
}

// guard turns a library's panic on bad input into an error.
func guard(work func() error) error {
	err := routine.Catch(work)
	if _, panicked := errors.AsType[*routine.PanicError](err); panicked {
		return errors.New("it is malformed")
	}
	return err
}
