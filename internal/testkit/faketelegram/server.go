// Package faketelegram is a Bot API server on loopback, for tests. It refuses what Telegram refuses.
package faketelegram

import (
	"cmp"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/await"
)

// The one bot that the server knows.
const (
	Token   = "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0"
	BotID   = 123456789
	BotName = "vigil_test_bot"
)

// Server is safe for concurrent use.
type Server struct {
	// URL is the base URL to give a client.
	URL string

	t       testing.TB
	stopped chan struct{}

	mu          await.Mutex
	calls       []Call
	faults      map[string]*Fault
	connections int

	history, queue []update
	polls          int // the number of the latest, which ends any before it
	redelivering   bool
	overlaps       int
	lastMessage    int
	files          map[string][]byte
	topics         map[[2]int64]bool // by chat and id
	supergroups    map[int64]int64
	blocked        map[int64]bool
	posted         map[int]int64 // the chat of each message that a person wrote
	directory      string        // where files are, if this is a self-hosted server

	// recent holds the times of the last minute's sends and edits, by group. It is nil unless rates are enforced.
	recent map[int64][]time.Time
	locked map[int64]time.Time // until when a draft is up, by chat

	sent, typing  []Sent
	answers, menu []string
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{
		t: t, stopped: make(chan struct{}), faults: map[string]*Fault{},
		files: map[string][]byte{}, topics: map[[2]int64]bool{}, supergroups: map[int64]int64{},
		blocked: map[int64]bool{},
		posted:  map[int]int64{}, locked: map[int64]time.Time{},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.change(func() { s.connections++ })
		}
	}
	server.Start()
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.stopped)
		server.Close()
	})
	return s
}

func (s *Server) change(f func()) {
	defer s.mu.Change()()
	f()
}

func read[T any](s *Server, f func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f()
}

// Wait returns once done does, asking it after every change on the server. It fails the test if that takes too long.
func (s *Server) Wait(what string, done func() bool) {
	s.t.Helper()
	if !s.mu.Until(done) {
		s.t.Fatalf("gave up waiting for %s; sent so far: %+v", what, s.Sent())
	}
}

// Call is a request, whether it was accepted or not.
type Call struct {
	Method string
	Params map[string]string
	file   *File
}

func (c Call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.Params[name], 10, 64)
	return n
}

// Calls lists the requests for a method.
func (s *Server) Calls(method string) []Call {
	return read(s, func() []Call {
		return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
	})
}

// Connections counts the connections that clients have opened.
func (s *Server) Connections() int { return read(s, func() int { return s.connections }) }

// Fault is a way for requests to go wrong.
type Fault struct {
	// Status and Description make a refusal. With a Body, that is sent instead, as a proxy would.
	Status      int
	Description string
	RetryAfter  int
	Body        string
	// Stall takes the request and never answers.
	Stall bool
	// Times is how many requests go wrong. Zero means all until Heal.
	Times int

	migrateTo int64
}

// Fail applies the fault to a method, such as "sendMessage" or "getUpdates", or to downloads as "file".
// A poll that is being held is struck too.
func (s *Server) Fail(method string, fault Fault) { s.change(func() { s.faults[method] = &fault }) }

// Heal ends all faults. Requests that have stalled stay so.
func (s *Server) Heal() { s.change(func() { clear(s.faults) }) }

func (s *Server) takeFault(method string) *Fault {
	fault := s.faults[method]
	if fault != nil && fault.Times > 0 {
		fault.Times--
		if fault.Times == 0 {
			delete(s.faults, method)
		}
	}
	return fault
}

func badRequest(why string) *Fault {
	return &Fault{Status: http.StatusBadRequest, Description: "Bad Request: " + why}
}

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	path, download := strings.CutPrefix(r.URL.Path, "/file")
	token, method, _ := strings.Cut(strings.TrimPrefix(path, "/bot"), "/")
	call := readCall(r, method)
	if download {
		call.Method = "file"
	}
	var result any
	var fault *Fault
	s.change(func() {
		s.calls = append(s.calls, call)
		if token != Token {
			fault = &Fault{Status: http.StatusUnauthorized}
		} else if fault = s.takeFault(call.Method); fault != nil || method == "getUpdates" {
			return
		} else if download {
			result, fault = s.download(method)
		} else {
			result, fault = s.answer(call)
		}
	})
	if fault == nil && method == "getUpdates" {
		result, fault = s.poll(r.Context(), call)
	}
	switch {
	case fault != nil:
		s.refuse(w, r, fault)
	case download:
		_, _ = w.Write(result.([]byte))
	default:
		_ = json.NewEncoder(w).Encode(object{"ok": true, "result": result})
	}
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, fault *Fault) {
	if fault.Stall {
		select {
		case <-r.Context().Done():
		case <-s.stopped:
		}
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(fault.Status)
	if fault.Body != "" {
		_, _ = io.WriteString(w, fault.Body)
		return
	}
	description := cmp.Or(fault.Description, http.StatusText(fault.Status))
	_ = json.NewEncoder(w).Encode(object{"ok": false, "error_code": fault.Status, "description": description,
		"parameters": object{"retry_after": fault.RetryAfter, "migrate_to_chat_id": fault.migrateTo}})
}

func readCall(r *http.Request, method string) Call {
	call := Call{Method: method, Params: map[string]string{}}
	_ = r.ParseMultipartForm(64 << 20) // reads a plain form too
	for name := range r.Form {
		call.Params[name] = r.Form.Get(name)
	}
	for _, field := range []string{"photo", "document", "voice"} {
		if part, header, err := r.FormFile(field); err == nil {
			data, _ := io.ReadAll(part)
			_ = part.Close()
			call.file = &File{Name: header.Filename, Data: data, Photo: field == "photo", Voice: field == "voice"}
		}
	}
	return call
}
