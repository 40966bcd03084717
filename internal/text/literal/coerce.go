// This file converts the arguments that a model wrote to the types of its tool's schema.

package literal

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// shape is what conversion needs of a JSON Schema.
type shape struct {
	// Type is a name or a list of names.
	Type                 any
	Properties           map[string]*shape
	Required             []string
	Items                *shape
	AdditionalProperties json.RawMessage
	AnyOf, OneOf         []*shape
}

var wholeFraction = regexp.MustCompile(`^(-?\d+)\.0+$`)

// CoerceArgs gives arguments the types that a schema asks for, where a value can mean only one thing, such as
// "3" for an integer, or a list written as a string. Anything else stays as it is, for the tool to refuse.
func CoerceArgs(args, schema json.RawMessage) json.RawMessage {
	var s shape
	_ = json.Unmarshal(schema, &s) // A part that does not fit converts nothing.
	return s.convert(args)
}

func (s *shape) convert(value json.RawMessage) json.RawMessage {
	if s == nil || len(value) == 0 {
		return value
	}
	choices := s.choices()
	if choices[""] != nil {
		return value
	}
	kind := typeOf(value)
	if choices[kind] == nil && (kind != "integer" || choices["number"] == nil) {
		var readings []json.RawMessage
		for want := range choices {
			if reading := cast(value, want); reading != nil {
				readings = append(readings, reading)
			}
		}
		differs := func(r json.RawMessage) bool { return !bytes.Equal(r, readings[0]) }
		if len(readings) == 0 || slices.ContainsFunc(readings, differs) {
			return value
		}
		value, kind = readings[0], typeOf(readings[0])
	}
	switch fitting := choices[kind]; {
	case len(fitting) == 1 && kind == "object":
		return fitting[0].convertFields(value)
	case len(fitting) == 1 && kind == "array":
		return fitting[0].convertItems(value)
	}
	return value
}

// choices lists a schema's alternatives by their type. Those that allow any are under "".
func (s *shape) choices() map[string][]*shape {
	alternatives := slices.Concat(s.AnyOf, s.OneOf)
	if s.Type != nil || len(alternatives) == 0 {
		alternatives = []*shape{s}
	}
	choices := map[string][]*shape{}
	for _, choice := range alternatives {
		if choice == nil {
			continue
		}
		types, isList := choice.Type.([]any)
		if !isList {
			types = []any{choice.Type}
		}
		for _, t := range types {
			name, _ := t.(string)
			choices[name] = append(choices[name], choice)
		}
	}
	return choices
}

func (s *shape) convertFields(object json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	var other *shape
	_ = json.Unmarshal(object, &fields)
	_ = json.Unmarshal(s.AdditionalProperties, &other)
	changed := false
	for name, value := range fields {
		field, known := s.Properties[name]
		if !known {
			field = other
		}
		if known && !slices.Contains(s.Required, name) && field.isLeftOut(value) {
			delete(fields, name)
		} else {
			fields[name] = field.convert(value)
		}
		changed = changed || !bytes.Equal(fields[name], value)
	}
	if !changed {
		return object
	}
	return encode(fields)
}

// isLeftOut reports a string that stands for no value, in a field that takes no string.
func (s *shape) isLeftOut(value json.RawMessage) bool {
	if s == nil || !slices.Contains([]string{`""`, `"null"`, `"None"`}, string(value)) {
		return false
	}
	choices := s.choices()
	return choices["string"] == nil && choices[""] == nil
}

func (s *shape) convertItems(array json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	_ = json.Unmarshal(array, &items)
	changed := false
	for i, item := range items {
		items[i] = s.Items.convert(item)
		changed = changed || !bytes.Equal(items[i], item)
	}
	if !changed {
		return array
	}
	return encode(items)
}

// cast returns a value as another type, or nil if it is not plainly one.
func cast(value json.RawMessage, want string) json.RawMessage {
	kind := typeOf(value)
	var text string
	read := value
	if kind == "string" && json.Unmarshal(value, &text) == nil {
		read, _ = JSON(text)
	}
	if want == "integer" {
		read = wholeFraction.ReplaceAll(read, []byte("$1"))
	}
	switch got := typeOf(read); {
	case kind == "null" || want == "null":
		return nil
	case got == want, got == "integer" && want == "number":
		return read
	case want == "string" && kind != "array" && kind != "object":
		return encode(string(value))
	case want == "array" && !strings.HasPrefix(strings.TrimSpace(text), "["):
		// Text with a comma or a line break could be one item or several, so it is left alone.
		if got == "object" || !strings.ContainsAny(text, ",\n") {
			return slices.Concat([]byte("["), value, []byte("]"))
		}
	}
	return nil
}

// encode cannot fail, as all that it gets was decoded from JSON.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

func typeOf(value json.RawMessage) string {
	if len(value) == 0 {
		return ""
	}
	switch value[0] {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if bytes.ContainsAny(value, ".eE") {
		return "number"
	}
	return "integer"
}
