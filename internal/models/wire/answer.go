package wire

import (
	"strings"
	"unicode"

	"github.com/vigil/vigil/pkg/llm"
)

var thinkTags = []string{"<think>", "<thinking>", "<thought>"}

// Answer separates an answer from the reasoning that some models write ahead of it, in tags
// that may be split across pieces. Once the answer has begun, a tag is only text.
type Answer struct {
	onDelta         func(llm.Delta)
	text, reasoning strings.Builder
	// held may be the start of a tag.
	held string
	// closing is the tag that ends the reasoning now being read.
	closing string
}

// Think adds reasoning that the provider sent apart.
func (a *Answer) Think(piece string) { a.reasoning.WriteString(piece) }

// Say adds a piece of the model's text.
func (a *Answer) Say(piece string) {
	rest := a.held + piece
	a.held = ""
	for rest != "" {
		switch {
		case a.closing != "":
			rest = a.readReasoning(rest)
		case a.text.Len() == 0:
			rest = a.readStart(strings.TrimLeftFunc(rest, unicode.IsSpace))
		default:
			a.show(rest)
			return
		}
	}
}

func (a *Answer) readStart(text string) (rest string) {
	for _, tag := range thinkTags {
		if rest, ok := strings.CutPrefix(text, tag); ok {
			a.closing = "</" + tag[1:]
			return rest
		}
		if strings.HasPrefix(tag, text) {
			a.held = text
			return ""
		}
	}
	a.show(text)
	return ""
}

func (a *Answer) readReasoning(text string) (rest string) {
	thought, rest, closed := strings.Cut(text, a.closing)
	if closed {
		a.closing = ""
	} else {
		sure := max(0, len(text)-len(a.closing))
		thought, a.held = text[:sure], text[sure:]
	}
	a.Think(thought)
	return rest
}

func (a *Answer) show(text string) {
	a.text.WriteString(text)
	if a.onDelta != nil && text != "" {
		a.onDelta(llm.Delta{Text: text})
	}
}

func (a *Answer) withdraw() {
	if a.onDelta != nil && a.text.Len() > 0 {
		a.onDelta(llm.Delta{Reset: true})
	}
	a.text.Reset()
}

func (a *Answer) finish() (text, reasoning string) {
	if a.closing != "" {
		a.Think(a.held)
	} else {
		a.show(a.held)
	}
	// Some chat templates write the opening tag themselves. An answer that speaks of the tag sets it off.
	thought, answer, closed := strings.Cut(a.text.String(), "</think>")
	if closed && a.reasoning.Len() == 0 && !strings.Contains(thought, "<think>") && strings.TrimRight(thought, " `\"'") == thought {
		a.withdraw()
		a.Think(thought)
		a.show(strings.TrimSpace(answer))
	}
	return a.text.String(), a.reasoning.String()
}
