package interpret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/timewords"
)

// A small model takes orders for notes, and they would then never run. So it is asked less: only to translate
// the times that the literal reading has missed. Whatever it gets wrong stays a warning.
const (
	timesHeader   = "Lines that state a time:\n"
	maxTimesLines = 12

	timesInstructions = `For each numbered line, copy the words that say when, ` +
		`and put them in English in one of these forms:
every 30m | every 4h | daily | weekly | daily at 08:00 | mondays at 08:00 | weekdays at 17:30
Example, for "7| Jeden Freitag um 18 Uhr: Bericht":
{"parts":[{"first":7,"kind":"task","quote":"Jeden Freitag um 18 Uhr","schedule":"fridays at 18:00"}]}`

	timesSchema = `{"type":"object","properties":{"parts":{"type":"array","maxItems":12,` +
		`"items":{"type":"object","properties":{` +
		`"first":{"type":"integer"},"kind":{"enum":["task"]},` +
		`"quote":{"type":"string"},"schedule":{"type":"string"}},` +
		`"required":["first","kind","quote","schedule"]}}},"required":["parts"]}`
)

// QuestionFor is the Question that suits a model. Its Prompt is empty if the model could help with nothing.
func (d *Document) QuestionFor(model model.Model, mask func(string) string) Question {
	if !model.Guided {
		return d.Question(model.Window, mask)
	}
	q, literal := Question{Keys: map[int]string{}}, d.Read(Plan{})
	for i, l := range d.lines {
		q.Keys[l.number] = l.key
		if len(q.Times) < maxTimesLines && (l.isHeading() || literal.roles[i].order > 0) && literal.ignoresTime(i) {
			q.Times = append(q.Times, l.number)
			q.Prompt += fmt.Sprintf("%d| %s\n", l.number, clip.Head(mask(l.text), maxLine))
		}
	}
	if q.Prompt != "" {
		q.Prompt = timesHeader + strings.TrimSpace(q.Prompt)
	}
	return q
}

// timed keeps the spans that give a line which was asked about a valid schedule, and widens each to its item.
// An item that is little but a time, such as "Frequency: daily", speaks for others, which a small model cannot mark.
func (d *Document) timed(q Question, spans []span) (kept []span) {
	quotes := newQuoteFinder(d)
	for _, s := range spans {
		l := d.lines[s.from]
		t, valid := quotes.validate(s)
		wasAsked := slices.ContainsFunc(q.Times, func(number int) bool { return q.Keys[number] == l.key })
		if !valid || t.Line != l.key || !wasAsked {
			continue
		}
		if !isExact(t, l.short()) || l.isHeading() && d.onlySumsUp(s.from) {
			continue
		}
		if !l.isHeading() {
			isField := !strings.Contains(l.block.Text, "\n") && isLabelled(l.text, t.Quote)
			if isField || len(l.block.Text) < 2*len(t.Quote) {
				continue
			}
			for s.from > 0 && d.lines[s.from-1].block == l.block {
				s.from--
			}
			for s.to < len(d.lines) && d.lines[s.to].block == l.block {
				s.to++
			}
		}
		kept = append(kept, s)
	}
	return kept
}

// isExact holds a small model to the letter. Its schedule may add no unit or time of day that the words lack,
// and may drop no number of a time.
func isExact(t Time, line string) bool {
	words := t.Quote
	if !timewords.Any(words) { // It has copied another part of the line.
		words = line
	}
	schedule, _ := when.ParseSchedule(t.Schedule) // It has been validated.
	numbers, units := timewords.Numbers(words), timewords.Units(words)
	switch every := schedule.Interval(); {
	case every > 0 && len(numbers) == 0:
		return slices.Contains(units, every)
	case every > 0:
		statesIt := func(n int) bool { return statesInterval(n, units, every) }
		return units != nil && slices.ContainsFunc(numbers, statesIt)
	case len(numbers) == 0:
		return timewords.Weekday(words) || timewords.Clock(words)
	}
	read := timewords.Numbers(t.Schedule)
	isDropped := func(n int) bool { return !slices.Contains(read, n) && !slices.Contains(read, n+12) }
	return !slices.ContainsFunc(numbers, isDropped)
}

// onlySumsUp reports whether a heading has no number and stands over other sections or times,
// as the title "Daily routine" does.
func (d *Document) onlySumsUp(heading int) bool {
	l := d.lines[heading]
	standsAlone := func(below line) bool { return below.isHeading() || timewords.Clock(below.short()) }
	return len(timewords.Numbers(l.short())) == 0 && slices.ContainsFunc(d.lines[heading+1:l.end], standsAlone)
}

// isLabelled reports whether a quotation comes straight after a label's colon.
func isLabelled(line, quote string) bool {
	before, _, _ := strings.Cut(fold(line), fold(quote))
	return strings.HasSuffix(before, ":")
}
