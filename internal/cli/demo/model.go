package demo

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	askConfig = "Read ../config.json and tell me what is in it."
	askSlow   = "In the background, find out what my notes say about the car."
	// thinking paces the tour, so that it can be followed.
	thinking = 500 * time.Millisecond
)

// scriptedModel is a chat-completions server on loopback. Its answers quote what the real tools returned.
type scriptedModel struct {
	http.Server
	url       string
	restarted chan struct{}
}

type message struct {
	Role    string     `json:"role,omitempty"`
	Content string     `json:"content"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
}

type toolCall struct {
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func serveModel() (*scriptedModel, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &scriptedModel{url: "http://" + listener.Addr().String(), restarted: make(chan struct{})}
	m.Handler = http.HandlerFunc(m.answer)
	go m.Serve(listener) //nolint:errcheck // It ends when the tour closes it.
	return m, nil
}

func (m *scriptedModel) answer(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []message }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var prompt, result string
	for _, m := range request.Messages {
		switch m.Role {
		case "user":
			prompt, result = m.Content, ""
		case "tool":
			result = strings.TrimSpace(m.Content)
		}
	}
	if strings.HasPrefix(prompt, "Search") && result != "" {
		select {
		case <-m.restarted:
		case <-r.Context().Done():
		}
	}
	time.Sleep(thinking)
	delta, _ := json.Marshal(script(prompt, result))
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta)
}

// script makes one call for each prompt, and answers once it has the result.
func script(prompt, result string) message {
	step := func(answer, tool, arguments string) message {
		if result != "" {
			return message{Content: answer}
		}
		var call toolCall
		call.Function.Name, call.Function.Arguments = tool, arguments
		return message{Calls: []toolCall{call}}
	}
	switch {
	case strings.HasPrefix(prompt, "Summarize"):
		return step("Your notes: "+strings.ReplaceAll(result, "\n", "; ")+".", "read_file", `{"path": "notes.txt"}`)
	case strings.HasPrefix(prompt, "Search"):
		return step("About the car: "+result, "grep", `{"pattern": "car", "path": "notes.txt"}`)
	case strings.HasPrefix(prompt, askConfig):
		return step("I tried, and the tool said: "+result, "read_file", `{"path": "../config.json"}`)
	case strings.HasPrefix(prompt, askSlow):
		return step("A subagent is on it.", "spawn", `{"prompt": "Search notes.txt for the car.", "label": "the car"}`)
	}
	now := time.Now().Format("Monday 2006-01-02 15:04 MST, UTC-07:00")
	return step("It is "+now+".", "spawn", `{"prompt": "Summarize notes.txt in one line.", "label": "notes"}`)
}
