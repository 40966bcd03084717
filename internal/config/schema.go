package config

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	schemaKey  = "$schema"
	schemaFile = "config.schema.json"
)

// Schema returns a JSON Schema of config.json, which gives editors completion and help.
func Schema() []byte {
	root, err := jsonschema.For[Config](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		durationType: {Type: "string"},
		addressType:  {Type: "string"},
	}})
	if err != nil {
		panic(err) // the types are fixed, so any test would show this
	}
	refine(root, reflect.TypeFor[Config](), key{})
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "Vigil's config.json"
	root.Properties[schemaKey] = &jsonschema.Schema{Type: "string", Description: "Where editors find this schema."}
	root.Extra = map[string]any{"allowComments": true, "allowTrailingCommas": true}
	root.Properties["models"].Items.Properties["provider"].Enum = asValues(Providers())
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err)
	}
	return append(data, '\n')
}

// refine adds what the reader knows beyond the Go types.
func refine(s *jsonschema.Schema, t reflect.Type, k key) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if len(s.Types) > 0 { // null is read as unset, but is nothing to suggest
		s.Type, s.Types = s.Types[len(s.Types)-1], nil
	}
	s.Enum = asValues(k.enum)
	switch {
	case k.name == "allowlist":
		s.Type, s.Types, s.Pattern = "", []string{"array", "string"}, `^\*$`
	case k.name == "interval", k.isID() && t.Kind() == reflect.String:
		s.Type, s.Types = "", []string{"string", "number"}
	case t.Kind() == reflect.Slice:
		refine(s.Items, t.Elem(), k)
	case t.Kind() == reflect.Map:
		refine(s.AdditionalProperties, t.Elem(), key{})
	case t.Kind() == reflect.Struct:
		for _, k := range keysOf(t) {
			refine(s.Properties[k.name], k.typ, k)
		}
	}
}

func asValues(names []string) (values []any) {
	for _, name := range names {
		values = append(values, name)
	}
	return values
}
