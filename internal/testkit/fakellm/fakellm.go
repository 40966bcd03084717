// Package fakellm is a scripted model server for tests. It streams in every wire format,
// chosen by the request's path, and refuses the histories that real services refuse.
package fakellm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Reply is what the scripted model answers.
type Reply struct {
	Text      string
	Reasoning string
	Calls     []Call
	// Truncated ends the reply as the output limit does. Broken ends the stream before the reply is over.
	Truncated, Broken bool
	// Usage defaults to a token for every four bytes of the request, and ten of output.
	Usage *Usage

	// Status makes the reply an HTTP error. Its body is Body, or else Text as an error's message.
	Status int
	Body   string
	Header map[string]string
	// Events, if set, is the data of each event of the stream, sent as it is.
	Events []string

	// The reply waits for Delay, and then for Hold to close if it is set, unless the client gives up.
	Delay time.Duration
	Hold  <-chan struct{}
	// Pause stops the stream before the last piece of its content, until it closes.
	Pause <-chan struct{}
}

// Call is a tool call. Args is sent as JSON, or unchanged if it is a string. An empty ID is made up.
type Call struct {
	Tool string
	Args any
	ID   string
}

// Usage counts tokens. Input does not include Cached.
type Usage struct{ Input, Cached, Output int }

// Server is a running fake.
type Server struct {
	// URL serves as the base_url of any provider.
	URL string

	script   func(Request) Reply
	serial   atomic.Int64
	mu       sync.Mutex
	requests []Request
}

// Start serves on loopback until the test ends. The script is called concurrently, and only for valid requests.
// A request to interpret HEARTBEAT.md gets no plan, and is not listed.
func Start(t testing.TB, script func(Request) Reply) *Server {
	s := &Server{script: script}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.Config.Close() // Ends the requests that are being held.
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Requests lists the requests so far, refused ones too.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Forget drops the requests so far, for a test that makes very many.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

type (
	object = map[string]any
	// format reads a request's body, returning why the service would refuse it, and writes a reply's events.
	format struct {
		read   func(*Request) error
		events func(Request, Reply) (body, ending []object)
	}
)

func formatAt(path string) (format, bool) {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return format{readChat, chatEvents}, true
	case strings.HasSuffix(path, "/responses"):
		return format{readResponses, responsesEvents}, true
	case path == ollamaPath:
		return format{readOllama, ollamaEvents}, true
	case path == "/v1/messages":
		return format{readMessages, messagesEvents}, true
	}
	return format{}, false
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	f, ok := formatAt(r.URL.Path)
	if !ok {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	req := Request{Raw: string(body), Path: r.URL.Path, Header: r.Header, Context: r.Context()}
	err := f.read(&req)
	if err == nil {
		err = req.validate()
	}
	if err == nil && len(req.Tools) == 1 && req.Offers("plan") {
		stream(w, f, req, s.complete(req, Reply{Text: "no plan"}))
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	s.mu.Unlock()
	if err != nil {
		refuse(w, Reply{Status: http.StatusBadRequest, Text: err.Error()})
		return
	}
	reply := s.script(req)
	if !reply.wait(r.Context().Done()) {
		return
	}
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	if reply.Status != 0 {
		refuse(w, reply)
		return
	}
	stream(w, f, req, s.complete(req, reply))
}

func (r Reply) wait(gone <-chan struct{}) bool {
	select {
	case <-time.After(r.Delay):
	case <-gone:
		return false
	}
	if r.Hold == nil {
		return true
	}
	select {
	case <-r.Hold:
		return true
	case <-gone:
		return false
	}
}

// complete fills in the defaults, and turns each call's Args into a string.
func (s *Server) complete(req Request, reply Reply) Reply {
	if reply.Usage == nil {
		reply.Usage = &Usage{Input: len(req.Raw) / 4, Output: 10}
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		call := &reply.Calls[i]
		if call.ID == "" {
			call.ID = fmt.Sprint("call_", s.serial.Add(1))
		}
		if call.Args == nil {
			call.Args = "{}"
		} else if _, isText := call.Args.(string); !isText {
			call.Args = encode(call.Args)
		}
	}
	return reply
}

func refuse(w http.ResponseWriter, reply Reply) {
	if reply.Body == "" {
		reply.Body = encode(object{"error": object{"message": reply.Text}})
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	fmt.Fprint(w, reply.Body)
}

func stream(w http.ResponseWriter, f format, req Request, reply Reply) {
	events, pauseAt := reply.Events, -1
	if events == nil {
		body, ending := f.events(req, reply)
		pauseAt = len(body) - 1
		if !reply.Broken {
			body = append(body, ending...)
		}
		for _, event := range body {
			events = append(events, encode(event))
		}
		if !reply.Broken && strings.HasSuffix(req.Path, "/completions") {
			events = append(events, "[DONE]")
		}
	}
	frame := "data: %s\n\n"
	if req.Path == ollamaPath {
		frame = "%s\n"
		w.Header().Set("Content-Type", "application/x-ndjson")
	} else {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ": waiting\n\n")
	}
	for i, data := range events {
		if i == pauseAt && !(Reply{Hold: reply.Pause}).wait(req.Context.Done()) {
			return
		}
		var event struct{ Type string }
		if json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
			fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		fmt.Fprintf(w, frame, data)
		w.(http.Flusher).Flush()
	}
}

// halves cuts text into the pieces in which it streams.
func halves(text string) []string {
	runes := []rune(text)
	pieces := []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
	return slices.DeleteFunc(pieces, func(s string) bool { return s == "" })
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
