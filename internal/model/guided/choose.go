package guided

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/pkg/llm"
)

// The actions that are no tool's.
const (
	answerAction = "answer"
	otherAction  = "other"
)

const (
	// maxSuggested tools without forms join the first list, if the request seems to speak of them.
	maxSuggested = 2
	// maxDescribed entries of the second list have their purpose shown. The rest have their names.
	maxDescribed = 24
)

// menu is the first list of actions.
func menu(actions []action) string {
	first, examples := common(actions), example("Who painted Guernica?", answerAction)
	for _, a := range first {
		for _, form := range a.forms {
			if form.Example != "" {
				examples += example(form.Example, a.name)
			}
		}
	}
	return "Actions:\n" + answerAction + ": general knowledge, chat, or what you know already\n" + describe(first) +
		otherAction + ": see more tools\n\nExamples:\n" + examples + example("What is my cat called?", answerAction)
}

func common(actions []action) []action {
	return slices.DeleteFunc(slices.Clone(actions), func(a action) bool { return !a.common() })
}

func example(request, action string) string {
	return fmt.Sprintf("%s {\"action\":%q}\n", request, action)
}

func describe(actions []action) string {
	var lines strings.Builder
	for _, a := range actions {
		fmt.Fprintf(&lines, "%s: %s\n", a.name, a.purpose)
	}
	return lines.String()
}

// spent reports whether an action has nothing left to do: no task to hand on, or no file to work on.
func (s *step) spent(a action) bool {
	if a.effect() == llm.Delegates && len(s.openTasks()) == 0 {
		return true
	}
	return a.takesFile() && len(s.named) > 0 && len(s.choicesFor(a)) == 0
}

// lists returns the actions that are not on the first list, the likeliest first.
// suggested are the few tools among them that the request seems to speak of.
func (s *step) lists() (suggested, rest []action) {
	rest = slices.DeleteFunc(slices.Clone(s.actions), action.common)
	words, scores := keywords(s.request), map[string]int{}
	for _, a := range rest {
		scores[a.name] = a.relevance(words)
	}
	slices.SortStableFunc(rest, func(a, b action) int { return scores[b.name] - scores[a.name] })
	for _, a := range rest {
		if len(a.tool.Forms) == 0 && scores[a.name] > 1 && len(suggested) < maxSuggested {
			suggested = append(suggested, a)
		}
	}
	return suggested, rest
}

// choices is the schema of a choice from the first list. It allows all that the list shows, even what makes no sense
// by now: a model that is barred from its choice ends up with whichever name begins alike.
func (s *step) choices(suggested []action) json.RawMessage {
	names := namesOf(slices.Concat(common(s.actions), suggested))
	return object(property{"action", oneOf(append(names, answerAction, otherAction))})
}

// choose returns an action, or nil for the answer.
func (s *step) choose(ctx context.Context, advice string) (*action, error) {
	suggested, _ := s.lists()
	var question string
	if len(suggested) > 0 {
		question = "More actions:\n" + describe(suggested)
	}
	if len(s.done) == 0 && len(s.named) == 0 {
		question += s.listing()
	}
	written, err := s.ask(ctx, question+advice+`Which {"action"}?`, s.choices(suggested), nil)
	if err != nil {
		return nil, err
	}
	return s.chosen(ctx, written)
}

// chosen returns the action that a reply names, by way of the second list if it asks for that.
func (s *step) chosen(ctx context.Context, written string) (*action, error) {
	name, err := s.nameIn(written)
	if err != nil || name != otherAction {
		return find(s.actions, name), err
	}
	_, rest := s.lists()
	shown := rest[:min(len(rest), maxDescribed)]
	list := strings.TrimSpace(describe(shown) + strings.Join(namesOf(rest[len(shown):]), ", "))
	written, err = s.ask(ctx, "More actions:\n"+list+"\nWhich of these? If none fits, choose answer.",
		object(property{"action", oneOf(append(namesOf(rest), answerAction))}), nil)
	if err == nil {
		name, err = s.nameIn(written)
	}
	return find(s.actions, name), err
}

func (s *step) nameIn(written string) (string, error) {
	var choice struct{ Action string }
	if json.Unmarshal([]byte(written), &choice) != nil || choice.Action == "" {
		return "", s.unguided(written)
	}
	return choice.Action, nil
}

// unguided is the error for a reply that its schema did not allow.
func (s *step) unguided(text string) error {
	detail := `its server does not enforce JSON schemas, which "guided" needs; ` +
		`update the server, or remove "guided" in config.json`
	if s.reply.Truncated || text == "" {
		detail = `it reached its output limit before it had chosen what to do; ` +
			`raise max_output_tokens, or set reasoning_effort to "none"`
	}
	return &llm.Error{Cause: llm.Rejected, Model: s.reply.Model, Detail: detail}
}

func namesOf(actions []action) (names []string) {
	for _, a := range actions {
		names = append(names, a.name)
	}
	return names
}

// keywords returns the longer words of a text, without a plural's ending.
func keywords(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(word) > 3 {
			words[strings.TrimSuffix(word, "s")] = true
		}
	}
	return words
}

// relevance counts the words that an action shares with a request. One of its name counts double.
func (a action) relevance(words map[string]bool) (score int) {
	for weight, text := range []string{a.purpose, a.name} {
		for word := range keywords(text) {
			if words[word] {
				score += weight + 1
			}
		}
	}
	return score
}
