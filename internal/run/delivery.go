package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

var (
	errNoAnswer      = because(store.NoAnswer, errors.New("the model gave an empty answer, twice"))
	errOnlyReasoning = because(store.NoAnswer, errors.New("the model wrote only reasoning; if that goes on, "+
		"check its server's reasoning parser, or lower its reasoning_effort"))
	errRepeating = because(store.OutOfSteps, errors.New("the model kept repeating itself, and was stopped"))
)

// withNotes adds the footnotes to an answer, and why it may be incomplete.
func (a *active) withNotes(text string, out agent.Outcome) string {
	notes := slices.Clone(a.footnotes)
	switch {
	case out.Repeating:
		notes = append(notes, "I stopped because I kept repeating myself, so this may be unfinished.")
	case out.OutOfSteps && a.Props.Attended:
		notes = append(notes, `I stopped at my limit of steps (max_steps). Say "go on" if there is more to do.`)
	case out.OutOfSteps && !a.Props.Awaited(): // A parent is told by its tool.
		notes = append(notes, "This took all the steps that max_steps allows, so there may be more to do.")
	case out.Truncated:
		notes = append(notes, "The model's output limit (max_output_tokens) cut this short.")
	}
	for _, note := range notes {
		text += "\n\n(" + note + ")"
	}
	return strings.TrimSpace(text)
}

// answerChat sends a turn's answer. Whoever has asked always gets a reply, and no text is sent twice.
func (a *active) answerChat(tx *store.Tx, out agent.Outcome) error {
	answer := prose.StripSilence(out.Text)
	if out.Text == "" { // Some models answer beside a call, and have nothing to add after it.
		answer = a.lastWords()
	}
	text := a.afterAsides(prose.Unsaid(answer, a.sentTexts()...))
	switch {
	case text != "", answer != "", a.lastStepDid(delivers), out.OutOfSteps, out.Repeating:
	case prose.Unsaid(a.lastWords(), a.sentTexts()...) != a.lastWords():
	case a.lastStepDid(spawns): // Asking again would start the work twice.
		text = "(I am working on that in the background.)"
	case out.Text == "" && a.onlyReasoned():
		text = "⚠️ " + markup.Escape("No answer: "+errOnlyReasoning.Error()+".")
	case out.Text == "":
		text = "⚠️ The model gave an empty answer, twice. Please ask again."
	default:
		text = "(Nothing to add.)"
	}
	text = a.withNotes(text, out)
	if text == "" {
		return nil
	}
	return a.say(tx, text)
}

// onlyReasoned reports whether the model's latest reply held reasoning and nothing else.
func (a *active) onlyReasoned() bool {
	replies := a.sinceInput()
	if len(replies) == 0 {
		return false
	}
	last := replies[len(replies)-1]
	return last.Reasoning != "" && last.Text == "" && len(last.Calls) == 0
}

// unanswered returns why a background run has failed although its loop has ended, or nil.
func (a *active) unanswered(out agent.Outcome) error {
	switch {
	case prose.StripSilence(out.Text) != "" || a.lastStepDid(delivers):
		return nil
	case out.Repeating:
		return errRepeating
	case out.OutOfSteps:
		return because(store.OutOfSteps, fmt.Errorf("it ran out of steps after %d (max_steps)", out.Steps))
	case out.Text == "" && !a.lastStepDid(spawns) && a.onlyReasoned():
		return errOnlyReasoning
	case out.Text == "" && !a.lastStepDid(spawns):
		return errNoAnswer
	}
	return nil
}

// report delivers a background run's answer, if it has one that the chat has not had.
func (a *active) report(tx *store.Tx, out agent.Outcome) error {
	answer := prose.StripSilence(out.Text)
	text := prose.Unsaid(answer, a.sentTexts()...)
	if text == "" || !a.Props.SeveralTasks && a.lastStepDid(delivers) && !out.OutOfSteps && !out.Repeating {
		return nil
	}
	if answer == out.Text || a.Origin == "" {
		return a.say(tx, a.withNotes(text, out))
	}
	// Text that comes with a silence token is an all-clear, and is stored with the token.
	// It is sent only if the same all-clear has not been sent since the latest alert.
	reports, err := tx.Reports(a.Origin)
	if err != nil {
		return err
	}
	for _, report := range slices.Backward(reports) {
		earlier := prose.StripSilence(report.Text)
		if prose.SameButForTime(earlier, clip.Short(text, wholeReport)) {
			return nil
		}
		if earlier == report.Text {
			break
		}
	}
	return errors.Join(tx.AddReport(a.Origin, clip.Short(text, wholeReport)+"\n"+prose.HeartbeatOK, a.ExposedBy()),
		a.engine.Outbox.SendAndRecord(tx, a.outgoing(a.withNotes(text, out))))
}

// sinceInput is the part of the transcript that follows the latest input.
func (a *active) sinceInput() []llm.Message {
	for i, m := range slices.Backward(a.loop.Transcript) {
		if m.Role == llm.User {
			return a.loop.Transcript[i+1:]
		}
	}
	return a.loop.Transcript
}

// asides returns what the model has written beside its calls since its last answer.
//
// None is judged by its wording. A turn sends the first at once and the others with its answer, so that a model which
// narrates every step costs the chat one more message. A background run sends all with its report, if it has one.
func (a *active) asides() (texts []string) {
	for i, m := range a.loop.Transcript {
		if m.Role == llm.Assistant && len(m.Calls) == 0 && i < len(a.loop.Transcript)-1 {
			texts = nil
		}
		if text := aside(m); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func aside(m llm.Message) string {
	if len(m.Calls) == 0 {
		return ""
	}
	return prose.StripSilence(m.Text)
}

// sendAside delivers a turn's first aside in the commit that stores its reply, so that it does not wait for the calls.
func (a *active) sendAside(tx *store.Tx, reply llm.Message) error {
	if !a.Props.Attended || aside(reply) == "" || len(a.asides()) > 0 {
		return nil
	}
	if text := prose.Unsaid(aside(reply), a.sentTexts()...); text != "" {
		return a.say(tx, text)
	}
	return nil
}

// afterAsides returns an answer behind the asides that the chat has not had, and says nothing twice.
func (a *active) afterAsides(answer string) string {
	said := a.sentTexts()
	sent := len(said)
	for i, text := range a.asides() {
		if i == 0 && a.Props.Attended {
			continue
		}
		if text = prose.Unsaid(text, said...); text != "" {
			said = append(said, text)
		}
	}
	unsent := said[sent:]
	return strings.TrimSpace(strings.Join(append(unsent, prose.Unsaid(answer, unsent...)), "\n\n"))
}

// wholeAnswer returns the answer of a background run with its asides. A run that chose silence, or that only handed
// its work on, stays silent.
func (a *active) wholeAnswer(final string) string {
	if prose.StripSilence(final) != final || final == "" && a.lastStepDid(spawns) {
		return final
	}
	return a.afterAsides(final)
}

// lastWords is the text beside the latest step's calls.
func (a *active) lastWords() string {
	for _, m := range slices.Backward(a.sinceInput()) {
		if len(m.Calls) > 0 {
			return prose.StripSilence(m.Text)
		}
	}
	return ""
}

// sentTexts returns what the run has sent to the chat since its latest input.
func (a *active) sentTexts() (texts []string) {
	if asides := a.asides(); a.Props.Attended && len(asides) > 0 {
		isFirst := func(m llm.Message) bool { return aside(m) == asides[0] }
		if slices.ContainsFunc(a.sinceInput(), isFirst) {
			texts = append(texts, asides[0])
		}
	}
	for _, done := range a.succeeded(a.sinceInput()) {
		texts = append(texts, done.traits.Says)
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// lastStepDid reports whether the latest step with calls had a successful one with such traits.
func (a *active) lastStepDid(such func(agent.Traits) bool) bool {
	succeeded := map[string]bool{}
	for _, m := range slices.Backward(a.loop.Transcript) {
		if len(m.Calls) > 0 {
			return slices.ContainsFunc(m.Calls, func(c llm.Call) bool {
				return succeeded[c.ID] && such(a.loop.Agent.TraitsOf(c))
			})
		}
		succeeded[m.CallID] = !m.IsError
	}
	return false
}

func delivers(t agent.Traits) bool { return t.Delivers }
func spawns(t agent.Traits) bool   { return t.Spawns }
