package guided

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// property is a required member of an object.
type property struct {
	name   string
	schema json.RawMessage
}

var (
	anyText = json.RawMessage(`{"type":"string"}`)
	yesOrNo = json.RawMessage(`{"enum":["yes","no"]}`)
)

// object keeps the properties in order, which a map would not: a model writes them in the order of the schema.
func object(properties ...property) json.RawMessage {
	var members, names []string
	for _, p := range properties {
		members = append(members, fmt.Sprintf("%s:%s", encode(p.name), p.schema))
		names = append(names, p.name)
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		strings.Join(members, ","), encode(names))
}

func oneOf(values []string) json.RawMessage { return fmt.Appendf(nil, `{"enum":%s}`, encode(values)) }

// listOf allows from one to most items.
func listOf(item json.RawMessage, most int) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"array","items":%s,"minItems":1,"maxItems":%d}`, item, most)
}

func anyOf(schemas []json.RawMessage) json.RawMessage {
	if len(schemas) == 1 {
		return schemas[0]
	}
	return fmt.Appendf(nil, `{"anyOf":%s}`, encode(schemas))
}

// shortText ends a model that would ramble or loop.
func shortText(length int) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"string","maxLength":%d}`, length)
}

// encode leaves <, > and & as they are, since a model reads the result.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Only strings and valid JSON come here.
	return bytes.TrimSpace(out.Bytes())
}
