package guided

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/timewords"
	"github.com/vigil/vigil/pkg/llm"
)

// maxShownSchema is how much of a whole tool's schema a small model is shown. The server still enforces all of it.
const maxShownSchema = 3000

// fill asks for an action's arguments, and returns the call of the real tool.
func (s *step) fill(ctx context.Context, a action) (llm.Call, error) {
	call := newCall(a, json.RawMessage("{}"))
	written := "{}"
	if question, schema := s.questionFor(a); len(schema) > 0 {
		var err error
		written, err = s.ask(ctx, question, schema, nil)
		// No server can compile every schema, and the tool checks its arguments anyway.
		if llm.CauseOf(err) == llm.Rejected {
			written, err = s.ask(ctx, question, json.RawMessage(`{"type":"object"}`), nil)
		}
		if err != nil {
			return call, err
		}
	}
	var given map[string]json.RawMessage
	switch err := json.Unmarshal([]byte(written), &given); {
	case err != nil && s.reply.Truncated:
		call.Invalid = "the reply was cut off at the output limit; do it in smaller pieces"
	case err != nil || given == nil:
		call.Invalid = "the arguments are not a JSON object"
	case len(a.forms) == 0:
		call.Args = json.RawMessage(written)
	default:
		call.Args = s.arguments(a, given)
		only := a.recurring()
		if len(only.forms) > 0 && s.meantToRecur(a, given) && !bytes.Equal(call.Args, s.arguments(only, given)) {
			return s.fill(ctx, only)
		}
	}
	return call, nil
}

// meantToRecur reports whether the request asks for repetition. It goes by the words that the model has copied
// from it, and by any in the request itself that leave no doubt.
func (s *step) meantToRecur(a action, given map[string]json.RawMessage) bool {
	return timewords.Recurs(s.request) || slices.ContainsFunc(a.forms[0].Fields, func(f llm.Field) bool {
		return f.Name == "" && timewords.Repeats(string(given[label(f)]))
	})
}

// questionFor asks for an action's arguments. The schema is empty if there is nothing to ask.
func (s *step) questionFor(a action) (question string, schema json.RawMessage) {
	if len(a.forms) == 0 {
		shown := clip.Short(string(a.tool.Schema), maxShownSchema)
		return fmt.Sprintf("%sAction: %s. %s\nGive its arguments as JSON, by this schema: %s",
			s.clock(), a.tool.Name, a.tool.Description, shown), a.tool.Schema
	}
	var (
		schemas []json.RawMessage
		// wanted has the alternatives for each place in the object.
		wanted [][]string
	)
	for _, form := range a.forms {
		var properties []property
		for _, field := range form.Fields {
			values := s.valuesFor(a, field)
			if len(values) == 1 {
				continue
			}
			if field.File && len(values) == 0 {
				question = s.listing()
			} else if field.Dated {
				question = s.clock()
			}
			place, hint := len(properties), fmt.Sprintf("%q: %s", label(field), cmp.Or(field.Hint, "..."))
			if place == len(wanted) {
				wanted = append(wanted, nil)
			}
			if !slices.Contains(wanted[place], hint) {
				wanted[place] = append(wanted[place], hint)
			}
			properties = append(properties, property{label(field), a.schemaFor(field, values)})
		}
		if len(properties) == 0 {
			return "", nil
		}
		schemas = append(schemas, object(properties...))
	}
	var parts []string
	for _, alternatives := range wanted {
		parts = append(parts, strings.Join(alternatives, " or "))
	}
	subject := job{Action: a.name, File: s.Doing.File}.String()
	if slices.ContainsFunc(s.succeeded(), func(r record) bool { return r.name == a.name }) && s.Doing.File == "" {
		subject = "the next " + subject + ", which is not done yet"
	}
	if (a.appends() || a.makesFile()) && len(s.done) > 0 {
		question += "The request was: " + s.request + "\nWrite only what it asks for, taken from the results. "
	}
	// Shown on one line, the object is written on one, which saves a third of the time.
	return fmt.Sprintf("%sFor %s, give {%s}", question, subject, strings.Join(parts, ", ")), anyOf(schemas)
}

func label(field llm.Field) string { return cmp.Or(field.Label, field.Name) }

// valuesFor returns the values that a field is held to, if any. A single one is not asked for.
func (s *step) valuesFor(a action, field llm.Field) []string {
	switch {
	case (field.File || field.NewFile) && s.Doing.File != "":
		return []string{s.Doing.File}
	case field.File:
		return s.choicesFor(a)
	// A request that follows earlier turns and names no file may depend on them, so the model words that task itself.
	case field.Task && (len(s.earlier) == 0 || len(s.named) > 0):
		return s.tasksFor(a)
	}
	return nil
}

// typeOf returns the type of a field in its tool's schema.
func (a action) typeOf(field llm.Field) string {
	var schema struct {
		Properties map[string]struct{ Type string }
	}
	_ = json.Unmarshal(a.tool.Schema, &schema) // What is unknown counts as text.
	return cmp.Or(schema.Properties[field.Name].Type, "string")
}

// schemaFor asks for one item of a list.
func (a action) schemaFor(field llm.Field, values []string) json.RawMessage {
	switch kind := a.typeOf(field); {
	case kind != "string" && kind != "array":
		return encode(map[string]string{"type": kind})
	case len(values) > 0:
		return oneOf(values)
	case field.Pattern != "":
		return encode(map[string]string{"type": "string", "pattern": field.Pattern})
	}
	return anyText
}

func fits(field llm.Field, value json.RawMessage) bool {
	var text string
	if field.Pattern == "" || json.Unmarshal(value, &text) != nil {
		return value != nil
	}
	matched, _ := regexp.MatchString(field.Pattern, text) // A server has compiled it already.
	return matched
}

// arguments returns those of the first form that the model has filled in, with the values that it was not asked for.
func (s *step) arguments(a action, given map[string]json.RawMessage) json.RawMessage {
	for _, form := range a.forms {
		args, complete := map[string]any{}, true
		for name, value := range form.Fixed {
			args[name] = value
		}
		for _, field := range form.Fields {
			value := given[label(field)]
			if values := s.valuesFor(a, field); len(values) == 1 {
				value = encode(values[0])
			}
			args[field.Name] = value
			complete = complete && fits(field, value)
			if a.typeOf(field) == "array" {
				args[field.Name] = []any{value}
			}
		}
		delete(args, "") // A field without a name is only a help to the model.
		if complete {
			return encode(args)
		}
	}
	return encode(given) // The tool says what is missing.
}
