// Package fakegraph is the part of Microsoft Graph that Vigil uses, on loopback, written from Microsoft's reference.
//
// It checks each token's scopes, refuses fields that cannot be written, and gives two items to a page.
// Of the repeat patterns it checks all, and works out the daily and weekly ones.
package fakegraph

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakeidentity"
)

// Object is a JSON object.
type Object = map[string]any

// Server has one user, with the calendar "Calendar" and the read-only "Holidays", which is empty.
type Server struct {
	identity *fakeidentity.Server
	url      string

	mu        sync.Mutex
	events    []*event
	serial    int
	mail      []string
	told      []string
	throttled int
	loseNext  bool
}

// New starts a server, and names it in the identity server's App.
func New(t testing.TB, identity *fakeidentity.Server) *Server {
	s, mux := &Server{identity: identity}, http.NewServeMux()
	const read, write = "Calendars.Read", "Calendars.ReadWrite"
	mux.Handle("POST /v1.0/me/sendMail", s.handle("Mail.Send", s.sendMail))
	mux.Handle("GET /v1.0/me/calendars", s.handle(read, s.calendars))
	mux.Handle("GET /v1.0/me/calendars/{calendar}/calendarView", s.handle(read, s.view))
	mux.Handle("GET /v1.0/me/calendars/{calendar}/events", s.handle(read, s.filter))
	mux.Handle("POST /v1.0/me/calendars/{calendar}/events", s.handle(write, s.create))
	mux.Handle("GET /v1.0/me/events/{id}", s.handle(read, s.withEvent(s.get)))
	mux.Handle("PATCH /v1.0/me/events/{id}", s.handle(write, s.withEvent(s.update)))
	mux.Handle("DELETE /v1.0/me/events/{id}", s.handle(write, s.withEvent(s.remove)))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	identity.App.GraphURL = server.URL + "/v1.0"
	return s
}

// Throttle has the next n requests refused with 429.
func (s *Server) Throttle(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttled = n
}

// LoseNextAnswer has the next write carried out and answered with 504.
func (s *Server) LoseNextAnswer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loseNext = true
}

// Mail returns the messages that were sent.
func (s *Server) Mail() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.mail)
}

// Told returns what guests were sent, such as "invite bo@example.com", "update …" or "cancel …".
func (s *Server) Told() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.told)
}

type handler func(*http.Request) (status int, answer Object)

func refuse(status int, code, message string) (int, Object) {
	return status, Object{"error": Object{"code": code, "message": message}}
}

func (s *Server) handle(scope string, serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		status, answer := s.admit(r, scope, serve)
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "0")
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		if answer != nil {
			_ = json.NewEncoder(w).Encode(answer)
		}
	}
}

func (s *Server) admit(r *http.Request, scope string, serve handler) (int, Object) {
	_, scopes := s.identity.Lookup(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	has := func(name string) bool {
		return slices.ContainsFunc(scopes, func(s string) bool {
			return strings.HasPrefix(s, "https://graph.microsoft.com/"+name)
		})
	}
	switch {
	case !has(""):
		return refuse(http.StatusUnauthorized, "InvalidAuthenticationToken", "Access token validation failure.")
	case !has(scope):
		return refuse(http.StatusForbidden, "ErrorAccessDenied", "Access is denied.")
	case s.throttled > 0:
		s.throttled--
		return refuse(http.StatusTooManyRequests, "ApplicationThrottled", "Application is over its limit.")
	}
	status, answer := serve(r)
	if s.loseNext && r.Method != http.MethodGet {
		s.loseNext = false
		return refuse(http.StatusGatewayTimeout, "UnknownError", "")
	}
	return status, answer
}

func (s *Server) page(r *http.Request, items []Object) (int, Object) {
	query := r.URL.Query()
	skip, _ := strconv.Atoi(query.Get("$skip"))
	end := min(skip+2, len(items))
	answer := Object{"value": append([]Object{}, items[skip:end]...)}
	if end < len(items) {
		query.Set("$skip", fmt.Sprint(end))
		answer["@odata.nextLink"] = s.url + r.URL.EscapedPath() + "?" + query.Encode()
	}
	return http.StatusOK, answer
}

func (s *Server) sendMail(r *http.Request) (int, Object) {
	raw, err := io.ReadAll(base64.NewDecoder(base64.StdEncoding, r.Body))
	switch {
	case err != nil || r.Header.Get("Content-Type") != "text/plain":
		return refuse(http.StatusBadRequest, "ErrorMimeContentInvalidBase64String", "Invalid base64 string.")
	case r.ContentLength > 4<<20:
		return refuse(http.StatusRequestEntityTooLarge, "ErrorMessageSizeExceeded", "The message is too large.")
	}
	s.mail = append(s.mail, string(raw))
	return http.StatusAccepted, nil
}

func (s *Server) calendars(r *http.Request) (int, Object) {
	return s.page(r, []Object{
		{"id": mainCalendar, "name": "Calendar", "canEdit": true},
		{"id": "holidays=", "name": "Holidays", "canEdit": false},
	})
}
