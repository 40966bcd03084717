package endpoint

import (
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/pkg/agent"
)

// retraction follows streamed text that turns out to be no part of the answer.
const retraction = "(Please disregard that unfinished text.)"

// draft streams a turn's text while the model writes it. The turn's messages then repeat that text, so only
// their rest is added. A stream cannot take anything back, so it says so when an attempt has failed.
type draft struct {
	out    *response
	run    string
	events <-chan agent.Event
	// written is the text of the model's current reply, and streamed what the caller has of it.
	written  strings.Builder
	streamed string
	// earlier holds what was streamed of the replies before it, until a message has repeated that.
	earlier []string
}

// catchUp streams the events that have come so far.
func (d *draft) catchUp() {
	for len(d.events) > 0 {
		d.note(<-d.events)
	}
	d.flush()
}

func (d *draft) note(e agent.Event) {
	switch {
	case e.Type == run.Dropped: // What follows a gap is left to the turn's messages.
		d.events = nil
	case e.ExecutionID != d.run:
	case e.Type == agent.TextDelta:
		d.written.WriteString(e.Text)
	case e.Type == agent.TextReset:
		d.retract()
	case e.Type == agent.ToolStart:
		d.flush()
		d.endReply()
	}
}

func (d *draft) flush() {
	rest, continues := strings.CutPrefix(prose.StripPartialSilence(d.written.String()), d.streamed)
	switch {
	case !continues:
		return
	case d.streamed == "" && strings.Contains(d.out.text.String(), rest): // The model may be repeating a message.
		return
	case d.streamed == "":
		d.out.paragraph(rest)
	default:
		d.out.add(rest)
	}
	d.streamed += rest
}

// retract drops the current reply.
func (d *draft) retract() {
	if d.streamed != "" {
		d.out.paragraph(retraction)
	}
	d.written.Reset()
	d.streamed = ""
}

func (d *draft) endReply() {
	if d.streamed != "" {
		d.earlier = append(d.earlier, d.streamed)
	}
	d.written.Reset()
	d.streamed = ""
}

// complete adds what the caller has not had of a message.
func (d *draft) complete(text string) {
	var unmatched []string
	for _, reply := range d.earlier {
		if rest, repeats := strings.CutPrefix(text+"\n", reply+"\n"); repeats {
			text = strings.TrimSpace(rest)
		} else {
			unmatched = append(unmatched, reply)
		}
	}
	d.earlier = unmatched
	rest, continues := strings.CutPrefix(text, d.streamed)
	switch {
	case text == "" || d.streamed == "":
		d.out.paragraph(text)
	case continues:
		d.out.add(rest)
		d.written.Reset()
		d.streamed = ""
	default: // The events and the messages disagree, so the rest is left to the messages.
		d.retract()
		d.events = nil
		d.out.paragraph(text)
	}
}
