package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func described(t *testing.T, schema string) remoteTool {
	t.Helper()
	tool := &sdk.Tool{Name: "odd"}
	if err := json.Unmarshal([]byte(schema), &tool.InputSchema); err != nil {
		t.Fatal(err)
	}
	return (&server{name: "s"}).describe(tool)
}

func TestSchemasBecomePortable(t *testing.T) {
	for _, c := range []struct{ schema, properties, required string }{
		{`null`, `{}`, ``},
		{`{"type":"string","not":{},"enum":[1],"properties":7}`, `{}`, ``},
		{
			`{"$schema":"x","properties":{"a":{"type":"string","description":"A","pattern":"(?=x)"}},` +
				`"required":["a","a","gone",1]}`,
			`{"a":{"description":"A","type":"string"}}`,
			`["a"]`,
		},
		{
			`{"properties":{"a":{"type":"array"},"o":{"type":"object"}}}`,
			`{"a":{"items":{},"type":"array"},"o":{"additionalProperties":true,"properties":{},"type":"object"}}`,
			``,
		},
		{
			`{"properties":{"o":{"type":"object","properties":{},"additionalProperties":true}}}`,
			`{"o":{"additionalProperties":true,"properties":{},"type":"object"}}`,
			``,
		},
		{
			`{"properties":{"a":{"type":["integer","null"],"required":true,"minimum":"1"},` +
				`"b":{"type":["text",{}]},"c":true}}`,
			`{"a":{"type":"integer"},"b":{},"c":{}}`,
			``,
		},
		{
			`{"oneOf":[{"properties":{"k":{"const":"a"}},"required":["k"]},{"properties":{"k":{"const":"b"},"n":{}}}]}`,
			`{"k":{"anyOf":[{"enum":["a"]},{"enum":["b"]}]},"n":{}}`,
			``,
		},
		{
			`{"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}},"required":["b"]}]}`,
			`{"a":{},"b":{}}`,
			`["a","b"]`,
		},
		{
			`{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"},` +
				`"x":{"$ref":"#/gone"},"y":{"$ref":"https://example.com"}}}}}`,
			`{"next":{},"x":{},"y":{}}`,
			``,
		},
	} {
		want := `{"properties":` + c.properties + `,"type":"object"}`
		if c.required != "" {
			want = `{"properties":` + c.properties + `,"required":` + c.required + `,"type":"object"}`
		}
		if got := string(described(t, c.schema).Schema); got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.schema, got, want)
		}
	}
	const free = `{"additionalProperties":true,"properties":{},"type":"object"}`
	if got := string(described(t, `{"type":"object","additionalProperties":true}`).Schema); got != free {
		t.Errorf("a tool that takes any keys has %s", got)
	}
}

func TestHopelessSchemaMovesToTheDescription(t *testing.T) {
	var defs []string
	for i := range 30 {
		next := fmt.Sprintf(`{"$ref":"#/d%d"},`, i+1)
		defs = append(defs, fmt.Sprintf(`"d%d":{"anyOf":[%s{}]}`, i, strings.Repeat(next, 10)))
	}
	for _, schema := range []string{
		`{"properties":{"filter[name]":{}}}`,
		`{"properties":{"a":{"description":"` + strings.Repeat("a", 100_000) + `"}}}`,
		`{"$ref":"#/d0",` + strings.Join(defs, ",") + `}`,
	} {
		got := described(t, schema)
		if !strings.Contains(string(got.Schema), `"properties":{}`) ||
			!strings.Contains(got.Description, "Arguments: "+schema[:15]) ||
			len(got.Description) > maxSchema+100 {
			t.Errorf("%.50s: got %s and %.100s", schema, got.Schema, got.Description)
		}
	}
}
