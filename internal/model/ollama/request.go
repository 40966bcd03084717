package ollama

import (
	"encoding/json"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

type request struct {
	Model    string          `json:"model"`
	Stream   bool            `json:"stream"`
	Messages []message       `json:"messages"`
	Tools    []tool          `json:"tools,omitempty"`
	Format   json.RawMessage `json:"format,omitempty"`
	// Think is false or a level.
	Think   any     `json:"think,omitempty"`
	Options options `json:"options"`
	// Truncate is always false. Otherwise the server drops messages that do not fit, and says nothing.
	Truncate bool `json:"truncate"`
}

// options override the Modelfile, so those that the config leaves open are left out.
type options struct {
	Window      int64    `json:"num_ctx"`
	MaxOutput   int64    `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type tool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

type message struct {
	Role     string   `json:"role"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   [][]byte `json:"images,omitempty"`
	Calls    []call   `json:"tool_calls,omitempty"`
	ToolName string   `json:"tool_name,omitempty"`
	CallID   string   `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

// thinking maps reasoning_effort onto the values that Ollama takes.
var thinking = map[string]any{
	"none": false, "minimal": "low", "low": "low", "medium": "medium", "high": "high", "xhigh": "high", "max": "max",
}

func (m *model) request(req llm.Request, source string) request {
	body := request{
		Model: m.Model, Stream: true, Format: req.Format,
		Options: options{m.window, m.SentLimit(), m.SentTemperature()},
	}
	if !m.cannotThink.Load() {
		body.Think = thinking[m.SentEffort()]
	}
	if !req.NoToolUse { // There is no other way to forbid calls.
		for _, offered := range req.Tools {
			t := tool{Type: "function"}
			t.Function.Name = offered.Name
			t.Function.Description = offered.Description
			t.Function.Parameters = wire.Schema(offered)
			body.Tools = append(body.Tools, t)
		}
	}
	if req.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: req.System})
	}
	toolNames := map[string]string{}
	for _, said := range wire.Arrange(req.Messages, wire.Rules{Source: source, AcceptsID: wire.IsPlain}) {
		sent := message{
			Role: string(said.Role), Content: said.Text, CallID: said.CallID, ToolName: toolNames[said.CallID],
		}
		if said.Opaque != nil {
			sent.Thinking = said.Reasoning
		}
		for _, image := range said.Images {
			sent.Images = append(sent.Images, image.Data)
		}
		for _, made := range said.Calls {
			c := call{ID: made.ID}
			c.Function.Name, c.Function.Arguments = made.Name, json.RawMessage(wire.Arguments(made))
			sent.Calls = append(sent.Calls, c)
			toolNames[made.ID] = made.Name
		}
		body.Messages = append(body.Messages, sent)
	}
	return body
}
