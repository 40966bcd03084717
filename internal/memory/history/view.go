package history

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// stubBytes is what is left of an old tool result, and leastBytes of any text.
	stubBytes  = 200
	leastBytes = 80

	cutNote   = "\n[… cut to fit the context window …]\n"
	imageNote = "[An image is left out, to fit the context window.]\n"
	// unseenNote is for a result that the model has yet to read. Its last line may claim that a page is whole.
	unseenNote = "\n[… cut to fit the context window; to read this part, ask for less at once …]\n"
)

// view is a run's conversation as its model sees it. What was shortened once stays so.
type view struct {
	// shown has an entry for each message. One without a role is left out.
	shown []llm.Message
	// altered is set once a request has differed from what a later turn will load.
	altered bool
}

// fit takes in the messages that are new, and returns the conversation within room tokens, if it can be.
func (v *view) fit(history, own []llm.Message, room int64) []llm.Message {
	v.shown = append(v.shown, history[min(len(v.shown), len(history)):]...)
	v.shown = append(v.shown, own[len(v.shown)-len(history):]...)
	clipAged(v.shown)
	if size(v.shown) > room {
		before := slices.Clone(v.shown)
		v.shrink(len(history), room)
		v.altered = true
		changed := false
		for i, m := range before {
			if changed = changed || size(before[i:i+1]) != size(v.shown[i:i+1]); changed && m.Opaque != nil {
				v.unsign()
				break
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(v.shown), func(m llm.Message) bool { return m.Role == "" })
}

// unsign drops signed reasoning, which is valid only after exactly the messages that it followed. Providers allow no
// gaps in it, so all of it is dropped.
func (v *view) unsign() {
	for i := range v.shown {
		v.shown[i].Opaque = nil
	}
}

// shrink fits the conversation in room tokens, and drops the least useful content first. The run's own messages begin
// at index own.
func (v *view) shrink(own int, room int64) {
	last := len(v.shown) - 1
	for last > 0 && v.shown[last].Role == llm.ToolResult {
		last--
	}
	old, latest := v.shown[:last], v.shown[last:]

	excess := size(v.shown) - room*2/3
	for i := 0; i < len(old) && excess > 0; i++ {
		excess -= size(old[i : i+1])
		switch m := &old[i]; {
		case m.Role == llm.ToolResult:
			shorten(m, stubBytes, stubBytes)
		case i < own || m.Role != llm.User:
			shorten(m, bytesOf(room/4), stubBytes)
		}
		excess += size(old[i : i+1])
	}
	level(latest, max(room-size(old), room/2))
	if size(v.shown) <= room {
		return
	}

	// The summary and the run's instructions are never left out, and so may take only half of what remains.
	left := room - size(latest)
	for i := range old {
		if old[i].Role == llm.User {
			shorten(&old[i], max(bytesOf(left/2), stubBytes), bytesOf(left/2))
		}
	}
	excess = size(old) - left*3/4
	for i, m := range old {
		if excess <= 0 && m.Role != llm.ToolResult { // Results go with their call.
			break
		}
		if m.Role != llm.User || i > 0 && i < own {
			excess -= size(old[i : i+1])
			old[i] = llm.Message{}
		}
	}
	level(v.shown, room)
}

// level shortens the longest messages until all fit in room tokens.
func level(messages []llm.Message, room int64) {
	for limit := bytesOf(room); size(messages) > room && limit >= leastBytes; limit = limit * 7 / 8 {
		for i := range messages {
			shorten(&messages[i], limit, limit)
		}
	}
}

// shorten cuts a message's text to text bytes, and its reasoning, images and arguments to other bytes each. It does
// not modify the slices that the message shares with others.
func shorten(m *llm.Message, text, other int) {
	images := len(m.Images)
	for len(m.Images) > 0 && bytesOf(llm.Message{Images: m.Images}.EstimateTokens()) > other {
		m.Images = m.Images[1:]
	}
	leftOut := strings.Repeat(imageNote, images-len(m.Images))
	if m.Brief != nil {
		m.Brief = shortBrief(*m.Brief, leftOut, text)
	}
	note := cutNote
	if m.Role == llm.ToolResult && text > stubBytes {
		note = unseenNote
	}
	m.Text = cutWith(note, leftOut+m.Text, text)
	m.Reasoning = cut(m.Reasoning, other)
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		if len(call.Args) > other {
			m.Calls[i].Args = shortArgs(call.Args, other)
		}
	}
}

// shortBrief cuts a brief as shorten does its message. The request gets leftOut before it,
// and shares limit with the remarks.
func shortBrief(brief llm.Brief, leftOut string, limit int) *llm.Brief {
	request := leftOut + brief.Request
	remarks := cut(brief.Remarks, max(limit-len(request), limit/3))
	short := brief.Map(func(part string) string { return cut(part, limit) })
	short.Request, short.Remarks = cut(request, limit-len(remarks)), remarks
	return &short
}

// shortArgs cuts the long values of a call, which remains a JSON object.
func shortArgs(args json.RawMessage, limit int) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) == nil {
		for name, value := range fields {
			if len(value) > limit/2 {
				text := string(value)
				_ = json.Unmarshal(value, &text) // Any other value is cut as its JSON.
				fields[name], _ = json.Marshal(cut(text, limit/2))
			}
		}
		if short, err := json.Marshal(fields); err == nil && len(short) <= limit {
			return short
		}
	}
	return json.RawMessage("{}")
}

// cut takes out a text's middle, as a question or a conclusion may stand at either end.
func cut(text string, limit int) string { return cutWith(cutNote, text, limit) }

func cutWith(note, text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := max(limit-len(note), 0)
	return clip.Head(text, kept*2/3) + note + clip.Tail(text, kept/3)
}

func size(messages []llm.Message) (tokens int64) {
	for _, m := range messages {
		if m.Role != "" {
			tokens += m.EstimateTokens()
		}
	}
	return tokens
}
