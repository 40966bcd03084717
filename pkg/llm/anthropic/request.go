package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// defaultMaxTokens has room for thinking, and is within every current model's limit.
const defaultMaxTokens = 32_000

type request struct {
	Model        string   `json:"model"`
	Stream       bool     `json:"stream"`
	MaxTokens    int64    `json:"max_tokens"`
	Temperature  *float64 `json:"temperature,omitempty"`
	Thinking     kind     `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	CacheControl kind      `json:"cache_control"`
	Tools        []tool    `json:"tools,omitempty"`
	System       []block   `json:"system,omitempty"`
	Messages     []message `json:"messages"`
	ToolChoice   kind      `json:"tool_choice,omitzero"`
}

type kind struct {
	Type string `json:"type"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	// Thinking is sent even when empty, as it is by default on newer models.
	Thinking  *string         `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   wire.Text       `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Source    *imageSource    `json:"source,omitempty"`

	CacheControl kind `json:"cache_control,omitzero"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// request caches after the system prompt, which all of an agent's runs share, and at the end, by the top-level setting.
// It also marks where the request before ended, since the cache looks only 20 blocks back from a mark, and a step may
// have more.
func (m *model) request(req llm.Request, messages []llm.Message) request {
	cache := kind{"ephemeral"}
	body := request{
		Model: m.Model, Stream: true, MaxTokens: cmp.Or(m.SentLimit(), defaultMaxTokens),
		Temperature: m.SentTemperature(), CacheControl: cache,
	}
	if effort := m.SentEffort(); effort != "" && effort != "none" {
		body.Thinking, body.OutputConfig.Effort = kind{"adaptive"}, effort
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, tool{t.Name, t.Description, wire.Schema(t)})
	}
	if req.NoToolUse && len(req.Tools) > 0 {
		body.ToolChoice = kind{"none"}
	}
	if !isBlank(req.System) {
		body.System = []block{{Type: "text", Text: req.System, CacheControl: cache}}
	}
	for i, entry := range messages {
		if entry.Role != llm.ToolResult {
			body.Messages = append(body.Messages, message{string(entry.Role), blocks(entry)})
			continue
		}
		if i == 0 || messages[i-1].Role != llm.ToolResult { // A step's results share one message.
			body.Messages = append(body.Messages, message{Role: "user"})
		}
		results := &body.Messages[len(body.Messages)-1]
		results.Content = append(results.Content,
			block{Type: "tool_result", ToolUseID: entry.CallID, Content: wire.Text(entry.Text), IsError: entry.IsError})
	}
	for i := len(body.Messages) - 1; i > 0; i-- {
		if body.Messages[i].Role == "assistant" {
			before := body.Messages[i-1].Content
			before[len(before)-1].CacheControl = cache
			break
		}
	}
	return body
}

func blocks(m llm.Message) []block {
	parts := wire.Unpack[wire.Signed[block]](m).Parts
	if parts == nil {
		for _, image := range m.Images {
			parts = append(parts, block{Type: "image", Source: &imageSource{"base64", image.MIME, image.Data}})
		}
		if m.Text != "" {
			parts = append(parts, block{Type: "text", Text: m.Text})
		}
	}
	isCall := func(b block) bool { return b.Type == "tool_use" }
	return wire.FillCalls(parts, m.Calls, isCall, func(_ block, call llm.Call) block {
		return block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(wire.Arguments(call))}
	})
}
