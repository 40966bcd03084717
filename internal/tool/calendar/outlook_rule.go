package calendar

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

var errNoPattern = errors.New("there is no such repeat in Outlook. It has: every so many days; " +
	"weekdays of every so many weeks; " +
	"and one day of a month or year, such as the 5th, the second Tuesday or the last (BYMONTHDAY=-1)")

type outlookRecurrence struct {
	Pattern outlookPattern `json:"pattern"`
	Range   outlookRange   `json:"range"`
}

type outlookPattern struct {
	Type     string   `json:"type"`
	Interval int      `json:"interval"`
	Month    int      `json:"month,omitzero"`
	Day      int      `json:"dayOfMonth,omitzero"`
	Weekdays []string `json:"daysOfWeek,omitzero"`
	FirstDay string   `json:"firstDayOfWeek,omitzero"`
	Index    string   `json:"index,omitzero"`
}

type outlookRange struct {
	Type      string `json:"type"`
	StartDate string `json:"startDate"`
	EndDate   string `json:"endDate,omitzero"`
	Count     int    `json:"numberOfOccurrences,omitzero"`
	Zone      string `json:"recurrenceTimeZone,omitzero"`
}

func weekdayName(d time.Weekday) string { return strings.ToLower(d.String()) }

// weekdayOf converts from rrule-go, whose week begins on Monday.
func weekdayOf(d rrule.Weekday) string { return weekdayName(time.Weekday((d.Day() + 1) % 7)) }

// recurrenceOf translates a rule that newRule has checked. It refuses one for which Outlook would have other dates.
func recurrenceOf(rule string, first stamp) (*outlookRecurrence, error) {
	option, ended, err := parseRule(rule, first)
	if err != nil {
		return nil, err
	}
	pattern, ok := patternOf(option, first.wall)
	if !ok {
		return nil, errNoPattern
	}
	dates := outlookRange{Type: "noEnd", StartDate: first.wall.Format(time.DateOnly)}
	switch {
	case option.Count > 0:
		dates.Type, dates.Count = "numbered", option.Count
	case !option.Until.IsZero():
		// The end is the last day on which the series' time of day is not past the rule's end.
		last := option.Until.Truncate(day).Add(2*day + first.wall.Sub(first.wall.Truncate(day)))
		for ended(last) {
			last = last.Add(-day)
		}
		dates.Type, dates.EndDate = "endDate", last.Format(time.DateOnly)
	}
	return &outlookRecurrence{pattern, dates}, nil
}

func patternOf(o *rrule.ROption, first time.Time) (p outlookPattern, ok bool) {
	p.Interval = max(o.Interval, 1)
	for _, d := range o.Byweekday {
		p.Weekdays = append(p.Weekdays, weekdayOf(d))
	}
	others := len(slices.Concat(o.Byyearday, o.Byweekno, o.Byhour, o.Byminute, o.Bysecond, o.Byeaster))
	ofMonth := len(slices.Concat(o.Bymonth, o.Bymonthday, o.Bysetpos))
	switch {
	case others > 0:
		return p, false
	case o.Freq == rrule.DAILY && p.Weekdays == nil:
		p.Type = "daily"
		return p, ofMonth == 0
	case o.Freq == rrule.WEEKLY || o.Freq == rrule.DAILY && p.Interval == 1:
		p.Type, p.FirstDay = "weekly", weekdayOf(o.Wkst)
		if p.Weekdays == nil {
			p.Weekdays = []string{weekdayName(first.Weekday())}
		}
		return p, ofMonth == 0
	case o.Freq == rrule.MONTHLY && o.Bymonth == nil:
		p.Type = "Monthly"
	case o.Freq == rrule.YEARLY && (len(o.Bymonth) == 1 || ofMonth+len(p.Weekdays) == 0):
		p.Type, p.Month = "Yearly", int(first.Month())
	default:
		return p, false
	}
	if p.Weekdays == nil {
		p.Type, p.Day = "absolute"+p.Type, first.Day()
		if slices.Equal(o.Bymonthday, []int{-1}) && p.Month == 0 {
			p.Day = 31 // In a shorter month Outlook takes the last day, where a rule skips the month.
			return p, o.Bysetpos == nil
		}
		always := p.Day <= 28 || p.Month != 0 && p.Month != int(time.February)
		return p, always && o.Bysetpos == nil && len(o.Bymonthday) <= 1 && !slices.Contains(o.Bymonthday, -1)
	}
	nth := o.Byweekday[0].N()
	if nth == 0 && len(o.Bysetpos) == 1 {
		nth = o.Bysetpos[0]
	}
	p.Type = "relative" + p.Type
	p.Index = map[int]string{1: "first", 2: "second", 3: "third", 4: "fourth", -1: "last"}[nth]
	return p, p.Index != "" && len(p.Weekdays) == 1 && o.Bymonthday == nil
}

// shifted moves all dates by whole days. It returns errIntricate if no pattern can express the result.
func (r outlookRecurrence) shifted(first time.Time, days int) (*outlookRecurrence, error) {
	moved := first.AddDate(0, 0, days)
	switch p := &r.Pattern; {
	case days == 0 || p.Type == "daily":
	case p.Type == "weekly" && len(p.Weekdays) == 1:
		p.Weekdays = []string{weekdayName(moved.Weekday())}
	case strings.HasPrefix(p.Type, "absolute") && moved.Month() == first.Month() && max(moved.Day(), p.Day) <= 28:
		p.Day = moved.Day()
	default:
		return nil, errIntricate
	}
	r.Range.StartDate = moved.Format(time.DateOnly)
	if end, err := time.Parse(time.DateOnly, r.Range.EndDate); err == nil && r.Range.Type == "endDate" {
		r.Range.EndDate = end.AddDate(0, 0, days).Format(time.DateOnly)
	}
	return &r, nil
}
