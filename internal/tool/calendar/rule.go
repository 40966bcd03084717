package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

const (
	maxRuleBytes = 500
	maxRuleSteps = 200_000
	maxRuleDates = 2000
	maxFeedSteps = 20_000_000

	// rrule-go cannot be interrupted, and searches for a date that never comes up to the year 9999.
	// The Gregorian calendar repeats every 400 years, so rules are expanded this many years in the future, where such a
	// search ends soon.
	yearsOn = 7600
)

// An expander works out the dates of one feed's rules, with a limit on its work for all of them together.
type expander struct{ steps int }

// expand returns the wall times of a rule from a day before from to a day after to.
func (e *expander) expand(text string, first stamp, from, to time.Time) (walls []time.Time, err error) {
	if e.steps > maxFeedSteps {
		return nil, errors.New("the calendar's rules are too much work")
	}
	option, ended, err := parseRule(text, first)
	from, to = from.Add(-day), to.UTC().Add(day)
	if err != nil || first.wall.After(to) || ended(from.Add(-day)) {
		return nil, err
	}
	// Until is always set, or the library would stop 290 years after a start such as Outlook's 1601.
	option.Dtstart, option.Until = first.wall.AddDate(yearsOn, 0, 0), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	rule, err := rrule.NewRRule(*option)
	if err != nil {
		return nil, fmt.Errorf("its rule is not valid: %w", err)
	}
	next, before := rule.Iterator(), e.steps
	for n := 0; ; n++ {
		e.steps++
		if n > maxRuleSteps || len(walls) > maxRuleDates {
			return walls, errors.New("it repeats too often")
		}
		wall, ok := next()
		if !ok && (option.Count == 0 || n < option.Count) {
			e.steps = before + maxRuleSteps // About what the fruitless search has cost.
		}
		wall = wall.AddDate(-yearsOn, 0, 0)
		if !ok || wall.After(to) {
			return walls, nil
		}
		if !wall.Before(from) && !ended(wall) {
			walls = append(walls, wall)
		}
	}
}

func endsBefore(text string, first stamp) bool {
	_, ended, err := parseRule(text, first)
	return err == nil && ended(first.wall)
}

// parseRule also returns a test of whether a wall time lies past the rule's UNTIL.
func parseRule(text string, first stamp) (option *rrule.ROption, ended func(time.Time) bool, err error) {
	if len(text) > maxRuleBytes {
		return nil, nil, errors.New("its rule is too long")
	}
	text = strings.ToUpper(strings.Trim(text, "; "))
	if option, err = rrule.StrToROption(text); err != nil {
		return nil, nil, fmt.Errorf("its rule is not valid: %w", err)
	}
	perDay := max(len(option.Byhour), 1) * max(len(option.Byminute), 1) * max(len(option.Bysecond), 1)
	// Below a day, the library can loop for ever in search of an hour that the interval never reaches.
	hourly := option.Freq == rrule.HOURLY && (len(option.Bysetpos) > 0 || len(option.Byhour) > 0 && option.Interval > 1)
	if option.Freq > rrule.HOURLY || hourly || perDay > 96 || len(option.Bysetpos) > 12 || option.Interval > 10_000 {
		return nil, nil, errors.New("its rule is too fine to work out")
	}
	_, until, _ := strings.Cut(text, "UNTIL=")
	until, _, _ = strings.Cut(until, ";")
	last := option.Until
	if !strings.Contains(until, "T") {
		last = last.Add(day - time.Second)
	} else if next := last.Truncate(day).Add(day); first.isDate && first.zone(next).Equal(last) {
		last = next // Outlook names the last day by its local midnight, in UTC.
	}
	return option, func(wall time.Time) bool {
		if strings.HasSuffix(until, "Z") && !first.isDate {
			wall = first.zone(wall)
		}
		return until != "" && wall.After(last)
	}, nil
}
