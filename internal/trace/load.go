package trace

import (
	"errors"
	"slices"

	"github.com/vigil/vigil/internal/store"
)

// Only so much of a tree is read, so that the largest is shown quickly too.
const (
	maxRuns     = 300
	maxSteps    = 3000
	maxFailures = 20
	// maxText bounds one input or output, and maxAllText those of a trace. Later runs are shown without theirs.
	maxText    = 32 << 10
	maxAllText = 2 << 20

	errorLength = 200
	reasonLines = 3
	labelLength = 60
)

// Trace is what its reader may see of one tree of runs.
type Trace struct {
	// ID is the root's.
	ID string `json:"id"`
	// Spans holds the root, and any other run whose parent is not shown.
	Spans []*Span `json:"spans"`
	// Cut is set if the tree was too large to show all of.
	Cut bool `json:"cut,omitempty"`
	// Summary and Failures are about the whole tree, shown or not. They are for an owner in private.
	Summary  *Summary `json:"summary,omitempty"`
	Failures []*Span  `json:"failures,omitempty"`
}

func (t *Trace) addWhole(db *store.Reader) error {
	root, err := db.Run(t.ID)
	if err != nil {
		return err
	}
	summaries, sumErr := summarize(db, []store.Run{root})
	if len(summaries) > 0 {
		t.Summary = &summaries[0]
	}
	failed, err := db.FailedInTree(t.ID, maxFailures)
	for _, run := range failed {
		t.Failures = append(t.Failures, spanOf(run, nil, 0))
	}
	return errors.Join(sumErr, err)
}

// loader reads the spans of one trace, within the limits.
type loader struct {
	db *store.Reader
	// full asks for inputs and outputs.
	full        bool
	steps, text int
	cut         bool
}

// tree returns the trace that a run belongs to. That run is in it even if others have to be left out.
func (l *loader) tree(wanted store.Run, shown func(store.Run) bool) (Trace, error) {
	tree, err := l.db.TreeHead(wanted.Root, maxRuns+1)
	if err != nil {
		return Trace{}, err
	}
	if len(tree) > maxRuns {
		tree, l.cut = tree[:maxRuns], true
	}
	tree = slices.DeleteFunc(tree, func(r store.Run) bool { return !shown(r) })
	if !slices.ContainsFunc(tree, func(r store.Run) bool { return r.ID == wanted.ID }) {
		tree = append(tree, wanted)
	}
	spans := map[string]*Span{}
	for _, run := range append([]store.Run{wanted}, tree...) {
		if spans[run.ID] == nil {
			if spans[run.ID], err = l.run(run); err != nil {
				return Trace{}, err
			}
		}
	}
	trace := Trace{ID: wanted.Root, Cut: l.cut}
	for _, run := range tree {
		if parent := spans[run.Parent]; parent != nil {
			parent.adopt(spans[run.ID], run.Call)
		} else {
			trace.Spans = append(trace.Spans, spans[run.ID])
		}
	}
	return trace, nil
}

// run returns a run's span, without its children.
func (l *loader) run(run store.Run) (*Span, error) {
	textLength := 0
	if l.full && l.text < maxAllText {
		textLength = maxText
	}
	steps, err := l.db.Outlines(run.ID, maxSteps-l.steps, max(textLength, errorLength)+1)
	if err != nil {
		return nil, err
	}
	l.steps += len(steps)
	l.cut = l.cut || l.steps == maxSteps || l.full && textLength == 0
	for _, step := range steps {
		l.text += len(step.Message.Text)
	}
	span := spanOf(run, steps, textLength)
	if textLength > 0 && len(steps) == 0 && run.Open() {
		span.Input, err = l.waitingInput(run)
	}
	return span, err
}

// waitingInput returns the instructions of a run that is still queued.
func (l *loader) waitingInput(run store.Run) (string, error) {
	inputs, err := l.db.Inputs(run.ID)
	if len(inputs) == 0 {
		return "", err
	}
	l.text += len(inputs[0].Message.Text)
	return inputs[0].Message.Text, err
}
