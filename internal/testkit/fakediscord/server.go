// Package fakediscord is Discord on loopback, for tests: the REST API, a WebSocket gateway and a file server.
// It refuses what Discord refuses. It has one bot and one server, and keeps every chat's history,
// so a client that was off can fetch what it missed.
package fakediscord

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/await"
)

// The bot, its server, the role that Discord made for it, and a text channel that is there from the start.
const (
	Token   = "ODAwMDAwMDAwMDAwMDAwMDAx.Gfake0.fakeFakeFakeFakeFakeFakeFakeFakeFake00"
	BotID   = "800000000000000001"
	BotName = "vigil_test_bot"
	Guild   = "800000000000000002"
	BotRole = "800000000000000003"
	General = "800000000000000004"

	applicationID = "800000000000000005"
	category      = "800000000000000006"
	api           = "/api/v9"
)

type object = map[string]any

// Server is safe for concurrent use.
type Server struct {
	// URL is the base URL to give a client.
	URL string

	t    testing.TB
	mux  *http.ServeMux
	done chan struct{}

	mu            await.Mutex
	lastID        uint64
	channels      map[string]*channel
	messages      []*message // by rising id
	blocked       map[string]bool
	signature     int
	uninvited     bool
	uploadLimit   int
	typing        []Sent
	menu          []command
	interactions  []*interaction
	answers       []string
	notifications []string
	calls         []Call
	faults        map[string]*Fault
	gateway
}

// Call is a REST request, whether it was accepted or not.
type Call struct {
	Path string
	Body string

	route string
}

// Fault is a way for requests to go wrong.
type Fault struct {
	// Status, Code and Message make a refusal. With a Body, that is sent instead, as a proxy would.
	Status, Code int
	Message      string
	Body         string
	// RetryAfter goes in a 429's JSON, and rounded up in its Retry-After header. Global makes it the bot's whole limit.
	RetryAfter float64
	Global     bool
	// Stall takes the request and never answers.
	Stall bool
	// Late lets the request take effect first, so that only its answer is lost.
	Late bool
	// Exhaust answers as usual, with headers that say that the rate limit is used up for RetryAfter seconds.
	Exhaust bool
	// Times is how many requests go wrong. Zero means all until Heal.
	Times int
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{
		t: t, mux: http.NewServeMux(), done: make(chan struct{}),
		channels: map[string]*channel{
			General: {id: General, parent: category}, category: {id: category, kind: categoryChannel},
		},
		blocked:     map[string]bool{},
		faults:      map[string]*Fault{},
		uploadLimit: 10 << 20,
	}
	s.routes()
	server := httptest.NewServer(s)
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.done)
		s.Drop()
		server.Close()
	})
	return s
}

// ServeHTTP lets a test serve the same Discord at a second address, such as one with TLS.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Wait returns once done does, asking it after every change on the server. It fails the test if that takes too long.
func (s *Server) Wait(what string, done func() bool) {
	s.t.Helper()
	if !s.mu.Until(done) {
		s.t.Fatalf("Discord waited in vain for %s; the bot has sent %+v", what, s.Sent())
	}
}

// newID returns a snowflake for the time now, or for a time in the past.
func (s *Server) newID(age time.Duration) string {
	const epoch = 1420070400000
	id := uint64(time.Now().Add(-age).UnixMilli()-epoch) << 22
	s.lastID++
	if age != 0 {
		return strconv.FormatUint(id+s.lastID%(1<<22), 10)
	}
	s.lastID = max(s.lastID, id+1)
	return strconv.FormatUint(s.lastID, 10)
}

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}

// Fail applies the fault to a route: "gateway", "me", "application", "guilds", "openDM", "channel", "history",
// "message", "send", "edit", "delete", "typing", "commands", "respond", "followUp", "editResponse" or "file".
func (s *Server) Fail(route string, fault Fault) {
	defer s.mu.Change()()
	s.faults[route] = &fault
}

// Heal ends all faults, the gateway's too. Requests and connections that have stalled stay so.
func (s *Server) Heal() {
	defer s.mu.Change()()
	clear(s.faults)
	s.fault = nil
}

// Calls lists the requests for a route.
func (s *Server) Calls(route string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.route != route })
}

// handle serves a route. The handler runs under the lock, and returns a *Fault, bytes, nil or a value for JSON.
func (s *Server) handle(route, pattern string, needsToken bool, handler func(*http.Request) any) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		unlock := s.mu.Change()
		s.calls = append(s.calls, Call{r.URL.RequestURI(), string(body), route})
		fault := s.faults[route]
		if fault != nil {
			fault.Times--
			if fault.Times == 0 {
				delete(s.faults, route)
			}
		}
		var answer any = fault
		switch {
		case needsToken && r.Header.Get("Authorization") != "Bot "+Token:
			answer = refuse(http.StatusUnauthorized, 0, "401: Unauthorized")
		case fault == nil:
			answer = handler(r)
		case fault.Late:
			handler(r)
		case fault.Exhaust:
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset-After", strconv.FormatFloat(fault.RetryAfter, 'f', 3, 64))
			answer = handler(r)
		}
		unlock()
		s.write(w, r, answer)
	})
}

func (s *Server) write(w http.ResponseWriter, r *http.Request, answer any) {
	switch answer := answer.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
	case []byte:
		_, _ = w.Write(answer)
	case *Fault:
		if answer.Stall {
			select {
			case <-r.Context().Done():
			case <-s.done:
			}
			panic(http.ErrAbortHandler)
		}
		body := encode(object{
			"code": answer.Code, "message": answer.Message, "retry_after": answer.RetryAfter,
			"global": answer.Global,
		})
		if answer.Status == http.StatusTooManyRequests && answer.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(answer.RetryAfter))))
		}
		if answer.Global {
			w.Header().Set("X-RateLimit-Global", "true")
		}
		w.WriteHeader(answer.Status)
		_, _ = io.WriteString(w, cmp.Or(answer.Body, string(body)))
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(encode(answer))
	}
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func refuse(status, code int, message string) *Fault {
	return &Fault{Status: status, Code: code, Message: message}
}

func invalidBody() *Fault { return refuse(http.StatusBadRequest, 50035, "Invalid Form Body") }
