package when

import (
	"math/bits"
	"time"
)

// A set holds numbers from 0 to 63.
type set uint64

func span(low, high int) set { return 1<<(high+1) - 1<<low }

func (s set) has(n int) bool { return s>>n&1 == 1 }

func (s set) members() (all []int) {
	for n := range 64 {
		if s.has(n) {
			all = append(all, n)
		}
	}
	return all
}

const (
	allMonths   set = 1<<13 - 2
	allDays     set = 1<<32 - 2
	allWeekdays set = 1<<7 - 1
	weekend     set = 1<<time.Saturday | 1<<time.Sunday
	workweek        = allWeekdays &^ weekend

	// Besides 1 to 31, a set of days of the month may hold these two marks.
	lastDay = 0  // The last day of each month is chosen.
	orLast  = 32 // A month that lacks a chosen day uses its last day instead.
)

// dates chooses days of the calendar. As in cron, where both days and weekdays are restricted, either will do.
type dates struct{ months, days, weekdays set }

func (d dates) includes(date time.Time) bool { return d.weekdaysFor(date).has(int(date.Weekday())) }

// weekdaysFor returns the weekdays on which a date's day and month have to fall for it to be chosen.
func (d dates) weekdaysFor(date time.Time) set {
	_, month, n := date.Date()
	takesLast := d.days.has(lastDay) || d.days.has(orLast) && (d.days&allDays)>>n != 0
	byDay := d.days.has(n) || takesLast && date.Add(day).Day() == 1
	needsBoth := d.days == allDays || d.weekdays == allWeekdays
	switch {
	case !d.months.has(int(month)), needsBoth && !byDay:
		return 0
	case byDay && !needsBoth:
		return allWeekdays
	}
	return d.weekdays
}

// share is the part of all days that are chosen, over the 28 years in which the calendar repeats.
// In those, each day of the first four years comes once on every weekday.
func (d dates) share() float64 {
	const fourYears = 4*365 + 1
	chosen := 0
	for n := range fourYears {
		chosen += bits.OnesCount64(uint64(d.weekdaysFor(someDay.Add(time.Duration(n) * day))))
	}
	return float64(chosen) / (7 * fourYears)
}

// someDay is where averages start, so that they need no clock.
var someDay = time.Date(2029, time.January, 1, 0, 0, 0, 0, time.UTC)
