package when

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/text/clip"
)

// Option is one part of a closing parenthesis, as written. Its Name is empty if it resembles no known option.
type Option struct{ Name, Text string }

// CutOptions takes the closing parentheses that hold options off text.
func CutOptions(text string) (rest string, options []Option, err error) {
	for range 6 { // Each kind of option may have a parenthesis of its own.
		body := strings.TrimRight(text, " \t.:*_")
		open, closed := lastParenthesis(body)
		if open < 0 || strings.HasSuffix(body[:open], "]") { // A Markdown link.
			break
		}
		inside := strings.TrimSuffix(body[open+1:], ")")
		found := splitOptions(inside)
		if len(found) == 0 || !found[0].isMeant() {
			if stray := strayOption(inside); closed && stray != "" {
				const advice = "give it a parenthesis of its own at the end, or reword it if it is no option"
				return text, nil, fmt.Errorf("%q follows other words; %s", clip.Line(stray, 80), advice)
			}
			if meant := respelled(inside); closed && meant != "" {
				const problem = "%q looks like %q; correct it, or reword it if it is no option"
				return text, nil, fmt.Errorf(problem, inside, meant)
			}
			break
		}
		if !closed {
			return text, nil, errors.New(`the options are not closed; add ")"`)
		}
		before, after := body[:open], strings.TrimSpace(text[len(body):])
		if marks := strings.Trim(after, ".:"); strings.HasSuffix(before, marks) { // *(every 5m)*
			before, after = strings.TrimSuffix(before, marks), strings.Replace(after, marks, "", 1)
		}
		text, options = strings.TrimSpace(before)+after, append(found, options...)
	}
	return text, options, nil
}

// strayOption finds a valid option among the words of a parenthesis that is otherwise text.
func strayOption(text string) string {
	const maxParts = 20
	at := 0
	for i, part := range strings.SplitN(strings.ReplaceAll(MaskCode(text), ";", ","), ",", maxParts) {
		written := text[at : at+len(part)]
		at += len(part) + 1
		found := splitOptions(written)
		if i > 0 && len(found) > 0 && found[0].isMeant() && new(Options).set(found[0]) == nil {
			return found[0].Text
		}
	}
	return ""
}

// lastParenthesis finds the parenthesis that ends text, or else the last that is left open. It is -1 without either.
func lastParenthesis(text string) (open int, closed bool) {
	var stack []int
	for i, c := range []byte(MaskCode(text)) {
		if c == '(' {
			stack = append(stack, i)
		} else if c == ')' && len(stack) > 0 {
			open = stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if i == len(text)-1 {
				return open, true
			}
		}
	}
	if len(stack) == 0 {
		return -1, false
	}
	return stack[len(stack)-1], false
}

// MaskCode overwrites what stands between backticks, so that its punctuation is not taken for ours.
func MaskCode(text string) string {
	masked := []byte(text)
	fence, start := 0, 0
	for i := 0; i < len(text); i++ {
		run := len(text) - i - len(strings.TrimLeft(text[i:], "`"))
		if run > 0 && fence == 0 {
			fence, start = run, i
		} else if run > 0 && run == fence {
			for fence = 0; start < i; start++ {
				masked[start] = '`'
			}
		}
		i += max(run-1, 0)
	}
	return string(masked)
}

// splitOptions splits at commas, except those that belong to a schedule, a URL or a command.
func splitOptions(text string) (options []Option) {
	text = strings.ReplaceAll(text, "\n", " ")
	start, at := 0, 0
	for part := range strings.SplitSeq(strings.ReplaceAll(MaskCode(text), ";", ","), ",") {
		name, last := optionName(part), len(options)-1
		continues := name == "" && last >= 0 &&
			(options[last].Name == "" || options[last].Name == "watch" && !strings.HasPrefix(part, " ") ||
				(options[last].Name == "until" || options[last].Name == "paused") && isYear(part)) // January 5, 2027
		switch {
		case strings.TrimSpace(part) == "":
		case continues:
			options[last].Text = strings.TrimSpace(text[start : at+len(part)])
		default:
			start = at
			options = append(options, Option{name, strings.TrimSpace(text[at : at+len(part)])})
		}
		at += len(part) + 1
	}
	var named, ends []Option
	for _, opt := range options {
		fields := strings.Fields(opt.Text)
		if i := indexOfOption(fields, "until"); i > 0 && opt.Name == "" {
			head, until := strings.Join(fields[:i], " "), Option{"until", strings.Join(fields[i:], " ")}
			if until.isMeant() && likeSchedule(head) { // The comma before "until" may be left out.
				fields, opt.Text = fields[:i], head
				ends = append(ends, until)
			}
		}
		if opt.Name != "" || !likeSchedule(opt.Text) {
			named = append(named, opt)
			continue
		}
		i := indexOfOption(fields, "between")
		if i < 0 {
			named = append(named, Option{"schedule", opt.Text})
		} else { // The comma before "between" may be left out.
			hours, days := fields[i:], []string(nil)
			on := slices.IndexFunc(hours, func(f string) bool { return strings.EqualFold(f, "on") })
			if on > 0 { // "from 9am to 5pm on weekdays"
				hours, days = hours[:on], hours[on:]
			}
			schedule := strings.Join(slices.Concat(fields[:i], days), " ")
			named = append(named, Option{"schedule", schedule}, Option{"between", strings.Join(hours, " ")})
		}
	}
	return append(named, ends...)
}

// indexOfOption is the index of the first field that starts the named option, or -1.
func indexOfOption(fields []string, name string) int {
	return slices.IndexFunc(fields, func(field string) bool { return optionName(field) == name })
}

// ParseOptions reads what stands in an order's parenthesis.
func ParseOptions(text string) (Options, error) { return Options{}.With(splitOptions(text)) }

// optionName knows the options that start with a word of their own, which is all but the schedule.
func optionName(part string) string {
	part = strings.ToLower(strings.TrimSpace(part))
	key, _ := CutKey(part)
	if slices.Contains([]string{"agent", "model", "to", "watch", "select", "on"}, key) {
		return key
	}
	if first := part[:strings.IndexAny(part+" ", ": ")]; first == "between" || first == "from" {
		return "between"
	} else if first == "until" || first == "paused" {
		return first
	}
	if part == "remind" || part == "once" {
		return part
	}
	return ""
}

// isMeant tells an option, however misspelt, from prose that starts with the same word.
func (o Option) isMeant() bool {
	switch o.Name {
	case "to": // Not "to: be safe".
		_, value := CutKey(o.Text)
		likeAddress := strings.Contains(value, ":") || strings.ContainsFunc(value, unicode.IsDigit)
		return len(strings.Fields(value)) <= 1 || likeAddress
	case "between": // Not "between us", "between 10 and 20 euros" or "from 2019 to 2021".
		w := words(strings.Replace(o.Text, ": ", " ", 1))
		if len(w) < 2 || w[0] == "from" {
			return len(w) == 4 && likeClock(w[1]) && likeClock(w[3])
		}
		_, isClock := parseClock(w[1])
		return likeClock(w[1]) || len(w) == 4 && (isClock || likeClock(w[3]))
	case "on", "select", "model": // Not "on: the shelf".
		_, value := CutKey(o.Text)
		return len(strings.Fields(value)) <= 1 || o.Name == "select" && strings.ContainsAny(value, "`.#[>")
	case "until": // Not "until it is fixed".
		namesDay := slices.ContainsFunc(dateWords(o.Text), isMonth) && strings.ContainsFunc(o.Text, unicode.IsDigit)
		return namesDay || slices.ContainsFunc(words(o.Text), isYear)
	case "paused": // Not "paused ones too".
		return slices.Contains([]string{"", "to", "from", "for"}, append(words(o.Text), "", "")[1])
	}
	return o.Name != ""
}

// likeSchedule reports whether text is meant as a schedule, whether or not it is a valid one.
func likeSchedule(text string) bool {
	if _, err := ParseSchedule(text); err == nil {
		return true
	}
	if key, _ := CutKey(text); key == "cron" {
		return true
	}
	w := append(words(text), "", "", "")
	lead := w[0]
	for slices.Contains([]string{"on", "the"}, w[0]) {
		w = w[1:]
	}
	timed := false
	for i, word := range w[:len(w)-1] {
		timed = timed || likeClock(word) || word == "at" && startsWithDigit(w[i+1])
	}
	recurring := adverb(w[0]) > 0 || slices.Contains([]string{"monthly", "yearly", "nightly"}, w[0])
	switch {
	case (lead == "on" || lead == "once") && timed && slices.ContainsFunc(dateWords(text), isMonth):
		return true
	case lead == "every":
		return timed || startsWithDigit(w[1]) || isPeriod(w[1]) || isPeriod(w[2])
	case lead == "each":
		return isPeriod(w[1])
	case lead == "cron":
		return strings.Contains(text, "*")
	case lead == "at":
		return likeClock(w[1])
	case recurring, daysOfWeek(w[0]) != 0, isWeekday(w[0]) && strings.HasSuffix(w[0], "days"):
		return timed || slices.Contains([]string{"", "at", "on", "and", "between"}, w[1]) // Not "daily summary".
	case isWeekday(w[0]):
		return timed
	}
	return dayOfMonth(w[0]) >= 0 && (timed || slices.Contains(w, "every"))
}

func isYear(text string) bool {
	n, ok := ParseNumber(append(strings.Fields(text), "")[0])
	return ok && n >= 1970 && n <= 2200
}

func likeClock(word string) bool {
	hasMark := strings.Contains(word, ":") || strings.HasSuffix(word, "am") || strings.HasSuffix(word, "pm")
	return word == "noon" || word == "midnight" || startsWithDigit(word) && hasMark
}

func isPeriod(word string) bool {
	single := strings.TrimSuffix(word, "s")
	return isWeekday(word) || unit(word) > 0 || isPartOfDay(word) || strings.HasSuffix(single, "day") ||
		slices.Contains([]string{"weekend", "month", "quarter", "year"}, single)
}
