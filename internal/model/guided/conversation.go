package guided

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// conversation is a history in plain text, which every chat template can carry. A turn is one message of the
// user's, with the request and a record of what was done for it, and then the assistant's answer.
type conversation struct {
	earlier []llm.Message
	// current is the message of the turn under way, and request is the user's part of it.
	current llm.Message
	request string
	// parts are those of the request that are to be carried out, and notes the rest of it.
	parts []llm.Task
	notes string
	// now is the time of the request. Most questions leave it out, as it tempts a small model to bad arithmetic.
	now string
	// done holds the calls of this turn, and doneEarlier those of the turns before.
	done, doneEarlier []record
	// prepared names the action that the latest call was made for. See llm.Form.Needs.
	prepared string
	// steered is set if the user has spoken since the latest call.
	steered bool
}

// record is a call with its result.
type record struct {
	action
	call   llm.Call
	args   string
	result llm.Message
}

func read(messages []llm.Message, actions []action) conversation {
	c := conversation{current: llm.Message{Role: llm.User}}
	calls := map[string]llm.Call{}
	for _, m := range messages {
		switch {
		case m.Role == llm.User:
			c.addRequest(m)
			c.current.Images = append(c.current.Images, m.Images...)
		case m.Role == llm.ToolResult:
			r := record{call: calls[m.CallID], result: m}
			r.action, r.args = recognise(actions, r.call)
			c.done = append(c.done, r)
			c.steered = false
			c.add(r.String())
		case len(m.Calls) > 0:
			c.prepared = ""
			if m.Opaque != nil && m.Opaque.Source == source {
				c.prepared = wire.Unpack[string](m)
			}
			for _, call := range m.Calls {
				calls[call.ID] = call
			}
		default:
			if c.current.Text != "" {
				c.earlier = append(c.earlier, c.current)
			}
			c.earlier = append(c.earlier, llm.Message{Role: llm.Assistant, Text: m.Text})
			c.current = llm.Message{Role: llm.User}
			c.request, c.parts, c.notes, c.prepared = "", nil, "", ""
			c.doneEarlier = append(c.doneEarlier, c.done...)
			c.done = nil
		}
	}
	return c
}

// addRequest takes in a message of the user's. One without a brief is all request.
func (c *conversation) addRequest(m llm.Message) {
	brief := cmp.Or(m.Brief, &llm.Brief{Request: m.Text})
	request := strings.TrimSpace(brief.Request)
	c.add("Request: " + strings.TrimSpace(request+"\n\n"+brief.Remarks))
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

func (c *conversation) add(paragraph string) {
	if c.current.Text != "" {
		c.current.Text += "\n\n"
	}
	c.current.Text += paragraph
}

// ending returns the conversation with a question at its end.
func (c conversation) ending(question string) []llm.Message {
	c.add(question)
	return append(slices.Clone(c.earlier), c.current)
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
	} else if lines := strings.Count(text, "\n") + 1; lines > 1 {
		outcome = fmt.Sprintf("Result (%d lines)", lines)
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fmt.Sprintf("You did: %s %s\n%s:\n%s\n%s\n%[4]s", r.name, r.args, outcome, fence, text)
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
