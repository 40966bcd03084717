package fakeslack

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/vigil/vigil/internal/testkit/await"
)

const pingEvery = 5 * time.Second

// sockets is Socket Mode. What happens while no socket is open is lost, as it is once Slack has stopped retrying.
type sockets struct {
	// Each of the tickets opens one socket.
	tickets []string
	live    []*socket
	opened  int
	unacked []object
}

type socket struct {
	*websocket.Conn
	deaf bool
}

func (s *Server) openConnection(url.Values) (object, failure) {
	ticket := s.newID("ticket")
	s.tickets = append(s.tickets, ticket)
	return object{"url": "ws" + strings.TrimPrefix(s.URL, "http") + "/link/?ticket=" + ticket}, ""
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	link := s.accept(w, r)
	if link == nil {
		return
	}
	done := make(chan struct{})
	defer close(done)
	go link.keepPinging(done)
	for {
		var ack struct {
			EnvelopeID string `json:"envelope_id"`
			Payload    json.RawMessage
		}
		err := link.ReadJSON(&ack)
		unlock := s.mu.Change()
		if err != nil {
			s.live = slices.DeleteFunc(s.live, func(other *socket) bool { return other == link })
			link.Close()
			unlock()
			return
		}
		s.unacked = slices.DeleteFunc(s.unacked, func(e object) bool { return e["envelope_id"] == ack.EnvelopeID })
		s.showReceipt(ack.Payload)
		unlock()
	}
}

// accept opens a socket and says hello. It returns nil if it has refused.
func (s *Server) accept(w http.ResponseWriter, r *http.Request) *socket {
	defer s.mu.Change()()
	i := slices.Index(s.tickets, r.FormValue("ticket"))
	if i < 0 {
		w.WriteHeader(http.StatusUnauthorized)
		return nil
	}
	s.tickets = slices.Delete(s.tickets, i, i+1)
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	link := &socket{Conn: conn}
	s.live = append(s.live, link)
	s.opened++
	link.write(object{"type": "hello", "num_connections": len(s.live), "connection_info": object{"app_id": "A0VIGIL"}})
	return link
}

func (link *socket) keepPinging(done <-chan struct{}) {
	for {
		_ = link.WriteControl(websocket.PingMessage, []byte("ping"), time.Now().Add(await.Patience)) // Reading notices.
		select {
		case <-done:
			return
		case <-time.After(pingEvery):
		}
	}
}

func (link *socket) write(frame object) {
	if !link.deaf {
		_ = link.WriteJSON(frame) // Reading notices a socket that has closed.
	}
}

// push sends an envelope on the newest socket.
func (s *Server) push(kind string, payload object) {
	if len(s.live) == 0 || s.live[len(s.live)-1].deaf {
		return
	}
	envelope := object{
		"type": kind, "envelope_id": s.newID("envelope"), "payload": payload,
		"accepts_response_payload": kind == "slash_commands", "retry_attempt": 0, "retry_reason": "",
	}
	s.unacked = append(s.unacked, envelope)
	s.live[len(s.live)-1].write(envelope)
}

// Push sends an envelope of any type.
func (s *Server) Push(kind string, payload map[string]any) {
	defer s.mu.Change()()
	s.push(kind, payload)
}

// Retry sends again what has not been acknowledged.
func (s *Server) Retry() {
	defer s.mu.Change()()
	for _, envelope := range s.unacked {
		envelope["retry_attempt"], envelope["retry_reason"] = 1, "timeout"
		s.live[len(s.live)-1].write(envelope)
	}
}

// Unacknowledged counts the envelopes that wait for an answer.
func (s *Server) Unacknowledged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unacked)
}

// Sockets counts those that are open, and those that have ever been.
func (s *Server) Sockets() (open, ever int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.live), s.opened
}

// Deafen has the open sockets go on with their pings, and deliver nothing.
func (s *Server) Deafen() {
	defer s.mu.Change()()
	for _, link := range s.live {
		link.deaf = true
	}
}

// Refresh asks the app for a new socket, as Slack does every few hours. The old ones deliver no more.
func (s *Server) Refresh() {
	defer s.mu.Change()()
	for _, link := range s.live {
		link.write(object{"type": "disconnect", "reason": "refresh_requested"})
		link.deaf = true
	}
}

// Drop cuts the open sockets.
func (s *Server) Drop() {
	defer s.mu.Change()()
	for _, link := range s.live {
		link.Close()
	}
	s.live = nil
}
