package fakellm

import (
	"encoding/json"
	"errors"
)

func readChat(req *Request) error {
	var body struct {
		Model      string
		ToolChoice string `json:"tool_choice"`
		Tools      []struct{ Function struct{ Name string } }
		Format     struct {
			JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
		Messages []struct {
			Role      string
			Content   content
			Reasoning string `json:"reasoning_content"`
			CallID    string `json:"tool_call_id"`
			Calls     []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal([]byte(req.Raw), &body); err != nil {
		return err
	}
	req.Model, req.NoToolUse, req.Format = body.Model, body.ToolChoice == "none", body.Format.JSONSchema.Schema
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Function.Name)
	}
	for _, m := range body.Messages {
		if m.Role == "system" {
			req.System += m.Content.text
			req.SystemCached = m.Content.breakpoint
			continue
		}
		message := Message{
			Role: m.Role, Text: m.Content.text, Images: m.Content.images, Reasoning: m.Reasoning, CallID: m.CallID,
		}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, Call{call.Function.Name, call.Function.Arguments, call.ID})
		}
		req.Messages = append(req.Messages, message)
	}
	if body.Tools != nil && len(body.Tools) == 0 {
		return errors.New("tools must not be an empty array")
	}
	return nil
}

func chatEvents(_ Request, reply Reply) (body, ending []object) {
	add := func(delta object) { body = append(body, object{"choices": []object{{"index": 0, "delta": delta}}}) }
	add(object{"role": "assistant", "content": nil})
	for _, piece := range halves(reply.Reasoning) {
		add(object{"reasoning_content": piece})
	}
	for _, piece := range halves(reply.Text) {
		add(object{"content": piece})
	}
	finish := "stop"
	for i, call := range reply.Calls {
		finish = "tool_calls"
		function := object{"name": call.Tool, "arguments": ""}
		add(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": function}}})
		for _, piece := range halves(call.Args.(string)) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	if reply.Truncated {
		finish = "length"
	}
	u := reply.Usage
	return body, []object{
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}},
		{"choices": []object{}, "usage": object{
			"prompt_tokens": u.Input + u.Cached, "completion_tokens": u.Output,
			"prompt_tokens_details": object{"cached_tokens": u.Cached},
		}},
	}
}
