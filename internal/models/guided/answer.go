package guided

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/pkg/llm"
)

var answerOpening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:\x60{3}json\s*)?\{\s*"reply"\s*:\s*"`) })

// answer returns what the user is told. With mayAct, the model may choose a further action instead, and the text is then empty.
// The question leans towards the answer: asked only what to do next, a small model never stops.
func (s *step) answer(ctx context.Context, mayAct bool) (text string, next *action, err error) {
	question, schema := `Give your {"reply"} to the request`, object(property{"reply", anyText})
	if !slices.ContainsFunc(s.done, func(r record) bool { return r.effect() != llm.Delegates }) {
		question = s.clock() + question
	}
	if mayAct {
		suggested, _ := s.lists()
		question, schema = question+`, or the next {"action"} if a part of it is not done`, anyOf([]json.RawMessage{schema, s.choices(suggested)})
	}
	p := preview{step: s}
	written, err := s.ask(ctx, question+".", schema, p.add)
	if err != nil {
		s.withdraw()
		return "", nil, err
	}
	text, ok := replyIn(written)
	switch {
	case !ok && mayAct:
		next, err = s.chosen(ctx, written)
	case !ok:
		err = s.unguided(written)
	case s.unfounded(text) == "":
		s.show(strings.TrimPrefix(text, s.shown))
	}
	return text, next, err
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
	if p.written.WriteString(d.Text); p.req.OnDelta == nil || !strings.ContainsAny(d.Text, sentenceEnds+`\`) {
		return
	}
	text, _ := replyIn(p.written.String())
	text = text[:strings.LastIndexAny(text, sentenceEnds)+1]
	if len(text) > len(p.shown) && p.unfounded(text) == "" {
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
