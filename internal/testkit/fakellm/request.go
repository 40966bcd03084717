package fakellm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Request is a request in any of the formats.
type Request struct {
	Model  string
	System string
	// SystemCached says that System ends in a prompt_cache_breakpoint. From GPT-5.6 on, conversations share
	// their start in OpenAI's cache only up to one.
	SystemCached bool
	Messages     []Message
	// Tools holds the names of the tools offered. NoToolUse says that calling them is forbidden.
	Tools     []string
	NoToolUse bool
	// Format is the JSON Schema that the reply is to match, if there is one.
	Format json.RawMessage

	Raw    string
	Path   string
	Header http.Header
	// Context ends when the client gives up or the test ends.
	Context context.Context
}

// Message is an entry of the conversation. Role is "user", "assistant" or "tool".
type Message struct {
	Role string
	Text string
	// Images holds data URLs.
	Images []string
	// Reasoning is what was sent back of an earlier Reply's.
	Reasoning string
	// Calls have their Args as a string.
	Calls  []Call
	CallID string
}

func (r Request) sinceUser() []Message {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			return r.Messages[i:]
		}
	}
	return []Message{{}}
}

// Prompt is the text of the latest user message.
func (r Request) Prompt() string { return r.sinceUser()[0].Text }

// Asks reports whether the latest user message contains s.
func (r Request) Asks(s string) bool { return strings.Contains(r.Prompt(), s) }

// Results lists the tool results that follow the latest user message.
func (r Request) Results() []string {
	var results []string
	for _, m := range r.sinceUser() {
		if m.Role == "tool" {
			results = append(results, m.Text)
		}
	}
	return results
}

// Offers reports whether the request offers the named tool.
func (r Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// validate makes the checks that the formats share.
func (r Request) validate() error {
	if r.Model == "" || len(r.Messages) == 0 {
		return errors.New("model and messages are required")
	}
	if r.NoToolUse && len(r.Tools) == 0 {
		return errors.New("tool_choice is only allowed when tools are specified")
	}
	open := map[string]bool{}
	for i, m := range r.Messages {
		switch {
		case strings.TrimSpace(m.Text) == "" && len(m.Calls)+len(m.Images) == 0:
			return fmt.Errorf("message %d is empty", i)
		case m.Role == "tool" && !open[m.CallID]:
			return fmt.Errorf("message %d answers no preceding tool call", i)
		case m.Role != "tool" && len(open) > 0:
			return fmt.Errorf("message %d comes before every tool call has its result", i)
		}
		delete(open, m.CallID)
		for _, call := range m.Calls {
			args := call.Args.(string)
			isObject := strings.HasPrefix(args, "{") && json.Valid([]byte(args))
			if call.ID == "" || open[call.ID] || !plain(call.Tool) || !isObject {
				return fmt.Errorf("message %d has a malformed tool call", i)
			}
			open[call.ID] = true
		}
	}
	if len(open) > 0 || r.Messages[len(r.Messages)-1].Role == "assistant" {
		return errors.New("the conversation must end with a user message or every tool call's result")
	}
	return nil
}

func plain(name string) bool {
	return name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// content is a message's content in OpenAI's formats: a string or a list of parts.
type content struct {
	text       string
	images     []string
	breakpoint bool
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text       string
		ImageURL   any                   `json:"image_url"`
		Breakpoint struct{ Mode string } `json:"prompt_cache_breakpoint"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.text += part.Text
		c.breakpoint = part.Breakpoint.Mode == "explicit"
		if nested, ok := part.ImageURL.(object); ok {
			part.ImageURL = nested["url"]
		}
		if url, ok := part.ImageURL.(string); ok {
			c.images = append(c.images, url)
		}
	}
	return err
}
