package mcp

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

const (
	maxSchema      = 8 << 10
	maxSchemaDepth = 10
	maxSchemaNodes = 1000
)

// object is a JSON object. Servers' schemas fit no struct.
type object = map[string]any

// portable rebuilds a schema from the keywords that every provider accepts, because one that is refused fails every
// request. What it leaves out only loosens the schema, and the server checks the arguments itself. If it reports
// false, it has returned a schema that allows any object.
func portable(schema any) (json.RawMessage, bool) {
	root, _ := schema.(object)
	r := rebuilder{root: root, open: map[string]bool{}}
	top := r.rebuild(root, 0)
	choices, _ := top["anyOf"].([]any)
	for _, choice := range choices { // Not allowed at the top.
		mergeProperties(top, choice.(object))
	}
	properties, _ := top["properties"].(object)
	clean := object{"type": "object", "properties": orEmpty(properties)}
	for _, key := range []string{"required", "additionalProperties"} {
		if top[key] != nil {
			clean[key] = top[key]
		}
	}
	data, err := json.Marshal(clean)
	hasRefusedKey := slices.ContainsFunc(slices.Collect(maps.Keys(properties)), refusedKey)
	if err != nil || len(data) > maxSchema || r.nodes > maxSchemaNodes || hasRefusedKey {
		return json.RawMessage(`{"type":"object","properties":{},"additionalProperties":true}`), false
	}
	return data, true
}

// refusedKey reports whether Anthropic refuses a parameter of this name.
func refusedKey(key string) bool {
	return key == "" || len(key) > maxName || sanitise(key) != strings.ReplaceAll(key, ".", "_")
}

type rebuilder struct {
	root  object
	open  map[string]bool // References that are being expanded.
	nodes int
}

func (r *rebuilder) rebuild(schema any, depth int) object {
	in, _ := schema.(object)
	r.nodes++
	if r.nodes > maxSchemaNodes || depth > maxSchemaDepth {
		return object{}
	}
	out := r.expand(in["$ref"], depth)
	for _, part := range list(in["allOf"]) {
		merge(out, r.rebuild(part, depth+1))
	}
	merge(out, plainKeywords(in))
	if properties, ok := in["properties"].(object); ok {
		rebuilt := object{}
		for name, property := range properties {
			rebuilt[name] = r.rebuild(property, depth+1)
		}
		merge(out, object{"type": "object", "properties": rebuilt})
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if inner, ok := in[key].(object); ok {
			out[key] = r.rebuild(inner, depth+1)
		}
	}
	if takesAnyKey(in) {
		out["additionalProperties"] = true
	}
	var choices []any
	for _, choice := range slices.Concat(list(in["anyOf"]), list(in["oneOf"])) {
		if rebuilt := r.rebuild(choice, depth+1); len(rebuilt) > 0 {
			choices = append(choices, rebuilt)
		}
	}
	if len(choices) > 0 {
		out["anyOf"] = choices
	}
	return complete(out, list(in["required"]))
}

// takesAnyKey reports an object whose keys are free. That has to be said outright,
// as llama.cpp holds a model to the properties that are listed, even if there are none.
func takesAnyKey(in object) bool {
	if other, said := in["additionalProperties"]; said {
		return other == true || other == false && in["patternProperties"] != nil
	}
	isObject := in["type"] == "object" || slices.Contains(list(in["type"]), "object")
	listing := []string{"properties", "$ref", "allOf", "anyOf", "oneOf"}
	lists := slices.ContainsFunc(listing, func(key string) bool { return in[key] != nil })
	return in["patternProperties"] != nil || isObject && !lists
}

// expand returns what a reference within the schema points to. A loop or a dangling one allows anything.
func (r *rebuilder) expand(reference any, depth int) object {
	pointer, _ := reference.(string)
	if !strings.HasPrefix(pointer, "#/") || r.open[pointer] {
		return object{}
	}
	target := r.root
	for key := range strings.SplitSeq(pointer[2:], "/") {
		target, _ = target[key].(object)
	}
	r.open[pointer] = true
	defer delete(r.open, pointer)
	return r.rebuild(target, depth)
}

// plainKeywords returns those that hold no schema, where their values are valid.
func plainKeywords(in object) object {
	out := object{}
	for key, value := range in {
		_, isText := value.(string)
		_, isNumber := value.(float64)
		switch {
		case key == "description" && isText, (key == "minimum" || key == "maximum") && isNumber,
			key == "enum" && len(list(value)) > 0, key == "default" && value != nil:
			out[key] = value
		}
	}
	if in["const"] != nil {
		out["enum"] = []any{in["const"]}
	}
	declared := append([]any{in["type"]}, list(in["type"])...)
	types := slices.DeleteFunc([]any{"string", "number", "integer", "boolean", "array", "object"}, func(t any) bool {
		return !slices.Contains(declared, t)
	})
	if len(types) == 1 {
		out["type"] = types[0]
	}
	return out
}

// complete adds the keywords that providers insist on, and requires only properties that exist.
func complete(out object, required []any) object {
	properties, _ := out["properties"].(object)
	if out["type"] == "object" {
		out["properties"] = orEmpty(properties)
	}
	if out["type"] == "array" && out["items"] == nil {
		out["items"] = object{}
	}
	for _, entry := range required {
		if name, ok := entry.(string); ok && properties[name] != nil {
			merge(out, object{"required": []any{name}})
		}
	}
	return out
}

// merge joins properties and required names. Any other keyword is replaced.
func merge(into, from object) {
	for key, value := range from {
		switch key {
		case "properties":
			mergeProperties(into, from)
		case "required":
			for _, name := range list(value) {
				if !slices.Contains(list(into[key]), name) {
					into[key] = append(list(into[key]), name)
				}
			}
		default:
			into[key] = value
		}
	}
}

// mergeProperties lets a property that both describe, differently, be either.
func mergeProperties(into, from object) {
	have, _ := into["properties"].(object)
	more, _ := from["properties"].(object)
	have = orEmpty(have)
	for name, property := range more {
		if earlier := have[name]; earlier != nil && !reflect.DeepEqual(earlier, property) {
			property = object{"anyOf": []any{earlier, property}}
		}
		have[name] = property
	}
	into["properties"] = have
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func orEmpty(o object) object {
	if o == nil {
		return object{}
	}
	return o
}
