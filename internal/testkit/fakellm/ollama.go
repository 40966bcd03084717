package fakellm

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

const ollamaPath = "/api/chat"

// readOllama has the types of Ollama's api/types.go:
// content is a string, images are bare base64, and arguments are an object.
func readOllama(req *Request) error {
	var body struct {
		Model  string
		Format json.RawMessage
		Think  any
		Tools  []struct {
			Function struct {
				Name       string
				Parameters struct {
					Type       string
					Properties map[string]object
				}
			}
		}
		Messages []struct {
			Role, Content, Thinking string
			Images                  [][]byte
			CallID                  string `json:"tool_call_id"`
			Calls                   []struct {
				ID       string
				Function struct {
					Name      string
					Arguments object
				}
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal([]byte(req.Raw), &body); err != nil {
		return err
	}
	if !slices.Contains([]any{nil, true, false, "low", "medium", "high", "max"}, body.Think) {
		return fmt.Errorf("invalid think value: %q", body.Think)
	}
	req.Model, req.Format = body.Model, body.Format
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Function.Name)
	}
	for _, m := range body.Messages {
		if m.Role == "system" {
			req.System += m.Content
			continue
		}
		message := Message{Role: m.Role, Text: m.Content, Reasoning: m.Thinking, CallID: m.CallID}
		for _, image := range m.Images {
			encoded := base64.StdEncoding.EncodeToString(image)
			message.Images = append(message.Images, "data:"+http.DetectContentType(image)+";base64,"+encoded)
		}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, Call{call.Function.Name, encode(call.Function.Arguments), call.ID})
		}
		req.Messages = append(req.Messages, message)
	}
	return nil
}

// ollamaEvents sends calls whole, and ends with "stop" even after them.
func ollamaEvents(_ Request, reply Reply) (body, ending []object) {
	add := func(key string, value any) {
		message := object{"role": "assistant", "content": ""}
		message[key] = value
		body = append(body, object{"message": message, "done": false})
	}
	for _, piece := range halves(reply.Reasoning) {
		add("thinking", piece)
	}
	for _, piece := range halves(reply.Text) {
		add("content", piece)
	}
	for i, call := range reply.Calls {
		function := object{"index": i, "name": call.Tool, "arguments": json.RawMessage(call.Args.(string))}
		add("tool_calls", []object{{"id": call.ID, "function": function}})
	}
	reason := "stop"
	if reply.Truncated {
		reason = "length"
	}
	return body, []object{{
		"message": object{"role": "assistant", "content": ""}, "done": true, "done_reason": reason,
		"prompt_eval_count": reply.Usage.Input + reply.Usage.Cached, "eval_count": reply.Usage.Output,
	}}
}
