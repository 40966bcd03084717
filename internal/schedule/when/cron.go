package when

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/vigil/vigil/internal/text/lazy"
)

const cronForm = `a cron line is minute, hour, day, month and weekday, like "cron: 0 9 * * 1-5"`

// parseCron uses the library for its syntax only, because its Next skips and repeats runs at a change of clocks.
func parseCron(line string) (s Schedule, err error) {
	// In lower case, no TZ= prefix reaches the library, which panics on a bare one.
	fields := strings.Fields(strings.ToLower(line))
	isLast := false // The library lacks L, the last day of the month.
	if len(fields) == 5 && nthWeekday().MatchString(fields[4]) {
		return parseNthWeekday(fields)
	}
	if len(fields) == 5 {
		if err := checkSteps(fields); err != nil {
			return s, err
		}
		fields[4] = sundayAsZero(fields[4])
		if isLast = fields[2] == "l"; isLast {
			fields[2] = "1"
		}
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), ": strconv.")
		return s, fmt.Errorf("%s; %s", strings.Replace(cause, "failed to parse int from", "cannot read", 1), cronForm)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return s, errors.New(cronForm)
	}
	for _, hour := range (set(spec.Hour) & span(0, 23)).members() {
		s.times[hour] = set(spec.Minute) & span(0, 59)
	}
	s.dates = dates{set(spec.Month) & allMonths, set(spec.Dom) & allDays, set(spec.Dow) & allWeekdays}
	if isLast {
		s.days = 1 << lastDay
	}
	const star = 1 << 63
	if (spec.Dom|spec.Dow)&star == 0 && (s.days == allDays || s.weekdays == allWeekdays) {
		// Cron runs on a day that matches either field, and one of the two matches every day.
		s.days, s.weekdays = allDays, allWeekdays
	}
	if s.days == 0 || s.weekdays == 0 || s.Next(someDay, time.UTC).IsZero() {
		return s, errors.New("it names no time that exists; " + cronForm)
	}
	return s, nil
}

var nthWeekday = lazy.Regexp(`^(\d|[a-z]{3})(?:#([1-5])|l)$`)

// parseNthWeekday reads a line that ends like 1#2, the second Monday of the month, or 5L, its last Friday.
func parseNthWeekday(fields []string) (Schedule, error) {
	parts := nthWeekday().FindStringSubmatch(fields[4])
	s, err := parseCron(strings.Join(fields[:4], " ") + " " + parts[1])
	if err != nil {
		return s, err
	}
	if s.days != allDays || s.months != allMonths || len(s.clocks()) > maxListedTimes {
		return s, fmt.Errorf(`%q needs * for day and month, and at most %d times`, fields[4], maxListedTimes)
	}
	n, _ := ParseNumber(parts[2]) // It is lastDay if there is none.
	return Schedule{times: s.times, rule: rule{period: "month", every: 1, ordinals: 1 << n, weekdays: s.weekdays}}, nil
}

// checkSteps refuses the likes of */90 for minutes, which cron would run every hour.
func checkSteps(fields []string) error {
	for i, size := range []int{60, 24, 31, 12, 7} {
		for part := range strings.SplitSeq(fields[i], ",") {
			_, step, _ := strings.Cut(part, "/")
			if n, _ := strconv.Atoi(step); n > size {
				return fmt.Errorf("the step in %q is longer than its field; use an interval like \"every 90m\"", part)
			}
		}
	}
	return nil
}

// sundayAsZero rewrites 7, 5-7 and mon-sun, which crontabs allow and the library does not.
func sundayAsZero(field string) string {
	parts := strings.Split(field, ",")
	for i, part := range parts {
		days, stepText, _ := strings.Cut(part, "/")
		from, to, _ := strings.Cut(days, "-")
		first, ok := weekday(from)
		if !ok {
			first, ok = ParseNumber(from)
		}
		step, _ := ParseNumber(cmp.Or(stepText, "1"))
		if days == "7" {
			parts[i] = "0"
		} else if ok && step > 0 && first <= 7 && (to == "7" || to == "sun" && first > 0) {
			var each []string
			for d := first; d <= 7; d += step {
				each = append(each, strconv.Itoa(d%7))
			}
			parts[i] = strings.Join(each, ",")
		}
	}
	return strings.Join(parts, ",")
}

// cronLine spells s as a cron line, if every hour that it uses has the same minutes.
func (s *Schedule) cronLine() (string, bool) {
	var hours, minutes set
	for hour, m := range s.times {
		if m == 0 {
			continue
		}
		if minutes != 0 && m != minutes {
			return "", false
		}
		hours, minutes = hours|1<<hour, m
	}
	days, isLast := cronField(s.days, 1, 31), s.days == 1<<lastDay
	if isLast {
		days = "L"
	}
	fields := []string{
		cronField(minutes, 0, 59),
		cronField(hours, 0, 23),
		days,
		cronField(s.months, 1, 12),
		cronField(s.weekdays, 0, 6),
	}
	return "cron: " + strings.Join(fields, " "), isLast || s.days&^allDays == 0
}

func cronField(s set, low, high int) string {
	if s == span(low, high) {
		return "*"
	}
	all := s.members()
	if len(all) > 2 {
		step, stepped := all[1]-all[0], set(0)
		for n := low; n <= high; n += step {
			stepped |= 1 << n
		}
		if stepped == s {
			return "*/" + strconv.Itoa(step)
		}
	}
	var parts []string
	for _, n := range all {
		if n == 0 || !s.has(n-1) {
			parts = append(parts, strconv.Itoa(n))
		} else if !s.has(n + 1) {
			parts[len(parts)-1] += "-" + strconv.Itoa(n)
		}
	}
	return strings.Join(parts, ",")
}
