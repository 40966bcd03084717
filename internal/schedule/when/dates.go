package when

import "time"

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

func (d dates) includes(date time.Time) bool {
	_, month, n := date.Date()
	takesLast := d.days.has(lastDay) || d.days.has(orLast) && (d.days&allDays)>>n != 0
	byDay := d.days.has(n) || takesLast && date.Add(day).Day() == 1
	byWeekday := d.weekdays.has(int(date.Weekday()))
	if d.days == allDays || d.weekdays == allWeekdays {
		return d.months.has(int(month)) && byDay && byWeekday
	}
	return d.months.has(int(month)) && (byDay || byWeekday)
}

// share is the part of all days that are chosen, over the 28 years in which the calendar repeats.
func (d dates) share() float64 {
	const cycle = 28*365 + 7
	chosen := 0
	for n := range cycle {
		if d.includes(someDay.Add(time.Duration(n) * day)) {
			chosen++
		}
	}
	return float64(chosen) / cycle
}

// someDay is where averages start, so that they need no clock.
var someDay = time.Date(2029, time.January, 1, 0, 0, 0, 0, time.UTC)
