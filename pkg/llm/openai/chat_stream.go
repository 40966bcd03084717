package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

type chatChunk struct {
	Choices []struct {
		Delta, Message *chatDelta
		FinishReason   string `json:"finish_reason"`
		NativeReason   string `json:"native_finish_reason"`
	}
	Usage *chatUsage
	Groq  struct{ Usage *chatUsage } `json:"x_groq"`
	Error wire.Text
}

type chatDelta struct {
	Content          content
	Refusal          wire.Text
	Reasoning        reasoning
	ReasoningContent *reasoning        `json:"reasoning_content"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details"`
	ToolCalls        []callDelta       `json:"tool_calls"`
}

// reasoning is a string, or from some gateways a part or a list of parts.
type reasoning string

// UnmarshalJSON leaves out a shape that it does not know, since the answer is of use without it.
func (r *reasoning) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		var parts []reasoning
		_ = json.Unmarshal(data, &parts)
		for _, part := range parts {
			*r += part
		}
	case '{':
		var part struct{ Text, Content, Thinking reasoning }
		_ = json.Unmarshal(data, &part)
		*r = cmp.Or(part.Text, part.Content, part.Thinking)
	default:
		_ = json.Unmarshal(data, (*string)(r))
	}
	return nil
}

// content is a string or, from Mistral's reasoning models, a list of parts.
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string
		Thinking reasoning
	}
	err := json.Unmarshal(data, &parts)
	var text, thinking []byte
	for _, part := range parts {
		text = append(text, part.Text...)
		thinking = append(thinking, part.Thinking...)
	}
	c.text, c.thinking = string(text), string(thinking)
	return err
}

type callDelta struct {
	Index        *int
	ID           wire.Text
	Function     struct{ Name, Arguments wire.Text }
	ExtraContent *json.RawMessage `json:"extra_content"`
}

type chatUsage struct {
	Prompt     int64        `json:"prompt_tokens"`
	Completion int64        `json:"completion_tokens"`
	Total      int64        `json:"total_tokens"`
	CacheHit   int64        `json:"prompt_cache_hit_tokens"`
	Details    cacheDetails `json:"prompt_tokens_details"`
}

type cacheDetails struct {
	Read  int64 `json:"cached_tokens"`
	Write int64 `json:"cache_write_tokens"`
}

// usage takes the cached tokens out of input, which includes them in both of OpenAI's formats.
func (d cacheDetails) usage(input, output int64) llm.Usage {
	return llm.Usage{Input: input - d.Read - d.Write, CacheRead: d.Read, CacheWrite: d.Write, Output: output}
}

// chatExtras is the opaque data of a chat completion.
type chatExtras struct {
	// ReasoningContent says that the reasoning came under that key, and must go back even if empty.
	ReasoningContent bool              `json:"reasoning_content,omitempty"`
	Details          []reasoningDetail `json:"reasoning_details,omitempty"`
	// Reasoning and Thinking say that it came under the key "reasoning", or as a part of the content.
	Reasoning bool `json:"reasoning,omitempty"`
	Thinking  bool `json:"thinking,omitempty"`
	// Calls holds extra_content by the position of its call.
	Calls map[int]json.RawMessage `json:"calls,omitempty"`
	// Anew is as in wire.Signed.
	Anew bool `json:"anew,omitempty"`
}

func (e chatExtras) empty() bool {
	return !e.ReasoningContent && !e.Reasoning && !e.Thinking && !e.Anew && len(e.Details)+len(e.Calls) == 0
}

type chatStream struct {
	client *wire.Client
	draft  *wire.Draft
	kept   chatExtras
	// positions maps the provider's index to a position in the draft's calls.
	positions map[int]int
}

func (s *chatStream) read(data []byte) (last bool, err error) {
	if string(bytes.TrimSpace(data)) == "[DONE]" {
		s.draft.Finished = true
		return true, nil
	}
	var chunk chatChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return true, err
	}
	if chunk.Error != "" {
		return true, s.client.Refusal(0, data)
	}
	if u := cmp.Or(chunk.Usage, chunk.Groq.Usage); u != nil {
		u.Details.Read = max(u.Details.Read, u.CacheHit)
		// Gemini counts thinking in the total alone.
		s.draft.Usage = u.Details.usage(u.Prompt, max(u.Completion, u.Total-u.Prompt))
	}
	if len(chunk.Choices) == 0 {
		return false, nil
	}
	choice := chunk.Choices[0]
	if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
		s.add(delta)
	}
	// Gemini adds its own reason after a colon, and OpenRouter passes it on beside "error".
	reason, detail, _ := strings.Cut(strings.ToLower(choice.FinishReason), ":")
	if strings.Contains(strings.ToLower(reason+detail+choice.NativeReason), "malformed_function_call") {
		s.draft.Garbled("", "it was malformed")
		return false, nil
	}
	switch reason {
	case "":
		return false, nil
	case "error", "insufficient_system_resource", "network_error":
		return true, s.client.Fail(llm.Unavailable, "the reply ended with "+choice.FinishReason)
	case "content_filter", "safety", "recitation", "prohibited_content", "sensitive":
		return true, s.client.Fail(llm.Rejected, "its content filter stopped the reply")
	case "length", "model_length":
		s.draft.Truncated = true
	}
	s.draft.Finished = true
	return false, nil // Usage is still to come.
}

func (s *chatStream) add(delta *chatDelta) {
	thought := cmp.Or(string(delta.Reasoning), delta.Content.thinking)
	if delta.ReasoningContent != nil {
		thought, s.kept.ReasoningContent = cmp.Or(string(*delta.ReasoningContent), thought), true
	}
	s.kept.Reasoning = s.kept.Reasoning || delta.Reasoning != ""
	s.kept.Thinking = s.kept.Thinking || delta.Content.thinking != ""
	s.draft.Refused = s.draft.Refused || delta.Refusal != ""
	s.draft.Think(thought)
	s.draft.Say(delta.Content.text + string(delta.Refusal))
	s.kept.Details = append(s.kept.Details, delta.ReasoningDetails...)
	for _, piece := range delta.ToolCalls {
		s.addCall(piece)
	}
}

func (s *chatStream) addCall(piece callDelta) {
	if s.positions == nil {
		s.positions, s.kept.Calls = map[int]int{}, map[int]json.RawMessage{}
	}
	at, known := len(s.draft.Calls)-1, len(s.draft.Calls) > 0
	if piece.Index != nil {
		at, known = s.positions[*piece.Index]
	}
	if !known || piece.startsAfter(s.draft.Calls[at]) {
		at = len(s.draft.Calls)
		s.draft.AddCall("", "")
	}
	if piece.Index != nil {
		s.positions[*piece.Index] = at
	}
	call := s.draft.Calls[at]
	call.ID, call.Name = cmp.Or(call.ID, string(piece.ID)), cmp.Or(call.Name, string(piece.Function.Name))
	s.draft.AddArgs(call, string(piece.Function.Arguments))
	if piece.ExtraContent != nil {
		s.kept.Calls[at] = *piece.ExtraContent
	}
}

// startsAfter tells a new call from more of the current one, where the index does not.
// Some servers repeat the id and name in each piece; others send whole calls under one id, or none.
func (piece callDelta) startsAfter(current *wire.DraftCall) bool {
	if piece.ID != "" && current.ID != "" && string(piece.ID) != current.ID {
		return true
	}
	name, args := string(piece.Function.Name), piece.Function.Arguments
	if name == "" || current.Name == "" {
		return false
	}
	return name != current.Name || args != "" && args[0] == '{' && json.Valid([]byte(current.Args()))
}
