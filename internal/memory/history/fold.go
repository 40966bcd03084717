package history

import (
	"slices"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// silence is how long a chat has to be without turns for its exposure to end.
const silence = 30 * time.Minute

// fold puts stubs in place of exposed reports, and of the exposed turns before the chat's latest silence.
// It goes by stored times alone, so the history stays the same from one silence to the next, as caches need.
func (p *past) fold(by run.Facts) {
	p.weights, p.latestStub = nil, ""
	if !by.Folds() {
		return
	}
	if p.SummaryExposure != "" {
		p.Summary, p.SummaryExposure = run.Stub("I have notes on it.", run.SummaryReference), ""
	}
	silences := silencesIn(p.steps, by.Created)
	before := 0
	if len(silences) > 0 {
		before = silences[len(silences)-1]
	}
	// Until the silence that folded a turn, the model's reasoning was signed for that turn's whole text.
	signedFrom := 0
	for _, at := range slices.Backward(silences) {
		if !slices.ContainsFunc(p.steps[at:before], isExposedTurn) && slices.ContainsFunc(p.steps[:at], isExposedTurn) {
			signedFrom = at
		}
	}
	for i := range p.steps[:signedFrom] {
		p.steps[i].Message.Opaque = nil
	}
	p.steps, p.weights = folded(by, p.steps, before)
	for _, step := range p.steps {
		if p.weights[step.ID] > 0 && step.Message.Role == llm.Assistant {
			p.latestStub = run.Reference(step)
		}
	}
}

func isExposedTurn(step store.Step) bool { return step.Run != "" && step.Details.Exposure != "" }

// silencesIn returns the positions of the turns that began after a silence. The present turn comes after all steps.
// Reports break no silence.
func silencesIn(steps []store.Step, now time.Time) (positions []int) {
	var last store.Step
	for i, step := range append(slices.Clip(steps), store.Step{Run: "present", At: now}) {
		if step.Run == "" {
			continue
		}
		if last.Run != "" && step.Run != last.Run && step.At.Sub(last.At) >= silence {
			positions = append(positions, i)
		}
		last = step
	}
	return positions
}

// folded returns the steps with stubs for all exposed reports, and for the exposed turns among the first steps.
// Of such a turn, what people typed stays. The weights say how many steps each stub stands for.
func folded(by run.Facts, steps []store.Step, first int) (shown []store.Step, weights map[int64]int) {
	ends := map[string]int{} // The last position of each turn to fold.
	for i, step := range steps[:first] {
		if _, known := ends[step.Run]; known || isExposedTurn(step) {
			ends[step.Run] = i
		}
	}
	weights, hidden := map[int64]int{}, 0
	for i, step := range steps {
		end, inFolded := ends[step.Run]
		if inFolded && step.Message.Role == llm.User {
			shown = append(shown, ownWords(step))
		} else if inFolded {
			hidden++
		}
		switch {
		case inFolded && i == end, step.Run == "" && step.Details.Exposure != "":
			shown = append(shown, by.Folded(step))
			weights[step.ID], hidden = max(hidden, 1), 0
		case !inFolded:
			shown = append(shown, step)
		}
	}
	return shown, weights
}

// ownWords returns a person's message without what they quoted, forwarded or attached.
func ownWords(step store.Step) store.Step {
	if step.Details.Exposure != "" {
		step.Message = llm.Message{Role: llm.User, Text: step.Details.Typed + "[Quoted or attached text is not shown.]"}
		step.Details = store.StepDetails{Refused: step.Details.Refused}
	}
	return step
}

// addStubForm lets a small model open the latest stub, by a choice that needs no argument.
func (k *keeper) addStubForm(b *run.Builder) {
	if k.past.latestStub == "" {
		return
	}
	b.AddForm(run.UnfoldTool, llm.Form{
		Name:    "open_report",
		Purpose: "the user asks about or agrees to a report or answer that is not shown",
		Example: "Tell me more about the second one",
		Effect:  llm.Reads,
		Fixed:   map[string]string{"query": k.past.latestStub},
	})
}
