package guided

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/pkg/llm"
)

var answerOpening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:\x60{3}json\s*)?\{\s*"reply"\s*:\s*"`)
})

// answer returns what the user is told, and whether the model sees more to do.
func (s *step) answer(ctx context.Context) (text string, more bool, err error) {
	question, schema := `Answer the request. Give {"reply": ...}`, object(property{"reply", anyText})
	if len(s.done) > 0 {
		question = `Answer the request in your own words. Give {"reply": ..., "more_to_do": "no" or "yes"}`
		schema = object(property{"reply", anyText}, property{"more_to_do", yesOrNo})
	}
	onlyDelegated := !slices.ContainsFunc(s.done, func(r record) bool { return r.effect() != llm.Delegates })
	if len(s.done) == 0 || onlyDelegated && s.Silence != "" {
		question = s.clock() + question
	}
	if tasks := s.tasks(); len(tasks) > 1 && len(s.openTasks()) < len(tasks) && len(s.openTasks()) > 0 {
		question = "These parts of the request are left:\n" + strings.Join(s.openTasks(), "\n") + "\n" + question
	}
	p := preview{step: s}
	written, err := s.ask(ctx, question, schema, p.add)
	text, ok := replyIn(written)
	if err != nil || !ok {
		s.withdraw()
		return "", false, cmp.Or(err, s.unguided(written))
	}
	var rest struct {
		More string `json:"more_to_do"`
	}
	_ = json.Unmarshal([]byte(written), &rest) // A reply that was cut off is the answer.
	return text, rest.More == "yes", nil
}

// replyIn returns the text of an answer's JSON, which may be unfinished.
func replyIn(written string) (string, bool) {
	opening := answerOpening().FindString(written)
	if opening == "" {
		return "", false
	}
	rest := written[len(opening):]
	for cut := range min(len(rest), len(`\ud83d\ude00`)) + 1 { // It may break off within an escape.
		var text string
		if json.NewDecoder(strings.NewReader(`"`+rest[:len(rest)-cut]+`"`)).Decode(&text) == nil {
			return strings.TrimSpace(text), true
		}
	}
	return "", false
}

// preview shows an answer as it is written: never its JSON, and each sentence only once it has been checked.
type preview struct {
	*step
	written strings.Builder
}

func (p *preview) add(d llm.Delta) {
	if d.Reset {
		p.written.Reset()
		p.withdraw()
	}
	p.written.WriteString(d.Text)
	if p.req.OnDelta == nil || !strings.ContainsAny(d.Text, sentenceEnds+`\`) {
		return
	}
	text, _ := replyIn(p.written.String())
	text = text[:strings.LastIndexAny(text, sentenceEnds)+1]
	if len(text) > len(p.shown) && strings.HasPrefix(text, p.shown) && p.unfounded(text) == "" {
		p.show(text[len(p.shown):])
	}
}

const sentenceEnds = ".!?\n"

func (s *step) show(text string) {
	if s.req.OnDelta != nil && text != "" {
		s.shown += text
		s.req.OnDelta(llm.Delta{Text: text})
	}
}

func (s *step) withdraw() {
	if s.shown != "" {
		s.shown = ""
		s.req.OnDelta(llm.Delta{Reset: true})
	}
}
