package wire

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/llm"
)

// idBytes makes an id that every provider accepts: Mistral wants exactly nine letters or digits.
const idBytes = 9

// Rules are a provider's demands on a history, beyond those that Arrange always meets.
type Rules struct {
	// Source is the only one whose opaque data is kept.
	Source string
	// AcceptsID says which call ids may stay as they are.
	AcceptsID func(id string) bool
	// Alternate forbids a user's message straight after another, or after a tool result.
	Alternate bool
}

// Arrange returns a history that starts and ends on the user's side, never has the assistant
// speak twice in a row, and has no blank message and no repeated call id.
// It only inserts, and each decision depends only on earlier messages. So the result for a longer history
// begins with that for a shorter one, and prompt caches hit.
func Arrange(messages []llm.Message, rules Rules) []llm.Message {
	arranged := make([]llm.Message, 0, len(messages)+1)
	ids := idMap{accepts: rules.AcceptsID, uses: map[string]int{}, current: map[string]string{}}
	noUser := llm.Message{Role: llm.User, Text: "(no new message)"}
	previous := llm.Assistant
	for _, m := range messages {
		switch {
		case m.Role == llm.Assistant && previous == llm.Assistant:
			arranged = append(arranged, noUser)
		case m.Role == llm.User && previous != llm.Assistant && rules.Alternate:
			arranged = append(arranged, llm.Message{Role: llm.Assistant, Text: "(interrupted)"})
		}
		if strings.TrimSpace(m.Text) == "" {
			m.Text = ""
			if len(m.Calls)+len(m.Images) == 0 {
				m.Text = "(empty)"
			}
		}
		if m.Opaque != nil && m.Opaque.Source != rules.Source {
			m.Opaque = nil
		}
		m.Calls = slices.Clone(m.Calls)
		for i := range m.Calls {
			m.Calls[i].ID = ids.assign(m.Calls[i].ID)
		}
		m.CallID = ids.current[m.CallID]
		arranged = append(arranged, m)
		previous = m.Role
	}
	if previous == llm.Assistant {
		arranged = append(arranged, noUser)
	}
	return arranged
}

type idMap struct {
	accepts func(string) bool
	uses    map[string]int
	current map[string]string
}

func (m idMap) assign(id string) string {
	mapped := id
	if m.uses[id] > 0 || !m.accepts(id) {
		sum := sha256.Sum256(fmt.Append(nil, m.uses[id], "/", id))
		mapped = base32.StdEncoding.EncodeToString(sum[:])[:idBytes]
	}
	m.uses[id]++
	m.current[id] = mapped
	return mapped
}

// IsPlain reports whether s will do as a tool's name or a call's id at OpenAI and Anthropic.
func IsPlain(s string) bool {
	return s != "" && len(s) <= 64 && !strings.ContainsFunc(s, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// The first pair keeps an escaped backslash from being read as the start of an escape.
var unescapeHTML = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// Arguments returns a call's arguments as the same text before and after the call has been stored as JSON.
func Arguments(call llm.Call) string {
	data, err := json.Marshal(call.Args)
	if err != nil || data[0] != '{' {
		return "{}"
	}
	return unescapeHTML.Replace(string(data))
}

// Schema returns a tool's schema, or one for no arguments.
func Schema(tool llm.Tool) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Schema
}
