package openai

import (
	"encoding/json"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

type responsesRequest struct {
	Model           string   `json:"model"`
	Stream          bool     `json:"stream"`
	Store           bool     `json:"store"`
	Include         []string `json:"include,omitempty"`
	MaxOutputTokens int64    `json:"max_output_tokens,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	Reasoning       struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	CacheKey     string `json:"prompt_cache_key,omitempty"`
	Tools        []any  `json:"tools,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Input        []item `json:"input"`
	ToolChoice   string `json:"tool_choice,omitempty"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is sent as false: left out, it would make every parameter required.
	Strict bool `json:"strict"`
}

// toolNamespace holds all tools for a ChatGPT plan, which takes them in no other way.
const toolNamespace = "vigil"

type namespace struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Tools       []any  `json:"tools"`
}

// item is a message, reasoning, a call or its result.
type item struct {
	Type   string `json:"type"`
	ID     string `json:"id,omitempty"`
	Role   string `json:"role,omitempty"`
	Status string `json:"status,omitempty"`
	Phase  string `json:"phase,omitempty"`
	// Content is a string or a list of parts.
	Content          any             `json:"content,omitempty"`
	Summary          json.RawMessage `json:"summary,omitempty"`
	EncryptedContent string          `json:"encrypted_content,omitempty"`
	CallID           string          `json:"call_id,omitempty"`
	Name             string          `json:"name,omitempty"`
	Namespace        string          `json:"namespace,omitempty"`
	Arguments        string          `json:"arguments,omitempty"`
	Output           string          `json:"output,omitempty"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`

	Breakpoint json.RawMessage `json:"prompt_cache_breakpoint,omitempty"`
}

func (r *responses) request(req llm.Request, messages []llm.Message) responsesRequest {
	body := responsesRequest{
		Model: r.Model, Stream: true, MaxOutputTokens: r.SentLimit(), Temperature: r.SentTemperature(),
		Instructions: req.System,
	}
	isPlan := r.Provider == "chatgpt"
	if req.System != "" && cachesAtBreakpoints(r.Model) && !r.noBreakpoint.Load() {
		body.CacheKey = cacheKey(req.System)
	}
	if body.CacheKey != "" && !isPlan {
		system := inputPart{Type: "input_text", Text: req.System, Breakpoint: breakpoint}
		body.Instructions = "" // Only a part of a message can carry a breakpoint.
		body.Input = []item{{Type: "message", Role: "developer", Content: []inputPart{system}}}
	}
	body.Reasoning.Effort = r.SentEffort()
	if !r.noReasoning.Load() {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools,
			responsesTool{Type: "function", function: function{tool.Name, tool.Description, wire.Schema(tool)}})
	}
	if req.NoToolUse && len(req.Tools) > 0 {
		body.ToolChoice = "none"
	}
	for _, m := range messages {
		switch m.Role {
		case llm.Assistant:
			body.Input = append(body.Input, assistantItems(m)...)
		case llm.ToolResult:
			body.Input = append(body.Input, item{Type: "function_call_output", CallID: m.CallID, Output: m.Text})
		default:
			body.Input = append(body.Input, item{Type: "message", Role: "user", Content: inputParts(m)})
		}
	}
	if isPlan {
		body.useNamespace()
	}
	return body
}

func (body *responsesRequest) useNamespace() {
	if body.Tools != nil {
		body.Tools = []any{namespace{"namespace", toolNamespace, "The assistant's tools.", body.Tools}}
	}
	for i := range body.Input {
		if body.Input[i].Type == "function_call" {
			body.Input[i].Namespace = toolNamespace
		}
	}
}

func assistantItems(m llm.Message) []item {
	items := wire.Unpack[wire.Signed[item]](m).Parts
	if items == nil && m.Text != "" {
		items = []item{{Type: "message", Role: "assistant", Content: m.Text}}
	}
	isCall := func(it item) bool { return it.Type == "function_call" }
	return wire.FillCalls(items, m.Calls, isCall, func(it item, call llm.Call) item {
		return item{Type: "function_call", ID: it.ID, CallID: call.ID, Name: call.Name, Arguments: wire.Arguments(call)}
	})
}

func inputParts(m llm.Message) []inputPart {
	var parts []inputPart
	if m.Text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
	}
	return parts
}
