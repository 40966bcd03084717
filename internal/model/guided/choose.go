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
	if find(first, "read_file") != nil && find(first, "create_file") != nil {
		examples += example("Sum up a.txt in b.txt", "read_file", "create_file")
	}
	if find(first, "add_to_file") != nil && find(first, "remind") != nil {
		examples += example("Put tea on a.txt, and nudge me at 5", "add_to_file", "remind")
	}
	return "Actions:\n" + answerAction + ": general knowledge, chat, or what you know already\n" + describe(first) +
		otherAction + ": see more tools\n\nExamples:\n" + examples + example("What is my cat called?", answerAction)
}

func common(actions []action) []action {
	return slices.DeleteFunc(slices.Clone(actions), func(a action) bool { return !a.common() })
}

func example(request string, steps ...string) string {
	return fmt.Sprintf("%s {\"steps\":%s}\n", request, encode(steps))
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
	return a.takesFile() && s.Doing.File == "" && len(s.named) > 0 && len(s.choicesFor(a)) == 0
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

// choices is the schema of a plan from the first list. It allows all that the list shows, even what makes no sense
// by now: a model that is barred from its choice ends up with whichever name begins alike.
func (s *step) choices(suggested []action) json.RawMessage {
	names := namesOf(slices.Concat(common(s.actions), suggested))
	return object(property{"steps", listOf(oneOf(append(names, answerAction, otherAction)), maxPlanned)})
}

// choose returns the steps that the model lists. There are none if it only wants to answer.
func (s *step) choose(ctx context.Context, advice string) ([]job, error) {
	suggested, _ := s.lists()
	var question string
	if len(suggested) > 0 {
		question = "More actions:\n" + describe(suggested)
	}
	if len(s.done) == 0 && len(s.named) == 0 {
		question += s.listing()
	}
	written, err := s.ask(ctx, question+advice+`Which {"steps"}?`, s.choices(suggested), nil)
	if err != nil {
		return nil, err
	}
	var listed struct{ Steps []string }
	if json.Unmarshal([]byte(written), &listed) != nil || len(listed.Steps) == 0 {
		return nil, s.unguided(written)
	}
	var jobs []job
	for i, name := range listed.Steps {
		if name == otherAction && !slices.Contains(listed.Steps[:i], otherAction) {
			if name, err = s.chooseOther(ctx); err != nil {
				return nil, err
			}
		}
		if find(s.actions, name) != nil {
			jobs = append(jobs, job{Action: name})
		}
	}
	return jobs, nil
}

// chooseOther returns the name that the model picks from the second list.
func (s *step) chooseOther(ctx context.Context) (string, error) {
	_, rest := s.lists()
	shown := rest[:min(len(rest), maxDescribed)]
	list := strings.TrimSpace(describe(shown) + strings.Join(namesOf(rest[len(shown):]), ", "))
	written, err := s.ask(ctx, "More actions:\n"+list+"\nWhich of these? If none fits, choose answer.",
		object(property{"action", oneOf(append(namesOf(rest), answerAction))}), nil)
	if err != nil {
		return "", err
	}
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
