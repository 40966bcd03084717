package calendar

import (
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-ical"
)

// How a calendar writes a date and a time.
const (
	dateValue = "20060102"
	timeValue = "20060102T150405"
)

// A stamp is a time as a calendar writes it: a wall-clock reading, stored as if it were UTC, and its time zone.
type stamp struct {
	wall   time.Time
	zone   zone
	isDate bool
}

func (s stamp) instant() time.Time { return s.zone(s.wall) }

// wallIn converts s to the wall-clock time in zone z.
func wallIn(z zone, s stamp) time.Time {
	instant := s.instant()
	wall := instant
	for range 2 { // The second round corrects a first guess that lay across a change of offset.
		wall = wall.Add(instant.Sub(z(wall)))
	}
	return wall
}

// stamp parses one of a property's values. A time that names no zone gets the zone floating.
func (f *feed) stamp(prop *ical.Prop, text string, floating zone) (s stamp, err error) {
	text, isUTC := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(text)), "Z")
	layout := timeValue
	switch id := prop.Params.Get(ical.PropTimezoneID); {
	case !strings.Contains(text, "T"):
		layout, s.isDate, s.zone = dateValue, true, inLocation(f.local)
	case isUTC:
		s.zone = inLocation(time.UTC)
	case id == "":
		s.zone = floating
	default:
		if s.zone, err = f.zone(id); err != nil {
			return s, err
		}
	}
	if s.wall, err = time.Parse(layout, text); err != nil {
		return s, fmt.Errorf("%s %q is not a date or a time", prop.Name, text)
	}
	return s, nil
}

// A length is an event's duration: whole calendar days, which vary with summer time, or exact elapsed time.
type length struct{ days, exact time.Duration }

func (l length) after(s stamp) time.Time { return s.zone(s.wall.Add(l.days)).Add(l.exact) }

// length parses an end or a duration. With neither, an all-day event lasts one day and a timed event no time. A timed
// event's length is negative if it ends before it starts.
func (f *feed) length(start stamp, prop *ical.Prop, text string) (l length, err error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if strings.Contains(text, "P") {
		l.exact, err = (&ical.Prop{Name: ical.PropDuration, Value: text}).Duration()
		if !strings.Contains(text, "T") {
			l = length{days: l.exact}
		}
	} else if text != "" {
		end, err := f.stamp(prop, text, start.zone)
		if err != nil {
			return l, err
		}
		if end.isDate {
			end.zone = start.zone
		}
		l.exact = end.instant().Sub(start.instant())
		if start.isDate {
			l.exact = end.wall.Sub(start.wall)
		}
	}
	if start.isDate {
		return length{days: max(l.days+l.exact, day)}, err
	}
	return l, err
}

// eachDate reads lists of dates, times and periods.
func (f *feed) eachDate(props []ical.Prop, first stamp, usual length, visit func(stamp, length)) error {
	for _, prop := range props {
		for text := range strings.FieldsFuncSeq(prop.Value, func(r rune) bool { return r == ',' }) {
			text, end, isPeriod := strings.Cut(text, "/")
			s, err := f.stamp(&prop, text, first.zone)
			l := usual
			if err == nil && isPeriod {
				l, err = f.length(s, &prop, end)
				l = length{max(l.days, 0), max(l.exact, 0)}
			}
			if err != nil {
				return err
			}
			visit(s, l)
		}
	}
	return nil
}
