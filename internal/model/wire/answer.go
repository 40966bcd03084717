package wire

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/pkg/llm"
)

// markers is a pair around reasoning. One that has no end only introduces the answer.
type markers struct{ start, end string }

var reasoningMarkers = []markers{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<scratchpad>", "</scratchpad>"},
	{"<seed:think>", "</seed:think>"},
	{"<mm:think>", "</mm:think>"},
	{"<think:opensource>", "</think:opensource>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|START_THINKING|>", "<|END_THINKING|>"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|inner_prefix|>", "<|inner_suffix|>"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis<|message|>", "<|end|>"},
	{"<|think|>", "<|end|>"},
	{"<|content_thinking|>", "<|end_message|>"},
	{"<|open|>think<|sep|>", "<|close|>think<|sep|>"},
	{"to=self<|message|>", "<|eom|>"},
	{"Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"},
	{start: "<|start|>assistant"},
	{start: "<|channel|>final<|message|>"},
	{start: "<|channel|>commentary<|message|>"},
	{start: "<|START_RESPONSE|>"},
	{start: "<|begin_of_solution|>"},
	{start: "<|message_model|>"},
	{start: "<|content_text|>"},
	{start: "<|end_message|>"},
	{start: "<|open|>response<|sep|>"},
}

// endMarkers are left at the end of an answer by servers that do not know them.
var endMarkers = []string{"<|return|>", "<|end|>", "<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<|END_RESPONSE|>",
	"<|end_of_solution|>", "[END FINAL RESPONSE]", "<|end_message|>", "<|close|>response<|sep|>"}

// Answer separates an answer from the reasoning that some models write ahead of it, between markers that may be split
// across pieces, and from calls written as text. Once the answer has begun, a marker of reasoning is only text.
type Answer struct {
	onDelta         func(llm.Delta)
	calls           TextCallReader
	text, reasoning strings.Builder
	// held may be the start of a marker.
	held string
	// closing is the marker that ends the reasoning now being read.
	closing string
	// shown is how much of text onDelta has had. If paused is set, it gets no more until the reply is whole.
	shown  int
	paused bool
	// sawEnd is set once a marker that ends reasoning has turned up in text.
	sawEnd bool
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
			a.add(rest)
			return
		}
	}
}

func (a *Answer) readStart(text string) (rest string) {
	for _, m := range reasoningMarkers {
		if rest, ok := strings.CutPrefix(text, m.start); ok {
			a.closing = m.end
			return rest
		}
		if strings.HasPrefix(m.start, text) {
			a.held = text
			return ""
		}
	}
	a.add(text)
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

// add shows as much of the answer as cannot be part of a call.
func (a *Answer) add(piece string) {
	a.text.WriteString(piece)
	if thought, answer, ok := a.cutUnopened(len(piece)); ok {
		a.withdraw()
		a.Think(thought)
		a.Say(answer)
		return
	}
	if a.paused {
		return
	}
	var safe int
	safe, a.paused = a.calls.Safe(a.text.String(), a.shown)
	a.show(a.text.String()[:safe])
}

// show takes the whole answer so far.
func (a *Answer) show(text string) {
	if a.onDelta != nil && len(text) > a.shown {
		a.onDelta(llm.Delta{Text: text[a.shown:]})
	}
	a.shown = len(text)
}

func (a *Answer) withdraw() {
	if a.onDelta != nil && a.shown > 0 {
		a.onDelta(llm.Delta{Reset: true})
	}
	a.text.Reset()
	a.shown, a.paused = 0, false
}

func (a *Answer) finish() (text, reasoning string, calls []TextCall) {
	if a.closing != "" {
		a.Think(a.held)
	} else {
		a.text.WriteString(a.held)
	}
	shown := a.text.String()[:a.shown]
	text, calls = a.calls.Split(a.text.String())
	text = trimEndMarkers(text)
	if strings.TrimRightFunc(shown, unicode.IsSpace) != text {
		if !strings.HasPrefix(text, shown) {
			a.withdraw()
		}
		a.show(text)
	}
	return text, a.reasoning.String(), calls
}

// cutUnopened finds reasoning that has only an end marker, because the chat template wrote the opening one.
// It looks for that marker in the latest bytes. One that follows a space or a quote, or stands in a code block,
// is only being mentioned.
func (a *Answer) cutUnopened(latest int) (thought, answer string, ok bool) {
	text := a.text.String()
	for _, m := range reasoningMarkers {
		if a.sawEnd || a.reasoning.Len() > 0 {
			break
		}
		if m.end == "" || !strings.Contains(text[max(len(text)-latest-len(m.end), 0):], m.end) ||
			slices.Contains(endMarkers, m.end) {
			continue
		}
		a.sawEnd = true
		thought, answer, _ = strings.Cut(text, m.end)
		quoted := strings.TrimRight(thought, " `\"'") != thought || strings.Count(thought, "```")%2 == 1
		return thought, answer, !quoted && !strings.Contains(thought, m.start)
	}
	return "", "", false
}

func trimEndMarkers(text string) string {
	for _, end := range endMarkers {
		rest, ok := strings.CutSuffix(strings.TrimRightFunc(text, unicode.IsSpace), end)
		if ok && !strings.HasSuffix(rest, " ") {
			text = strings.TrimRightFunc(rest, unicode.IsSpace)
		}
	}
	return text
}
