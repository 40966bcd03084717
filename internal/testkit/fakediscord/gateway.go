package fakediscord

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/vigil/vigil/internal/testkit/await"
)

const (
	intentGuilds         = 1 << 0
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentContent        = 1 << 15
)

const resumePath = "/resume"

// GatewayFault is a way for a handshake to go wrong.
type GatewayFault struct {
	// NoHello accepts the socket and says nothing, or sends Op in place of the Hello.
	NoHello bool
	// An Identify or a Resume gets no answer, or the opcode Op, or the close code Close.
	NoAnswer  bool
	Op, Close int
	// OnlyResume spares Identify.
	OnlyResume bool
	// Times is how many go wrong. Zero means all until Heal.
	Times int
}

type gateway struct {
	sockets             []*socket
	sessions            []*session
	fault               *GatewayFault
	identifies, resumes int
	heartbeatEvery      time.Duration
	heartbeats          []string
	noContent           bool // the Message Content intent is off in the developer portal
}

type socket struct {
	ws    *websocket.Conn
	muted bool
	// resumeURL says that it was opened at a session's resume_gateway_url.
	resumeURL, loggedIn bool
}

// session keeps its events for a resume.
type session struct {
	id      string
	intents int
	events  []frame
	socket  *socket
}

type frame struct {
	Op       int             `json:"op"`
	Data     json.RawMessage `json:"d"`
	Sequence int             `json:"s,omitempty"`
	Type     string          `json:"t,omitempty"`
}

// send ignores failure: the socket's reader will notice it.
func (c *socket) send(f frame) {
	if c != nil && !c.muted {
		_ = c.ws.SetWriteDeadline(time.Now().Add(await.Patience))
		_ = c.ws.WriteJSON(f)
	}
}

func (c *socket) close(code int) {
	_ = c.ws.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""))
	c.muted = true
	c.ws.Close()
}

func (n *session) dispatch(name string, data any) {
	f := frame{Data: encode(data), Sequence: len(n.events) + 1, Type: name}
	n.events = append(n.events, f)
	n.socket.send(f)
}

// dispatch reaches the sessions that asked for the intent.
func (s *Server) dispatch(intent int, name string, data any) {
	for _, n := range s.sessions {
		if n.intents&intent == intent {
			n.dispatch(name, data)
		}
	}
}

func (s *Server) strike() {
	s.fault.Times--
	if s.fault.Times == 0 {
		s.fault = nil
	}
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	ws, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer ws.Close()
	c := &socket{ws: ws, resumeURL: strings.HasPrefix(r.URL.Path, resumePath)}
	unlock := s.mu.Change()
	s.sockets = append(s.sockets, c)
	if s.fault != nil && s.fault.NoHello {
		if s.fault.Op != 0 {
			c.send(frame{Op: s.fault.Op, Data: encode(nil)})
		}
		s.strike()
		c.muted = true
	}
	c.send(frame{Op: 10, Data: encode(object{"heartbeat_interval": cmp.Or(s.heartbeatEvery.Milliseconds(), 41250)})})
	unlock()

	for err == nil {
		var f frame
		err = ws.ReadJSON(&f)
		unlock := s.mu.Change()
		switch {
		case err != nil:
			s.detach(c, websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway))
		case c.muted:
		case f.Op == 1:
			s.heartbeats = append(s.heartbeats, string(f.Data))
			c.send(frame{Op: 11})
		case f.Op == 2 || f.Op == 6:
			s.logIn(c, f, socketURL(r, resumePath))
		default:
			c.close(4001)
		}
		unlock()
	}
}

func (s *Server) detach(c *socket, endSession bool) {
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == c })
	s.sessions = slices.DeleteFunc(s.sessions, func(n *session) bool {
		if n.socket != c {
			return false
		}
		n.socket = nil
		return endSession
	})
}

func (s *Server) logIn(c *socket, f frame, resumeURL string) {
	var login struct {
		Token    string `json:"token"`
		Intents  int    `json:"intents"`
		Session  string `json:"session_id"`
		Sequence int    `json:"seq"`
	}
	err := json.Unmarshal(f.Data, &login)
	resume := f.Op == 6
	if resume {
		s.resumes++
	} else {
		s.identifies++
	}
	again := c.loggedIn
	c.loggedIn = true
	switch fault := s.fault; {
	case err != nil:
		c.close(4002)
	case again:
		s.t.Error("the bot logged in twice on one connection")
		c.close(4005)
	case strings.TrimPrefix(login.Token, "Bot ") != Token:
		c.close(4004)
	case fault != nil && !fault.NoHello && (resume || !fault.OnlyResume):
		s.strike()
		if fault.Close != 0 {
			c.close(fault.Close)
		} else if !fault.NoAnswer {
			c.send(frame{Op: fault.Op, Data: encode(false)})
		}
	case resume:
		s.resume(c, login.Session, login.Sequence)
	case s.noContent && login.Intents&intentContent != 0:
		c.close(4014)
	default:
		s.identify(c, login.Intents, resumeURL)
	}
}

func (s *Server) identify(c *socket, intents int, resumeURL string) {
	n := &session{id: s.newID(0), intents: intents, socket: c}
	s.sessions = append(slices.DeleteFunc(s.sessions, func(old *session) bool { return old.socket == nil }), n)
	n.dispatch("READY", object{
		"v": 9, "session_id": n.id, "resume_gateway_url": resumeURL, "user": userJSON(BotID),
		"application": object{"id": applicationID},
		"guilds":      []object{{"id": Guild, "unavailable": true}}, "private_channels": []object{},
	})
	if intents&intentGuilds != 0 {
		n.dispatch("GUILD_CREATE", s.guildJSON())
	}
}

func (s *Server) resume(c *socket, id string, sequence int) {
	i := slices.IndexFunc(s.sessions, func(n *session) bool { return n.id == id })
	if i < 0 || !c.resumeURL {
		c.send(frame{Op: 9, Data: encode(false)})
		return
	}
	n := s.sessions[i]
	if sequence > len(n.events) {
		c.close(4007)
		return
	}
	n.socket = c
	for _, missed := range n.events[sequence:] {
		c.send(missed)
	}
	n.dispatch("RESUMED", object{})
}

// FailGateway applies the fault to the next handshakes.
func (s *Server) FailGateway(fault GatewayFault) {
	defer s.mu.Change()()
	s.fault = &fault
}

// Drop cuts every connection. Sessions can still be resumed.
func (s *Server) Drop() {
	defer s.mu.Change()()
	for _, c := range slices.Clone(s.sockets) {
		c.ws.Close()
		s.detach(c, false)
	}
}

// CloseWith closes every connection with a code, such as 4009.
func (s *Server) CloseWith(code int) {
	defer s.mu.Change()()
	for _, c := range slices.Clone(s.sockets) {
		c.close(code)
		s.detach(c, false)
	}
}

// WithholdContent switches the Message Content intent off, as it is for a new application.
func (s *Server) WithholdContent() {
	defer s.mu.Change()()
	s.noContent = true
}

// SetHeartbeat sets the interval that new connections are told.
func (s *Server) SetHeartbeat(every time.Duration) {
	defer s.mu.Change()()
	s.heartbeatEvery = every
}

// Heartbeats lists the sequence number in each heartbeat, as JSON.
func (s *Server) Heartbeats() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.heartbeats)
}

// Mute leaves every connection open and sends nothing more on it, like a dead link.
func (s *Server) Mute() {
	defer s.mu.Change()()
	for _, c := range s.sockets {
		c.muted = true
	}
}

// EndSessions forgets every session, so that none gets events or can be resumed.
func (s *Server) EndSessions() {
	defer s.mu.Change()()
	s.sessions = nil
}

// SendOp sends an opcode on every connection, such as 7, which asks for a reconnect.
func (s *Server) SendOp(op int) {
	defer s.mu.Change()()
	for _, c := range s.sockets {
		c.send(frame{Op: op, Data: encode(false)})
	}
}

// AskToResume sends the rare Invalid Session that allows a resume.
func (s *Server) AskToResume() {
	defer s.mu.Change()()
	for _, c := range s.sockets {
		c.send(frame{Op: 9, Data: encode(true)})
	}
}

// Push dispatches any event, such as a "GUILD_DELETE".
func (s *Server) Push(name string, data any) {
	defer s.mu.Change()()
	s.dispatch(0, name, data)
}

// Logins counts the Identify and Resume packets, whether they were accepted or not.
func (s *Server) Logins() (identifies, resumes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identifies, s.resumes
}

// Online reports whether a client is getting events.
func (s *Server) Online() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.sessions, func(n *session) bool { return n.socket != nil && !n.socket.muted })
}

// WaitOnline waits until a client is getting events.
func (s *Server) WaitOnline() {
	s.t.Helper()
	s.Wait("the bot to connect", s.Online)
}
