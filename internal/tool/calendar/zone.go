package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode"

	"github.com/emersion/go-ical"
)

// A zone converts a wall-clock time to an instant. As RFC 5545 requires, a time that occurs twice means the first, and
// one that is skipped has the offset from before the gap.
type zone func(wall time.Time) time.Time

func inLocation(loc *time.Location) zone {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(loc).Zone()
		return time.Duration(seconds) * time.Second
	}
	return func(wall time.Time) time.Time {
		before, after := offset(wall.Add(-day)), offset(wall.Add(day))
		if offset(wall.Add(-before)) != before && offset(wall.Add(-after)) == after {
			return wall.Add(-after)
		}
		return wall.Add(-before)
	}
}

// zone finds a TZID among the IANA names, then in the feed's own definitions, then among the Windows names.
func (f *feed) zone(id string) (zone, error) {
	z, known := f.zones[id]
	if !known {
		f.zones[id] = nil // A failure is remembered too.
		z = named(id)
		if z == nil && f.defined[id] != nil {
			_ = guard(func() (err error) { z, err = f.define(f.defined[id]); return err }) // On failure, try its name.
		}
		if z == nil {
			z = named(windowsZone(id))
		}
		if z == nil {
			z = misspelt(id)
		}
		f.zones[id] = z
	}
	if z == nil {
		return nil, fmt.Errorf("its time zone %q is unknown", id)
	}
	return z, nil
}

func named(name string) zone {
	if loc, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return inLocation(loc)
	}
	return nil
}

// misspelt reads a name after a vendor's prefix or in lower case, and a bare offset such as "GMT+0530".
// An offset with a place after it is not read, since that place may have summer time.
func misspelt(id string) zone {
	if offset, err := parseOffset(strings.ReplaceAll(strings.TrimLeft(id, "GMTUC"), ":", "")); err == nil {
		return inLocation(time.FixedZone(id, int(offset.Seconds())))
	}
	name := []rune(id)
	for i := range name {
		if i == 0 || name[i-1] == '/' || name[i-1] == '_' {
			name[i] = unicode.ToUpper(name[i])
		}
	}
	for rest := string(name); strings.Contains(rest, "/"); _, rest, _ = strings.Cut(rest, "/") {
		if z := named(rest); z != nil {
			return z
		}
	}
	return nil
}

// A change is a transition between two UTC offsets, which takes effect at a wall-clock time.
type change struct {
	wall     time.Time
	from, to time.Duration
}

// define builds a zone from a VTIMEZONE.
func (f *feed) define(c chunk) (zone, error) {
	definition, err := c.decode()
	if err != nil {
		return nil, err
	}
	var changes []change
	for _, period := range definition.Children {
		from, fromErr := parseOffset(value(period, ical.PropTimezoneOffsetFrom))
		to, toErr := parseOffset(value(period, ical.PropTimezoneOffsetTo))
		onsets, err := f.onsets(period, from)
		err = cmp.Or(fromErr, toErr, err)
		if err != nil {
			return nil, err
		}
		for _, wall := range onsets {
			changes = append(changes, change{wall.Add(max(to-from, 0)), from, to})
		}
		if len(changes) > 4*maxRuleDates {
			return nil, errors.New("too many changes")
		}
	}
	if changes == nil {
		return nil, errors.New("no offsets")
	}
	slices.SortFunc(changes, func(a, b change) int { return a.wall.Compare(b.wall) })
	return func(wall time.Time) time.Time {
		if i := sort.Search(len(changes), func(i int) bool { return changes[i].wall.After(wall) }); i > 0 {
			return wall.Add(-changes[i-1].to)
		}
		return wall.Add(-changes[0].from)
	}, nil
}

// onsets are the wall times at which a STANDARD or DAYLIGHT period begins.
func (f *feed) onsets(period *ical.Component, offset time.Duration) (walls []time.Time, err error) {
	first := stamp{zone: func(wall time.Time) time.Time { return wall.Add(-offset) }}
	dates := append(period.Props[ical.PropDateTimeStart], period.Props[ical.PropRecurrenceDates]...)
	err = f.eachDate(dates, first, length{}, func(s stamp, _ length) { walls = append(walls, s.wall) })
	if rule := value(period, ical.PropRecurrenceRule); rule != "" && err == nil && walls != nil {
		first.wall = walls[0]
		repeats, err := f.expander.expand(rule, first, first.wall, f.to.AddDate(2, 0, 0))
		return append(walls, repeats...), err
	}
	return walls, err
}

func parseOffset(text string) (time.Duration, error) {
	t, err := time.Parse("-070000", (text + "00000")[:min(len(text)+2, 7)])
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second, err
}

// windowsZone is the IANA name for the most used of Outlook's zones, for feeds that do not define them.
func windowsZone(id string) string {
	const names = "Hawaiian=Pacific/Honolulu,Alaskan=America/Anchorage,Pacific=America/Los_Angeles," +
		"US Mountain=America/Phoenix,Mountain=America/Denver,Central=America/Chicago," +
		"Central America=America/Guatemala,Canada Central=America/Regina,Central (Mexico)=America/Mexico_City," +
		"Eastern=America/New_York,US Eastern=America/Indiana/Indianapolis,Atlantic=America/Halifax," +
		"Newfoundland=America/St_Johns,SA Pacific=America/Bogota,SA Western=America/La_Paz," +
		"SA Eastern=America/Cayenne,Pacific SA=America/Santiago,E. South America=America/Sao_Paulo," +
		"Argentina=America/Argentina/Buenos_Aires,GMT=Europe/London,Greenwich=Atlantic/Reykjavik," +
		"W. Europe=Europe/Berlin,Romance=Europe/Paris,Central Europe=Europe/Budapest,Central European=Europe/Warsaw," +
		"E. Europe=Europe/Chisinau,FLE=Europe/Kyiv,GTB=Europe/Bucharest,Turkey=Europe/Istanbul," +
		"Russian=Europe/Moscow,Morocco=Africa/Casablanca,W. Central Africa=Africa/Lagos,Egypt=Africa/Cairo," +
		"South Africa=Africa/Johannesburg,E. Africa=Africa/Nairobi,Israel=Asia/Jerusalem,Arab=Asia/Riyadh," +
		"Arabic=Asia/Baghdad,Arabian=Asia/Dubai,Iran=Asia/Tehran,Pakistan=Asia/Karachi,India=Asia/Kolkata," +
		"Sri Lanka=Asia/Colombo,Nepal=Asia/Kathmandu,Bangladesh=Asia/Dhaka,SE Asia=Asia/Bangkok,China=Asia/Shanghai," +
		"Singapore=Asia/Singapore,Taipei=Asia/Taipei,Tokyo=Asia/Tokyo,Korea=Asia/Seoul,W. Australia=Australia/Perth," +
		"AUS Central=Australia/Darwin,Cen. Australia=Australia/Adelaide,E. Australia=Australia/Brisbane," +
		"AUS Eastern=Australia/Sydney,Tasmania=Australia/Hobart,New Zealand=Pacific/Auckland"
	if before, ok := strings.CutSuffix(id, " Time (US & Canada)"); ok { // As Outlook shows it, after the offset.
		id = before[strings.LastIndexByte(before, ' ')+1:]
	}
	for pair := range strings.SplitSeq(names, ",") {
		windows, iana, _ := strings.Cut(pair, "=")
		if strings.EqualFold(windows, strings.Replace(id, " Standard Time", "", 1)) {
			return iana
		}
	}
	return ""
}
