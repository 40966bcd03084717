package guided

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	purposeBytes = 80
	// maxShownSchema is how much of a whole tool's schema is worth a small model's reading. The server still enforces all of it.
	maxShownSchema = 3000
)

// action is an entry of a list that the model chooses from: a tool's forms of one name, or the whole tool.
type action struct {
	name, purpose string
	tool          agent.Tool
	// forms is empty for the whole tool.
	forms []llm.Form
}

func whole(tool agent.Tool) action {
	return action{name: tool.Name, purpose: clip.Line(tool.Description, purposeBytes), tool: tool}
}

// actionsOf lists all forms, and after them all tools whole, so that a form never hides an argument.
func actionsOf(tools []agent.Tool) []action {
	var actions []action
	for _, tool := range tools {
		for _, form := range tool.Forms {
			if n := len(actions) - 1; n >= 0 && actions[n].name == form.Name {
				actions[n].forms = append(actions[n].forms, form)
			} else {
				actions = append(actions, action{form.Name, form.Purpose, tool, []llm.Form{form}})
			}
		}
	}
	forms := len(actions)
	for _, tool := range tools {
		a := whole(tool)
		if a.name == answerAction || a.name == otherAction || find(actions[:forms], a.name) != nil {
			a.name += "_with_options"
		}
		actions = append(actions, a)
	}
	return actions
}

func find(actions []action, name string) *action {
	if i := slices.IndexFunc(actions, func(a action) bool { return a.name == name }); i >= 0 {
		return &actions[i]
	}
	return nil
}

// common says whether the action is on the first list.
func (a action) common() bool { return len(a.forms) > 0 && !a.forms[0].Rare }

func (a action) effect() llm.Effect {
	if len(a.forms) == 0 {
		return ""
	}
	return a.forms[0].Effect
}

func (a action) takesFile() bool {
	return len(a.forms) > 0 && slices.ContainsFunc(a.forms[0].Fields, func(f llm.Field) bool { return f.File })
}

// questionFor asks for an action's arguments. The schema is nil if it has none to ask for.
func (s *step) questionFor(a action) (question string, schema json.RawMessage) {
	if len(a.forms) == 0 {
		if len(a.tool.Schema) == 0 {
			return "", nil
		}
		return fmt.Sprintf("%sAction: %s. %s\nGive its arguments as JSON, by this schema: %s",
			s.clock(), a.tool.Name, a.tool.Description, clip.Short(string(a.tool.Schema), maxShownSchema)), a.tool.Schema
	}
	if len(a.forms[0].Fields) == 0 {
		return "", nil
	}
	var hints []string
	var schemas []json.RawMessage
	for _, form := range a.forms {
		var properties []property
		for _, field := range form.Fields {
			if hint := field.Name + ": " + field.Hint; field.Hint != "" && !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
			properties = append(properties, property{field.Name, s.schemaFor(a, field)})
		}
		schemas = append(schemas, object(properties...))
	}
	if a.takesFile() && len(s.choicesFor(a)) == 0 {
		question = s.listing()
	}
	if slices.ContainsFunc(a.forms[0].Fields, func(f llm.Field) bool { return f.Dated }) {
		question += s.clock()
	}
	question += fmt.Sprintf("Arguments of %s:\n%s", a.name, strings.Join(hints, "\n"))
	return strings.TrimSpace(question), anyOf(schemas)
}

// valuesFor returns the values that a field is held to, if any.
func (s *step) valuesFor(a action, field llm.Field) []string {
	switch {
	case field.File:
		return s.choicesFor(a)
	case field.Task && (len(s.earlier) == 0 || len(s.named) > 0): // Otherwise the request may lean on what was said before.
		return s.openTasks()
	}
	return nil
}

// onlyArguments returns an action's arguments if there is no choice about them.
func (s *step) onlyArguments(a action) (string, bool) {
	if len(a.forms) != 1 || len(a.forms[0].Fields) != 1 {
		return "", false
	}
	field := a.forms[0].Fields[0]
	values := s.valuesFor(a, field)
	if len(values) != 1 || a.typeOf(field) != "string" {
		return "", false
	}
	return string(encode(map[string]string{field.Name: values[0]})), true
}

// typeOf returns the type of a field in its tool's schema.
func (a action) typeOf(field llm.Field) string {
	var schema struct {
		Properties map[string]struct{ Type string }
	}
	_ = json.Unmarshal(a.tool.Schema, &schema) // What is unknown counts as text.
	return cmp.Or(schema.Properties[field.Name].Type, "string")
}

func (s *step) schemaFor(a action, field llm.Field) json.RawMessage {
	schema := anyText
	if choices := s.valuesFor(a, field); len(choices) > 0 {
		schema = oneOf(choices)
	} else if field.Pattern != "" {
		schema = encode(map[string]string{"type": "string", "pattern": field.Pattern})
	}
	switch kind := a.typeOf(field); kind {
	case "array":
		return fmt.Appendf(nil, `{"type":"array","items":%s,"minItems":1}`, schema)
	case "integer", "number", "boolean":
		return encode(map[string]any{"type": kind})
	}
	return schema
}

// arguments adds the form's fixed arguments to what the model wrote.
func (a action) arguments(written string) (json.RawMessage, bool) {
	var args map[string]json.RawMessage
	if json.Unmarshal([]byte(written), &args) != nil || args == nil {
		return nil, false
	}
	if len(a.forms) == 0 {
		return json.RawMessage(written), true
	}
	filled := max(0, slices.IndexFunc(a.forms, func(f llm.Form) bool { return hasFields(f, args) }))
	for name, value := range a.forms[filled].Fixed {
		args[name] = encode(value)
	}
	return encode(args), true
}

func hasFields(form llm.Form, args map[string]json.RawMessage) bool {
	return !slices.ContainsFunc(form.Fields, func(f llm.Field) bool { return args[f.Name] == nil })
}

// recognise returns the action that a call stands for, and its arguments without those that are fixed.
func recognise(actions []action, call llm.Call) (action, string) {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(call.Args, &args) // They are an object.
	for _, a := range actions {
		if a.tool.Name != call.Name {
			continue
		}
		if len(a.forms) == 0 {
			return a, string(encode(args))
		}
		for _, form := range a.forms {
			fits := hasFields(form, args) && len(args) == len(form.Fields)+len(form.Fixed)
			for name, value := range form.Fixed {
				fits = fits && string(args[name]) == string(encode(value))
			}
			if fits {
				for name := range form.Fixed {
					delete(args, name)
				}
				return a, string(encode(args))
			}
		}
	}
	return action{name: call.Name}, cmp.Or(string(call.Args), "{}")
}
