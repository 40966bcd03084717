package guided

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

// conversation is a history in plain text, which every chat template can carry. A turn is one message of the
// user's, with the request and a record of what was done for it, and then the assistant's answer.
type conversation struct {
	earlier []llm.Message
	// paragraphs and images make the message of the turn under way, and request is the user's part of it.
	paragraphs []paragraph
	images     []llm.Image
	request    string
	// parts are those of the request that are to be carried out, and notes the rest of it.
	parts []llm.Task
	notes string
	// now is the time of the request. Most questions leave it out, as it tempts a small model to bad arithmetic.
	now string
	// done holds the calls of this turn.
	done []record
	progress
	// steered is set if the user has spoken since the latest call.
	steered bool
}

// paragraph is a request's text, or else the id of a call.
type paragraph struct{ text, call string }

// record is a call with its result.
type record struct {
	action
	call   llm.Call
	args   string
	result llm.Message
	// reply counts the turn's replies up to the one that made the call, and retry is set if that was a second attempt.
	reply int
	retry bool
	// shown is the result as the window has it, and cut is set if that is not all.
	shown string
	cut   bool
}

func read(messages []llm.Message, actions []action) conversation {
	var c conversation
	calls, replies := map[string]llm.Call{}, 0
	for _, m := range messages {
		switch {
		case m.Role == llm.User:
			c.addRequest(m)
			c.images = append(c.images, m.Images...)
		case m.Role == llm.ToolResult:
			r := record{call: calls[m.CallID], result: m, reply: replies, retry: c.Doing.Retry, shown: m.Text}
			r.action, r.args = recognise(actions, r.call)
			c.done = append(c.done, r)
			c.steered = false
			c.paragraphs = append(c.paragraphs, paragraph{call: m.CallID})
		case len(m.Calls) > 0:
			replies++
			c.progress = progress{}
			if m.Opaque != nil && m.Opaque.Source == source {
				c.progress = wire.Unpack[progress](m)
			}
			for _, call := range m.Calls {
				calls[call.ID] = call
			}
		default:
			if len(c.paragraphs) > 0 {
				c.Notes = nil
				c.earlier = c.ending("", 0)
			}
			answer := llm.Message{Role: llm.Assistant, Text: withoutReceipt(m.Text)}
			c = conversation{earlier: append(c.earlier, answer), now: c.now}
		}
	}
	return c
}

// restore takes this turn's calls and progress from the conversation as it was before it was fitted to the window.
func (c *conversation) restore(whole conversation) {
	var dropped []paragraph
	for i, r := range whole.done {
		at := slices.IndexFunc(c.done, func(shown record) bool { return shown.call.ID == r.call.ID })
		whole.done[i].shown = ""
		if at < 0 {
			dropped = append(dropped, paragraph{call: r.call.ID})
		} else {
			whole.done[i].shown = c.done[at].shown
		}
		whole.done[i].cut = len(whole.done[i].shown) < len(r.result.Text)
	}
	c.paragraphs = slices.Insert(c.paragraphs, min(1, len(c.paragraphs)), dropped...)
	c.done, c.progress = whole.done, whole.progress
}

// addRequest takes in a message of the user's. One without a brief is all request.
func (c *conversation) addRequest(m llm.Message) {
	brief := cmp.Or(m.Brief, &llm.Brief{Request: m.Text})
	request := strings.TrimSpace(brief.Request)
	text := "Request: " + strings.TrimSpace(request+"\n\n"+brief.Remarks)
	c.paragraphs = append(c.paragraphs, paragraph{text: text})
	c.request = strings.TrimSpace(c.request + "\n" + request)
	c.now = cmp.Or(brief.Now, c.now)
	c.steered = true
	switch {
	case len(brief.Tasks) > 0:
		c.parts = append(c.parts, brief.Tasks...)
		c.notes += "\n" + brief.Notes
	case len(c.parts) == 0:
		c.parts = []llm.Task{{Text: request}}
	default: // It steers the run, and so holds for every task.
		c.notes += "\n" + request
	}
}

// ending returns the conversation with a question at its end. Its notes together take at most room bytes.
func (c conversation) ending(question string, room int) []llm.Message {
	noted := 0
	for _, note := range c.Notes {
		noted += len(note)
	}
	var texts []string
	for _, p := range c.paragraphs {
		at := slices.IndexFunc(c.done, func(r record) bool { return r.call.ID == p.call })
		if p.text != "" || at < 0 {
			texts = append(texts, p.text)
			continue
		}
		r := c.done[at]
		r.result.Text = r.shown
		note, hasNote := c.Notes[r.call.ID]
		if hasNote && noted > room {
			note = clip.Short(note, len(note)*room/noted)
		}
		if hasNote {
			r.result.Text = note
		}
		texts = append(texts, r.String())
	}
	text := strings.TrimSpace(strings.Join(append(texts, question), "\n\n"))
	return append(slices.Clone(c.earlier), llm.Message{Role: llm.User, Text: text, Images: c.images})
}

func (c conversation) clock() string {
	if c.now == "" {
		return ""
	}
	return "It is now " + c.now + ".\n"
}

// String counts a result's lines, which a small model cannot, and fences it so that it cannot pass for a request.
func (r record) String() string {
	text := strings.TrimRight(r.result.Text, "\n")
	outcome := "Result"
	if r.result.IsError {
		outcome = "It FAILED"
	} else if r.cut {
		outcome = "Result (in part)"
	} else if lines := strings.Count(text, "\n") + 1; lines > 1 {
		outcome = fmt.Sprintf("Result (%d lines)", lines)
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	args := clip.Short(r.args, noteLength)
	return fmt.Sprintf("You did: %s %s\n%s:\n%s\n%s\n%[4]s", r.name, args, outcome, fence, text)
}

// path is the file that a call works on, if any.
func (r record) path() string { return r.tool.TraitsOf(r.call.Args).Path }

// changes reports whether a call is one that changes something if it succeeds.
func (r record) changes() bool { return r.effect() == llm.Saves || r.effect() == llm.Schedules }

func (r record) delegated() bool {
	return !r.result.IsError && (r.effect() == llm.Delegates || r.tool.TraitsOf(r.call.Args).Spawns)
}

// latest returns the calls of the latest reply.
func (c conversation) latest() []record {
	isEarlier := func(r record) bool { return r.reply != c.done[len(c.done)-1].reply }
	return slices.DeleteFunc(slices.Clone(c.done), isEarlier)
}

func (c conversation) succeeded() []record {
	return slices.DeleteFunc(slices.Clone(c.done), func(r record) bool { return r.result.IsError })
}

// sinceSave returns this turn's calls from the latest that saved something. Those before it may be worth making again.
func (c conversation) sinceSave() []record {
	for i, r := range slices.Backward(c.done) {
		if r.effect() == llm.Saves && !r.result.IsError {
			return c.done[i:]
		}
	}
	return c.done
}

// repeats reports whether a call was made already, and would do nothing new.
func (s *step) repeats(call llm.Call) bool {
	a, args := recognise(s.actions, call)
	made := s.sinceSave()
	if a.effect() != llm.Reads {
		made = s.done
	}
	return slices.ContainsFunc(made, func(r record) bool {
		if r.name != a.name {
			return false
		}
		scheduledAlready := a.effect() == llm.Schedules && !r.result.IsError && sameTime(a, r.call, call)
		return scheduledAlready || strings.EqualFold(r.args, args)
	})
}

// sameTime reports whether two calls agree in a field with a pattern, and so differ at most in their wording.
func sameTime(a action, x, y llm.Call) bool {
	var xs, ys map[string]any
	_, _ = json.Unmarshal(x.Args, &xs), json.Unmarshal(y.Args, &ys) // They are objects.
	return slices.ContainsFunc(a.forms, func(form llm.Form) bool {
		return slices.ContainsFunc(form.Fields, func(f llm.Field) bool {
			return f.Pattern != "" && xs[f.Name] != nil && reflect.DeepEqual(xs[f.Name], ys[f.Name])
		})
	})
}
