package fakellm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type block struct {
	Type, Text, ID, Name, Signature string
	Thinking                        *string
	Input                           json.RawMessage
	Content                         content
	CallID                          string `json:"tool_use_id"`
	Source                          struct {
		MediaType string `json:"media_type"`
		Data      string
	}
}

func readMessages(req *Request) error {
	var body struct {
		Model       string
		MaxTokens   int `json:"max_tokens"`
		Temperature *float64
		System      content
		ToolChoice  struct{ Type string } `json:"tool_choice"`
		Tools       []struct{ Name string }
		Messages    []struct {
			Role    string
			Content []block
		}
	}
	if err := json.Unmarshal([]byte(req.Raw), &body); err != nil {
		return err
	}
	req.Model, req.System, req.NoToolUse = body.Model, body.System.text, body.ToolChoice.Type == "none"
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Name)
	}
	if body.MaxTokens == 0 || req.Header.Get("Anthropic-Version") == "" {
		return errors.New("max_tokens and anthropic-version are required")
	}
	if body.Temperature != nil && req.Header.Get("Anthropic-Version") >= "2026-10-21" {
		return errors.New("temperature: Extra inputs are not permitted")
	}
	ids, calls := map[string]bool{}, 0
	for i, m := range body.Messages {
		message, results := Message{Role: m.Role}, 0
		for j, b := range m.Content {
			if b.Type == "tool_result" && j == results {
				req.Messages = append(req.Messages, Message{Role: "tool", Text: b.Content.text, CallID: b.CallID})
				results++
			} else if err := message.add(b, *req, ids); err != nil {
				return fmt.Errorf("messages.%d.content.%d: %w", i, j, err)
			}
		}
		if results != calls || i == 0 && m.Role != "user" {
			return fmt.Errorf("messages.%d: the user must speak first, and answer each tool_use in the next message", i)
		}
		calls = len(message.Calls)
		if results == 0 || results < len(m.Content) {
			req.Messages = append(req.Messages, message)
		}
	}
	return nil
}

func (m *Message) add(b block, before Request, ids map[string]bool) error {
	switch {
	case b.Type == "text" && strings.TrimSpace(b.Text) != "":
		m.Text += b.Text
	case b.Type == "image":
		m.Images = append(m.Images, "data:"+b.Source.MediaType+";base64,"+b.Source.Data)
	case b.Type == "tool_use" && plain(b.ID) && !ids[b.ID]:
		m.Calls = append(m.Calls, Call{b.Name, string(b.Input), b.ID})
		ids[b.ID] = true
	case b.Type == "thinking" && b.Thinking != nil:
		m.Reasoning = *b.Thinking
		if b.Signature != sign(before, m.Reasoning) {
			return errors.New("the `thinking` block is bound to a different conversation")
		}
	case b.Type != "redacted_thinking":
		return fmt.Errorf("invalid %s block", b.Type)
	}
	return nil
}

// sign ties thinking to everything that came before it, as the newest models do.
func sign(req Request, thinking string) string {
	signed := encode([]any{req.Model, req.System, req.Tools, req.Messages, thinking})
	return fmt.Sprintf("%x", sha256.Sum256([]byte(signed)))
}

func messagesEvents(req Request, reply Reply) (body, ending []object) {
	u, index, stop := reply.Usage, 0, "end_turn"
	usage := object{"input_tokens": u.Input, "cache_read_input_tokens": u.Cached, "output_tokens": 1}
	body = []object{{"type": "message_start", "message": object{"role": "assistant", "usage": usage}}, {"type": "ping"}}
	add := func(start object, deltaType, key, text string, more ...object) {
		body = append(body, object{"type": "content_block_start", "index": index, "content_block": start})
		var deltas []object
		for _, piece := range halves(text) {
			deltas = append(deltas, object{"type": deltaType, key: piece})
		}
		for _, delta := range append(deltas, more...) {
			body = append(body, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		body = append(body, object{"type": "content_block_stop", "index": index})
		index++
	}
	if reply.Reasoning != "" {
		signature := object{"type": "signature_delta", "signature": sign(req, reply.Reasoning)}
		add(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", reply.Reasoning, signature)
	}
	if reply.Text != "" {
		add(object{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	for _, call := range reply.Calls {
		stop = "tool_use"
		add(object{"type": "tool_use", "id": call.ID, "name": call.Tool, "input": object{}}, "input_json_delta",
			"partial_json", call.Args.(string))
	}
	if reply.Truncated {
		stop = "max_tokens"
	}
	return body, []object{
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": u.Output}},
		{"type": "message_stop"},
	}
}
