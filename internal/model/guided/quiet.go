package guided

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// findingLength bounds what a model writes on its way to a yes or no.
const findingLength = 160

// quiet reports whether a run that nobody waits for has nothing to tell: no call failed, and each task
// was handed on or has a condition that calls for silence. In doubt the user is told.
func (s *step) quiet(ctx context.Context) (bool, error) {
	if s.Silence == "" || len(s.succeeded()) < len(s.done) {
		return false, nil
	}
	for _, task := range s.openTasks() {
		firstLine, _, _ := strings.Cut(task, "\n")
		if quiet, err := s.quietAbout(ctx, firstLine); err != nil || !quiet {
			return false, err
		}
	}
	return true, nil
}

// quietAbout has the model say whether a task's condition holds. A small one can do that, but often misses
// that there is a condition, and cannot tell which answer means silence. So in English, code settles those two.
func (s *step) quietAbout(ctx context.Context, task string) (bool, error) {
	const wanted = `, "facts": what the result shows, "answer": "yes" or "no"}`
	schema := object(
		property{"condition", shortText(findingLength)},
		property{"facts", shortText(findingLength)},
		property{"answer", yesOrNo},
	)
	clause, silentOn := conditionOf(task)
	question := "Check this condition: " + clause + "\n" + `Give {"condition": it as a question` + wanted
	switch {
	case silentOn == "":
		return false, nil
	case clause == "":
		question = "Does the request have"
		if len(s.tasks()) > 1 {
			question = "Take only this task: " + task + "\nDoes it have"
		}
		question += ` a condition, an "if"? Give {"condition": it as a question or "none"` + wanted
		schema = anyOf([]json.RawMessage{object(property{"condition", oneOf([]string{"none"})}), schema})
	}
	if len(s.done) == 0 {
		question = s.clock() + question
	}
	written, err := s.ask(ctx, question, schema, nil)
	s.thoughts = append(s.thoughts, written)
	var verdict struct{ Condition, Answer string }
	answered := json.Unmarshal([]byte(written), &verdict) == nil
	return answered && verdict.Answer == silentOn && verdict.Condition != "none", err
}

type conditionWords struct{ sentence, condition, hush, tell, limit *regexp.Regexp }

var english = sync.OnceValue(func() conditionWords {
	word := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:` + pattern + `)\b`) }
	return conditionWords{
		sentence:  regexp.MustCompile(`(?i)[.!] |;|\botherwise\b|\b(?:or|,) ?else\b|\bif not\b`),
		condition: regexp.MustCompile(`(?i)\b(if|unless|in case|only\b[^,]*?\bwhen) ([^,]+)`),
		hush: word(`silent|quiet|(?:say|do|send|report) nothing|no need|` +
			`(?:don['’]t|do not|never) (?:tell|message|bother|report|notify|send|say|disturb|ping|alert)|` +
			`HEARTBEAT_OK|NO_REPLY`),
		tell:  word(`tell|send|report|warn|notify|alert|message|ping|remind|let me know|give me|summari[sz]e`),
		limit: word(`only|unless`),
	}
})

// conditionOf returns the condition that a task states in English, and the answer to it that means silence.
// With no condition, that is "no" to any that the model finds. It is "" if the task wants a report in every case.
func conditionOf(task string) (clause, silentOn string) {
	words := english()
	silentOn = "no"
	for _, sentence := range words.sentence.Split(task, -1) {
		match := words.condition.FindStringSubmatch(sentence)
		if match == nil {
			continue
		}
		clause = strings.TrimRight(words.hush.Split(match[2], 2)[0], ". ")
		if words.hush.MatchString(sentence) != strings.EqualFold(match[1], "unless") {
			silentOn = "yes"
			continue // A later sentence may say when to tell, which is the safer question.
		}
		tellsTwice := len(words.tell.FindAllString(task, 2)) > 1
		if tellsTwice && !words.hush.MatchString(task) && !words.limit.MatchString(task) {
			return clause, ""
		}
		return clause, "no"
	}
	return clause, silentOn
}
