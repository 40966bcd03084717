package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	productID     = "-//Vigil//Vigil//EN"
	maxLineBytes  = 74
	appleLocation = "X-APPLE-STRUCTURED-LOCATION"
	// zoneYears is how far a definition of a zone reaches. Programs that know the zone's name go by that.
	zoneYears = 30
)

// A notation is how an event writes its times: as dates, in UTC, in a named zone or in none.
type notation struct {
	zone        zone
	tzid        string
	isDate, utc bool
}

func notationOf(e event) notation {
	start := cmp.Or(e.Props.Get(ical.PropDateTimeStart), e.Props.Get(ical.PropRecurrenceID))
	if e.start.isDate {
		return notation{zone: e.start.zone, isDate: true}
	}
	if strings.HasSuffix(strings.ToUpper(strings.TrimSpace(start.Value)), "Z") {
		return notation{zone: e.start.zone, utc: true}
	}
	return notation{zone: e.start.zone, tzid: start.Params.Get(ical.PropTimezoneID)}
}

// plainNotation needs no definition of a zone.
func plainNotation(allDay bool, local *time.Location) notation {
	if allDay {
		return notation{zone: inLocation(local), isDate: true}
	}
	return notation{zone: inLocation(time.UTC), utc: true}
}

func (n notation) wall(t time.Time) time.Time {
	wall := wallIn(n.zone, stamp{wall: t.UTC(), zone: inLocation(time.UTC)})
	if n.isDate {
		return wall.Round(day) // Summer time may begin at midnight.
	}
	return wall
}

func (n notation) prop(name string, wall time.Time) *ical.Prop {
	prop := ical.NewProp(name)
	prop.Value = wall.Format(timeValue)
	switch {
	case n.isDate:
		prop.Value = wall.Format(dateValue)
		prop.Params.Set(ical.ParamValue, string(ical.ValueDate))
	case n.utc:
		prop.Value += "Z"
	case n.tzid != "":
		prop.Params.Set(ical.PropTimezoneID, n.tzid)
	}
	return prop
}

// setTimes makes an event begin at a wall time and last as long as s.
func (n notation) setTimes(c *ical.Component, wall time.Time, s span) {
	end := n.wall(n.zone(wall).Add(s.end.Sub(s.start)))
	c.Props.Set(n.prop(ical.PropDateTimeStart, wall))
	c.Props.Del(ical.PropDuration)
	c.Props.Del(ical.PropDateTimeEnd)
	if s.end.After(s.start) {
		c.Props.Set(n.prop(ical.PropDateTimeEnd, end))
	}
}

func setRaw(c *ical.Component, name, value string) {
	prop := ical.NewProp(name)
	prop.Value = value
	c.Props.Set(prop)
}

// setText removes the property if the text is empty.
func setText(c *ical.Component, name, text string) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.TrimSpace(text))
	if name == ical.PropLocation && text != value(c, name) {
		c.Props.Del(appleLocation) // Apple's apps would go on showing the old place, and leading there.
	}
	c.Props.Del(name)
	if text != "" {
		c.Props.SetText(name, text)
	}
}

// encode folds long lines, which go-ical does not.
func encode(doc *ical.Calendar) (string, error) {
	for name, usual := range map[string]string{ical.PropVersion: "2.0", ical.PropProductID: productID} {
		if doc.Props.Get(name) == nil {
			setRaw(doc.Component, name, usual)
		}
	}
	var long, folded strings.Builder
	if err := ical.NewEncoder(&long).Encode(doc); err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(long.String(), "\r\n"), "\r\n") {
		for len(line) > maxLineBytes {
			head := cmp.Or(clip.Head(line, maxLineBytes), line[:1])
			folded.WriteString(head + "\r\n ")
			line = line[len(head):]
		}
		folded.WriteString(line + "\r\n")
	}
	return folded.String(), nil
}

var errUnnamedZone = errors.New(`a series needs the name of your time zone; set "timezone" in config.json`)

// definition is a VTIMEZONE for the years from a time on, with one period for each kind of change.
func definition(name string, loc *time.Location, from time.Time) *ical.Component {
	c := ical.NewComponent(ical.CompTimezone)
	setRaw(c, ical.PropTimezoneID, name)
	periods := map[string]*ical.Component{}
	at := from.AddDate(0, 0, -2).In(loc)
	_, before := at.Zone()
	for !at.IsZero() && at.Before(from.AddDate(zoneYears, 0, 0)) {
		_, offset := at.Zone()
		left := at.In(time.FixedZone("", before))
		kind := ical.CompTimezoneStandard
		if at.IsDST() {
			kind = ical.CompTimezoneDaylight
		}
		key := fmt.Sprint(kind, before, " ", offset)
		switch period := periods[key]; {
		case period == nil:
			period = ical.NewComponent(kind)
			setRaw(period, ical.PropDateTimeStart, left.Format(timeValue))
			setRaw(period, ical.PropTimezoneOffsetFrom, left.Format("-0700"))
			setRaw(period, ical.PropTimezoneOffsetTo, at.Format("-0700"))
			periods[key], c.Children = period, append(c.Children, period)
		case before != offset:
			period.Props.Add(notation{}.prop(ical.PropRecurrenceDates, left))
		}
		_, next := at.ZoneBounds()
		before = offset
		if !next.IsZero() && !next.After(at) { // ZoneBounds can stand still on a leap year's last day.
			next = at.Add(day)
		}
		at = next
	}
	return c
}
