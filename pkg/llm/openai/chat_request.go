package openai

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// foreignSignature is what Gemini takes for a call that it did not sign.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

type chatRequest struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int64           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int64           `json:"max_completion_tokens,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	CacheKey            string          `json:"prompt_cache_key,omitempty"`
	Tools               []chatTool      `json:"tools,omitempty"`
	Messages            []chatMessage   `json:"messages"`
	ToolChoice          string          `json:"tool_choice,omitempty"`
	ResponseFormat      *responseFormat `json:"response_format,omitempty"`
}

type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Name   string          `json:"name"`
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

type chatMessage struct {
	Role string `json:"role"`
	// Content is a string, a list of parts, or nil.
	Content          any               `json:"content"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
}

type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Thinking     []chatPart      `json:"thinking,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
	Breakpoint   json.RawMessage `json:"prompt_cache_breakpoint,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

func (c *chat) request(req *llm.Request, q quirks) *chatRequest {
	body := &chatRequest{
		Model: c.Model, Stream: true, MaxTokens: c.SentLimit(), Temperature: c.SentTemperature(),
		ReasoningEffort: c.SentEffort(),
	}
	if !q.has(noUsageOption) {
		body.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if q.has(completionTokens) {
		body.MaxTokens, body.MaxCompletionTokens = 0, c.SentLimit()
	}
	if q.has(effortNone) {
		body.ReasoningEffort = "none"
	}
	body.Tools = make([]chatTool, 0, len(req.Tools))
	for _, tool := range req.Tools {
		schema := wire.Schema(tool)
		if q.has(nullOptions) {
			schema = allowNull(schema)
		}
		body.Tools = append(body.Tools, chatTool{"function", function{tool.Name, tool.Description, schema}})
	}
	if req.NoToolUse && len(req.Tools) > 0 {
		body.ToolChoice = "none"
	}
	if req.Format != nil {
		body.ResponseFormat = &responseFormat{Type: "json_schema"}
		body.ResponseFormat.JSONSchema.Name, body.ResponseFormat.JSONSchema.Schema = "reply", req.Format
	}
	if req.System != "" {
		body.Messages = append(body.Messages, chatMessage{Role: "system", Content: req.System})
		if cachesAtBreakpoints(c.Model) && !q.has(noBreakpoint) {
			body.Messages[0].Content = []chatPart{{Type: "text", Text: req.System, Breakpoint: breakpoint}}
			body.CacheKey = cacheKey(req.System)
		}
	}
	rules := wire.Rules{Source: c.source, AcceptsID: q.acceptsID, Alternate: q.has(alternateRoles)}
	for _, m := range wire.Arrange(req.Messages, rules) {
		message := chatMessage{Role: string(m.Role), Content: chatContent(m), ToolCallID: m.CallID}
		if m.Role == llm.Assistant {
			message.replay(m, q)
		}
		body.Messages = append(body.Messages, message)
	}
	if q.has(cacheMarks) {
		markForCache(body.Messages)
	}
	return body
}

// allowNull lets each optional argument of a schema be null.
func allowNull(schema json.RawMessage) json.RawMessage {
	var whole map[string]any
	_ = json.Unmarshal(schema, &whole)
	properties, _ := whole["properties"].(map[string]any)
	required, _ := whole["required"].([]any)
	for name, property := range properties {
		if !slices.Contains(required, any(name)) {
			properties[name] = map[string]any{"anyOf": []any{property, map[string]string{"type": "null"}}}
		}
	}
	loose, _ := json.Marshal(whole)
	return loose
}

// markForCache marks the message's text, as only a text part can carry the mark.
func (message *chatMessage) markForCache() {
	if text, ok := message.Content.(string); ok {
		message.Content = []chatPart{{Type: "text", Text: text}}
	}
	if parts, ok := message.Content.([]chatPart); ok && parts[0].Type == "text" {
		parts[0].CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
}

// replay adds the assistant's calls, and whatever the provider sent with them and needs back.
func (message *chatMessage) replay(m llm.Message, q quirks) {
	extras := wire.Unpack[chatExtras](m)
	message.ReasoningDetails = extras.Details
	switch {
	case extras.ReasoningContent && !q.has(neverReasoning):
		message.ReasoningContent = new(m.Reasoning)
	case q.has(alwaysReasoning):
		message.ReasoningContent = new("")
	case m.Reasoning == "":
	case extras.Thinking:
		parts := []chatPart{{Type: "thinking", Thinking: []chatPart{{Type: "text", Text: m.Reasoning}}}}
		if m.Text != "" {
			parts = append(parts, chatPart{Type: "text", Text: m.Text})
		}
		message.Content = parts
	case extras.Reasoning && len(extras.Details) == 0 && !q.has(neverReasoning):
		message.Reasoning = m.Reasoning
	}
	for i, call := range m.Calls {
		sent := chatCall{ID: call.ID, Type: "function", ExtraContent: extras.Calls[i]}
		sent.Function.Name, sent.Function.Arguments = call.Name, wire.Arguments(call)
		if i == 0 && sent.ExtraContent == nil && q.has(signedCalls) { // Of parallel calls, only the first is signed.
			sent.ExtraContent = json.RawMessage(foreignSignature)
		}
		message.ToolCalls = append(message.ToolCalls, sent)
	}
}

func chatContent(m llm.Message) any {
	if len(m.Images) == 0 {
		if m.Text == "" {
			return nil
		}
		return m.Text
	}
	var parts []chatPart
	if m.Text != "" {
		parts = append(parts, chatPart{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		part := chatPart{Type: "image_url"}
		part.ImageURL.URL = dataURL(image)
		parts = append(parts, part)
	}
	return parts
}

func dataURL(image llm.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
