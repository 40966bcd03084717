package guided

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/pkg/llm"
)

var answerOpening = lazy.Regexp(`^\s*(?:\x60{3}json\s*)?\{\s*"reply"\s*:\s*"`)

const onlyTalk = "only talk"

// verdict is the model's answer, and what it says of that.
type verdict struct {
	text string
	// more is set if it sees more to do, and claims if it speaks of a change although it has made no call.
	more, claims bool
}

func (s *step) answer(ctx context.Context) (verdict, error) {
	question := `Answer the request. Give {"reply": ..., "i_did": "only talk", "save something" or "set a reminder"}`
	deeds := oneOf([]string{onlyTalk, "save something", "set a reminder"})
	schema := object(property{"reply", anyText}, property{"i_did", deeds})
	if len(s.done) > 0 {
		question = `Answer the request in your own words. Give {"reply": ..., "more_to_do": "no" or "yes"}`
		schema = object(property{"reply", anyText}, property{"more_to_do", yesOrNo})
	}
	for _, j := range s.Skipped {
		question = "Not needed, so not done: " + j.String() + "\n" + question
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
		return verdict{}, cmp.Or(err, s.unguided(written))
	}
	var rest struct {
		More string `json:"more_to_do"`
		Did  string `json:"i_did"`
	}
	_ = json.Unmarshal([]byte(written), &rest) // A reply that was cut off is the answer.
	more := rest.More == "yes" && len(s.Skipped) == 0
	return verdict{text: text, more: more, claims: rest.Did != "" && rest.Did != onlyTalk}, nil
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

// preview shows an answer as it is written: sentence by sentence, and never its JSON.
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
	if len(text) > len(p.shown) && strings.HasPrefix(text, p.shown) {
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
