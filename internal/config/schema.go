package config

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vigil/vigil/internal/channel"
)

const (
	schemaKey  = "$schema"
	schemaFile = "config.schema.json"
)

// Schema returns a JSON Schema of config.json, which gives editors completion and help.
func Schema() []byte {
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		durationType: {Type: "string"},
		addressType:  {Type: "string"},
	}}
	options.TypeSchemas[channelsType] = channelsSchema(options)
	root := schemaOf(reflect.TypeFor[Config](), options)
	refine(root, reflect.TypeFor[Config](), key{})
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "Vigil's config.json"
	root.Properties[schemaKey] = &jsonschema.Schema{Type: "string", Description: "Where editors find this schema."}
	root.Extra = map[string]any{"allowComments": true, "allowTrailingCommas": true}
	root.Properties["models"].Items.Properties["provider"].Enum = asValues(modelProviders())
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err)
	}
	return append(data, '\n')
}

func schemaOf(t reflect.Type, options *jsonschema.ForOptions) *jsonschema.Schema {
	s, err := jsonschema.ForType(t, options)
	if err != nil {
		panic(err) // The types are fixed, so any test would show this.
	}
	return s
}

// channelsSchema has a property for each platform, and allows no other.
func channelsSchema(options *jsonschema.ForOptions) *jsonschema.Schema {
	s := schemaOf(reflect.TypeFor[struct{}](), options)
	s.Properties = map[string]*jsonschema.Schema{}
	for _, p := range channel.Platforms {
		s.Properties[p.Name] = schemaOf(reflect.TypeOf(p.NewSettings()), options)
		s.Properties[p.Name].Description = p.Description
		s.PropertyOrder = append(s.PropertyOrder, p.Name)
	}
	return s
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
	case t.Kind() == reflect.Map && t != channelsType:
		refine(s.AdditionalProperties, t.Elem(), key{})
	case t.Kind() == reflect.Struct, t == channelsType:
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
