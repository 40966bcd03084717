package schedule

import (
	"cmp"
	"strings"

	"github.com/vigil/vigil/internal/schedule/interpret"
)

// Draft is how a text would be read if it were saved as HEARTBEAT.md.
type Draft struct {
	Passages []Passage `json:"passages"`
	// AsksModel is set if a model would read the file once it is saved, and so may understand more of it.
	AsksModel   bool    `json:"asks_model,omitempty"`
	CallsPerDay float64 `json:"calls_per_day"`
}

// Passage is a run of lines that are read alike: an order, a heading, notes, or what is ignored.
type Passage struct {
	Line int                `json:"line"`
	Last int                `json:"last"`
	Kind interpret.LineKind `json:"kind"`
	// Orders has an order once for each of its schedules, and Interpreted the words from which a model read them.
	Orders      []Summary `json:"orders,omitempty"`
	Interpreted string    `json:"interpreted,omitempty"`
	// Default is set for an order that states no time, and so runs at heartbeat.interval.
	Default  bool     `json:"default,omitempty"`
	Problems []string `json:"problems,omitempty"`
	// Doubted is set if it seems to state a time which no order follows.
	Doubted bool `json:"doubted,omitempty"`
}

const ignoredLine interpret.LineKind = "ignored"

// ReadDraft reads a text with the stored interpretation, as far as that fits. It calls no model and stores nothing.
func (s *Scheduler) ReadDraft(c Call, text string) (Draft, error) {
	// If the secrets cannot be restored, the text is read as it is. Saving it will say what is wrong.
	if restored, err := s.Secrets.Restore(readTrusted(s.Setup()).text, text); err == nil {
		text = restored
	}
	doc := version{text: text}.parse()
	in, err := loadInterpretation(c.Tx.Reader)
	if err != nil {
		return Draft{}, err
	}
	a, err := s.agendaOf(c.Tx.Reader, doc)
	if err != nil {
		return Draft{}, err
	}
	_, wanted := in.planFor(c.Config, doc)
	draft := Draft{AsksModel: wanted && a.reading.Stale && !strings.HasPrefix(in.Asked, doc.Version()+" ")}
	remarks := map[int]*Passage{} // By the line that they are about.
	at := func(line int) *Passage {
		remarks[line] = cmp.Or(remarks[line], &Passage{})
		return remarks[line]
	}
	for _, problem := range a.problems {
		at(problem.Line).Problems = append(at(problem.Line).Problems, s.Secrets.Mask(problem.Text))
	}
	for _, warning := range a.reading.Warnings {
		at(warning.Line).Doubted = true
	}
	described, err := s.describeAll(c.Tx.Reader, a.orders)
	if err != nil {
		return Draft{}, err
	}
	for _, o := range a.orders {
		p := at(o.source.Line)
		p.Orders = append(p.Orders, described[o].withoutPauseNotes())
		p.Interpreted = s.Secrets.Mask(a.reading.Quotes[o.source.Line])
		p.Default = o.Schedule.IsZero() && o.On == ""
	}
	draft.CallsPerDay = callsPerDay(a.orders, described)
	draft.Passages = passagesOf(text, a.reading.Lines(), remarks)
	return draft, nil
}

// passagesOf groups the lines that are not blank into passages. A remark about an order stays with that order.
// Any other line with a remark is a passage of its own.
func passagesOf(text string, lines map[int]interpret.Line, remarks map[int]*Passage) []Passage {
	passages, number := []Passage{}, 0
	var previous interpret.Line
	var stands bool // The last passage takes no further line.
	for line := range strings.Lines(text) {
		number++
		remark := remarks[number]
		if strings.TrimSpace(line) == "" && remark == nil {
			continue
		}
		read := cmp.Or(lines[number], interpret.Line{Kind: ignoredLine})
		if read.Order > 0 && (remarks[read.Order] == nil || remarks[read.Order].Orders == nil) {
			// The order cannot run under this config.
			read.Kind = interpret.UnusedLine
		}
		if read != previous || stands || read.Order == 0 && remark != nil {
			passages = append(passages, Passage{Line: number, Kind: read.Kind})
		}
		p := &passages[len(passages)-1]
		previous, p.Last = read, number
		stands = read.Kind == interpret.HeadingLine || read.Kind == interpret.NoteLine && remark != nil
		if remark != nil {
			p.Orders = append(p.Orders, remark.Orders...)
			p.Problems = append(p.Problems, remark.Problems...)
			p.Interpreted = cmp.Or(p.Interpreted, remark.Interpreted)
			p.Default = p.Default || remark.Default
			p.Doubted = p.Doubted || remark.Doubted
		}
	}
	return passages
}
