package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-ical"
)

// A stamp is a time as a calendar writes it: what a clock shows, kept as UTC, and whose clock that is.
type stamp struct {
	wall   time.Time
	zone   zone
	isDate bool
}

func (s stamp) instant() time.Time { return s.zone(s.wall) }

// stamp reads one of a property's values. A time that names no zone is in floating.
func (f *feed) stamp(prop *ical.Prop, text string, floating zone) (s stamp, err error) {
	text, isUTC := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(text)), "Z")
	layout := "20060102T150405"
	switch id := prop.Params.Get(ical.PropTimezoneID); {
	case !strings.Contains(text, "T"):
		layout, s.isDate, s.zone = "20060102", true, inLocation(f.local)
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

// A length is whole days on the clock, or else elapsed time.
type length struct{ days, exact time.Duration }

func (l length) after(s stamp) time.Time { return s.zone(s.wall.Add(l.days)).Add(l.exact) }

// length reads an end or a duration. With neither, a date lasts its day and a time has no length.
func (f *feed) length(start stamp, prop *ical.Prop, text string) (l length, err error) {
	if text = strings.ToUpper(strings.TrimSpace(text)); strings.Contains(text, "P") {
		l.exact, err = (&ical.Prop{Name: ical.PropDuration, Value: text}).Duration()
		if !strings.Contains(text, "T") {
			l = length{days: l.exact}
		}
	} else if text != "" {
		end, err := f.stamp(prop, text, start.zone)
		if err != nil {
			return l, err
		}
		if l.exact = end.instant().Sub(start.instant()); start.isDate {
			l.exact = end.wall.Sub(start.wall)
		}
	}
	if start.isDate {
		return length{days: max(l.days+l.exact, day)}, err
	}
	return length{max(l.days, 0), max(l.exact, 0)}, err
}

// addDates adds those of an event's dates that overlap the range. After a fault, the dates found before it remain.
func (f *feed) addDates(event *ical.Component, o occurrence) error {
	prop := cmp.Or(event.Props.Get(ical.PropDateTimeStart), event.Props.Get(ical.PropRecurrenceID))
	if prop == nil {
		return errors.New("it has no start")
	}
	first, err := f.stamp(prop, prop.Value, inLocation(f.local))
	if err != nil {
		return err
	}
	end := cmp.Or(event.Props.Get(ical.PropDateTimeEnd), event.Props.Get(ical.PropDuration), &ical.Prop{})
	usual, err := f.length(first, end, end.Value)
	if err != nil {
		return err
	}
	skip, skipDays := map[int64]bool{}, map[int64]bool{}
	err = f.eachDate(event.Props[ical.PropExceptionDates], first, usual, func(s stamp, _ length) {
		if s.isDate || first.isDate {
			skipDays[s.wall.Truncate(day).Unix()] = true
		} else {
			skip[s.instant().Unix()] = true
		}
	})
	if err != nil {
		return err
	}
	var full error
	add := func(s stamp, l length) {
		o.start, o.end, o.allDay = s.instant(), l.after(s), s.isDate
		overlaps := o.start.Before(f.to) && (o.end.After(f.from) || o.start.Equal(f.from))
		if !overlaps || skip[o.start.Unix()] || skipDays[s.wall.Truncate(day).Unix()] {
			return
		}
		if len(f.found) == maxOccurrences {
			full = errors.New("the range holds too many events; ask for a shorter one")
			return
		}
		skip[o.start.Unix()], f.found = true, append(f.found, o)
	}
	add(first, usual)
	if o.isOverride {
		return full
	}
	err = f.eachDate(event.Props[ical.PropRecurrenceDates], first, usual, add)
	for _, rule := range event.Props[ical.PropRecurrenceRule] {
		walls, ruleErr := f.expander.expand(rule.Value, first, f.from.Add(-usual.days).Add(-usual.exact), f.to)
		for _, wall := range walls {
			add(stamp{wall, first.zone, first.isDate}, usual)
		}
		err = cmp.Or(err, ruleErr)
	}
	return cmp.Or(err, full)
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
			}
			if err != nil {
				return err
			}
			visit(s, l)
		}
	}
	return nil
}
