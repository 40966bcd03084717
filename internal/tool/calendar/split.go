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

var usedProperties = []string{
	"UID", "SEQUENCE", "DTSTAMP", "SUMMARY", "LOCATION", "DESCRIPTION", "STATUS", "DTSTART", "DTEND", "DURATION",
	"RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "TZID", "TZOFFSETFROM", "TZOFFSETTO",
}

// chunks yields each component of the given kind. One that is never closed ends where the next begins.
func chunks(data, kind string) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		var c chunk
		inAlarm := false
		for line := range unfold(data) {
			name := strings.ToUpper(line[:max(strings.IndexAny(line, ";:"), 0)])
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

// decode may panic, as go-ical does on some malformed parameters.
func (c chunk) decode() (*ical.Component, error) {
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
func hasLongParameters(line string) bool {
	quoted := false
	for i := 0; i < len(line) && (quoted || line[i] != ':'); i++ {
		quoted = quoted != (line[i] == '"')
		if i > maxParameterBytes {
			return true
		}
	}
	return false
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
