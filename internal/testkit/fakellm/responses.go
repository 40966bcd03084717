package fakellm

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

func readResponses(req *Request) error {
	var body struct {
		Model, Instructions string
		ToolChoice          string `json:"tool_choice"`
		Tools               []struct{ Name string }
		Input               []struct {
			Type, Role, Name, Arguments, Output string
			Content                             content
			Summary                             []any
			CallID                              string `json:"call_id"`
			Encrypted                           string `json:"encrypted_content"`
		}
	}
	if err := json.Unmarshal([]byte(req.Raw), &body); err != nil {
		return err
	}
	req.Model, req.System, req.NoToolUse = body.Model, body.Instructions, body.ToolChoice == "none"
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Name)
	}
	for _, item := range body.Input {
		switch {
		case item.Role == "developer":
			req.System += item.Content.text
			req.SystemCached = item.Content.breakpoint
			continue
		case item.Role == "user":
			req.Messages = append(req.Messages,
				Message{Role: "user", Text: item.Content.text, Images: item.Content.images})
			continue
		case item.Type == "function_call_output":
			req.Messages = append(req.Messages, Message{Role: "tool", Text: item.Output, CallID: item.CallID})
			continue
		case len(req.Messages) == 0 || req.Messages[len(req.Messages)-1].Role != "assistant":
			req.Messages = append(req.Messages, Message{Role: "assistant"})
		}
		m := &req.Messages[len(req.Messages)-1]
		m.Text += item.Content.text
		switch item.Type {
		case "function_call":
			m.Calls = append(m.Calls, Call{item.Name, item.Arguments, item.CallID})
		case "reasoning":
			var ours bool
			m.Reasoning, ours = strings.CutPrefix(item.Encrypted, req.Model+":")
			if !ours || item.Summary == nil {
				return errors.New("invalid_encrypted_content")
			}
		}
	}
	return nil
}

func responsesEvents(req Request, reply Reply) (body, ending []object) {
	add := func(item object, deltaType, text string) {
		body = append(body, object{"type": "response.output_item.added", "item": object{"type": item["type"]}})
		for _, piece := range halves(text) {
			body = append(body, object{"type": "response." + deltaType + ".delta", "delta": piece})
		}
		body = append(body, object{"type": "response.output_item.done", "item": item})
	}
	if reply.Reasoning != "" {
		item := object{"type": "reasoning", "id": "rs_1", "summary": []object{}}
		var asked struct{ Include []string }
		if json.Unmarshal([]byte(req.Raw), &asked) == nil &&
			slices.Contains(asked.Include, "reasoning.encrypted_content") {
			item["encrypted_content"] = req.Model + ":" + reply.Reasoning
		}
		add(item, "reasoning_summary_text", reply.Reasoning)
	}
	if reply.Text != "" {
		parts := []object{{"type": "output_text", "text": reply.Text, "annotations": []object{}}}
		add(object{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": parts},
			"output_text", reply.Text)
	}
	for _, call := range reply.Calls {
		item := object{
			"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Tool,
			"arguments": call.Args,
		}
		add(item, "function_call_arguments", call.Args.(string))
	}
	u := reply.Usage
	response := object{"error": nil, "usage": object{
		"input_tokens": u.Input + u.Cached, "output_tokens": u.Output,
		"input_tokens_details": object{"cached_tokens": u.Cached},
	}}
	if reply.Truncated {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
		return body, []object{{"type": "response.incomplete", "response": response}}
	}
	return body, []object{{"type": "response.completed", "response": response}}
}
