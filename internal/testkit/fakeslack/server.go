// Package fakeslack is Slack's Web API and Socket Mode on loopback, with one workspace and one app.
//
// It is written from Slack's own types (@slack/web-api and @slack/types) and manual, and shares nothing with the
// client library. It refuses what Slack refuses, and also any argument that a method's type does not have.
package fakeslack

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/await"
)

// The workspace. The bot is in General and not in Elsewhere. Every id that starts with U is a user.
const (
	BotToken  = "xoxb-1-2-fake"
	AppToken  = "xapp-1-A0VIGIL-3-fake"
	BotID     = "U0VIGIL"
	BotName   = "vigil"
	General   = "C0GENERAL"
	Elsewhere = "C0ELSEWHERE"

	appBotID = "B0VIGIL"
	teamID   = "T0HOME"
)

type object = map[string]any

// failure is one of Slack's error codes.
type failure string

// Fault replaces the answer to one request.
type Fault struct {
	// Code is an error code of Slack's. Without one, the answer is an HTTP Status with a Body.
	Code       string
	Status     int
	Body       string
	RetryAfter int
	Location   string
	// Late has the request take effect first.
	Late bool
	// Hold keeps the answer back until it is closed.
	Hold <-chan struct{}
}

// Server is the fake. Its methods are safe for concurrent use.
type Server struct {
	// URL is the base_url of a channel that talks to it.
	URL string

	t testing.TB

	mu       await.Mutex
	scopes   []string
	faults   map[string][]Fault
	clock    time.Time
	serial   int
	channels map[string]*conversation
	files    map[string]*file
	disabled map[string]bool
	effects  Effects
	sockets
}

// Start runs a fake until the test ends. The app has the scopes that its methods and events need.
func Start(t testing.TB) *Server {
	s := &Server{
		t: t, faults: map[string][]Fault{}, files: map[string]*file{},
		disabled: map[string]bool{},
		channels: map[string]*conversation{General: {id: General, member: true}, Elsewhere: {id: Elsewhere}},
		scopes: strings.Fields(`app_mentions:read channels:history channels:read chat:write commands files:read
			files:write groups:history groups:read im:history im:read im:write mpim:history mpim:read users:read`),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link/", s.serveSocket)
	mux.HandleFunc("POST /upload/v1/{file}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{file}", s.serveDownload)
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(func() {
		s.Drop()
		server.Close()
	})
	return s
}

// Wait returns once done does, asking it after every change. It fails the test if that takes too long.
func (s *Server) Wait(what string, done func() bool) {
	s.t.Helper()
	if !s.mu.Until(done) {
		s.t.Fatalf("Slack waited in vain for %s; it shows %+v", what, s.Sent())
	}
}

// Fail spoils the next request for a method, such as "chat.postMessage".
func (s *Server) Fail(method string, fault Fault) {
	defer s.mu.Change()()
	s.faults[method] = append(s.faults[method], fault)
}

// Revoke takes scopes from the app.
func (s *Server) Revoke(scopes ...string) {
	defer s.mu.Change()()
	s.scopes = slices.DeleteFunc(s.scopes, func(scope string) bool { return slices.Contains(scopes, scope) })
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

func (s *Server) newTimestamp() string {
	now := time.Now().Truncate(time.Microsecond)
	s.clock = s.clock.Add(time.Microsecond)
	if now.After(s.clock) {
		s.clock = now
	}
	return fmt.Sprintf("%d.%06d", s.clock.Unix(), s.clock.Nanosecond()/1000)
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // What cannot be read is missing.
	token := r.PostForm.Get("token")
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		token = bearer
	}
	name := r.PathValue("method")
	unlock := s.mu.Change()
	var fault *Fault
	if queue := s.faults[name]; len(queue) > 0 {
		fault, s.faults[name] = &queue[0], queue[1:]
	}
	var answer object
	if fault == nil || fault.Late {
		answer = s.call(name, token, r.Form)
	}
	scopes := strings.Join(s.scopes, ",")
	unlock()
	if fault != nil && fault.Hold != nil {
		<-fault.Hold
	}
	if fault != nil && fault.Code == "" {
		if fault.RetryAfter > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(fault.RetryAfter))
		}
		w.Header().Set("Location", fault.Location)
		w.WriteHeader(fault.Status)
		_, _ = io.WriteString(w, fault.Body)
		return
	}
	if fault != nil {
		answer = refusal(failure(fault.Code))
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-OAuth-Scopes", scopes)
	_ = json.NewEncoder(w).Encode(answer) // The client may have been killed.
}

func refusal(code failure) object { return object{"ok": false, "error": code} }

func (s *Server) call(name, token string, args url.Values) object {
	m, known := methods[name]
	switch {
	case !known:
		return refusal("unknown_method")
	case token == "":
		return refusal("not_authed")
	case token != BotToken && token != AppToken:
		return refusal("invalid_auth")
	case (token == AppToken) != (name == "apps.connections.open"):
		return refusal("not_allowed_token_type")
	}
	required, optional, _ := strings.Cut(m.arguments, "|")
	for arg := range args {
		if arg != "token" && !slices.Contains(strings.Fields(required+" "+optional), arg) {
			s.t.Errorf("%s has no argument %s", name, arg)
			return refusal("invalid_arguments")
		}
	}
	if slices.ContainsFunc(strings.Fields(required), func(arg string) bool { return args.Get(arg) == "" }) {
		return refusal("invalid_arguments")
	}
	for _, scope := range m.scopesFor(args) {
		if !slices.Contains(s.scopes, scope) {
			provided := strings.Join(s.scopes, ",")
			return object{"ok": false, "error": "missing_scope", "needed": scope, "provided": provided}
		}
	}
	answer, code := m.serve(s, args)
	if code != "" {
		return refusal(code)
	}
	answer["ok"] = true
	return answer
}
