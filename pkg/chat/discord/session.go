package discord

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
	"go.uber.org/zap"
)

const (
	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent
	// closeGrace is how long discordgo gets to notice a closed socket. It sleeps for a second in Close.
	closeGrace = 3 * time.Second
	// maxHeartbeatBytes is more than a heartbeat takes on the wire, and less than an Identify.
	maxHeartbeatBytes = 160
)

var (
	errNoHandshake = errors.New("the gateway did not finish its handshake")
	errLost        = errors.New("the gateway connection was lost")
	errInvalidated = errors.New("the gateway ended the session")
	errBacklog     = errors.New("events arrive faster than they can be stored")
)

// session is one gateway session, which may span several connections.
// discordgo's Open takes no context, so everything here ends it by closing its socket.
type session struct {
	*listener
	gateway *discordgo.Session
	current atomic.Pointer[connection]
	// spoiled is set once an event was dropped, which a resume would not bring back.
	spoiled atomic.Bool
}

// connection is one attempt to connect, and what follows.
type connection struct {
	resuming bool
	end      context.CancelCauseFunc
	opened   atomic.Bool
	ready    chan string // READY or RESUMED
	closed   chan struct{}
}

func (l *listener) newGatewaySession(ctx context.Context) *session {
	s := &session{listener: l, gateway: l.newSession()}
	s.gateway.Identify.Intents = intents
	// Handlers run on the goroutine that reads the socket, at times under the session's lock. None may block.
	s.gateway.AddHandler(func(_ *discordgo.Session, e *discordgo.Event) { s.dispatch(ctx, event{e.Type, e.RawData}) })
	s.gateway.AddHandler(func(*discordgo.Session, *discordgo.Connect) { s.current.Load().opened.Store(true) })
	s.gateway.AddHandler(func(*discordgo.Session, *discordgo.Disconnect) {
		conn := s.current.Load()
		conn.end(errLost)
		offer(conn.closed, struct{}{})
	})
	return s
}

func offer[T any](to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}

func (s *session) dispatch(ctx context.Context, e event) {
	conn := s.current.Load()
	switch {
	case s.spoiled.Load() || ctx.Err() != nil:
	case e.name == "INTERACTION_CREATE": // cannot wait in line: Discord allows three seconds
		if !s.interactions.TryGo(func() error { s.interact(ctx, e.data); return nil }) {
			s.log.Warn("dropped a command or a press, because too many are under way")
		}
	case !offer(s.events, e):
		s.spoiled.Store(true)
		conn.end(errBacklog)
	case e.name == "READY" || e.name == "RESUMED":
		offer(conn.ready, e.name)
	}
}

// connect identifies or resumes, and returns why the connection ended.
func (s *session) connect(ctx context.Context) (resumable bool, err error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	conn := &connection{resuming: s.current.Load() != nil, end: end, ready: make(chan string, 1), closed: make(chan struct{}, 1)}
	s.current.Store(conn)
	handshake := time.AfterFunc(s.timing.handshake, func() { end(errNoHandshake) })
	defer handshake.Stop()

	if err := s.open(ctx, conn); err != nil {
		return false, err
	}
	select {
	case how := <-conn.ready:
		handshake.Stop()
		resumable = true
		s.host.Health(nil)
		if conn.resuming && how == "READY" { // the resume was refused, and discordgo identified instead
			if err := s.countLogin(ctx); err != nil {
				s.log.Warn("cannot count a login", zap.Error(err))
			}
		}
		<-ctx.Done()
	case <-ctx.Done():
	}
	select {
	case <-conn.closed:
	case <-time.After(closeGrace):
		resumable = false
	}
	err = context.Cause(ctx)
	return resumable && !s.spoiled.Load() && !errors.Is(err, errInvalidated), err
}

// open runs Open for as long as ctx lasts. If the gateway sends op 7 or 11 during the handshake, Open waits
// for a lock that it holds itself. Nothing can free that goroutine, so it is left behind with its socket closed.
func (s *session) open(ctx context.Context, conn *connection) error {
	s.gateway.Client.Transport = roundTripper(func(r *http.Request) (*http.Response, error) { return s.toBase(r.WithContext(ctx)) })
	s.gateway.Dialer = &websocket.Dialer{
		Proxy:   s.transport.Proxy,
		NetDial: func(network, address string) (net.Conn, error) { return s.dial(ctx, conn, network, address) },
	}
	result := make(chan error, 1)
	go func() { result <- s.gateway.Open() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-result:
		if err == nil {
			return nil // its goroutines have started, and connect waits for them
		}
	case <-time.After(closeGrace):
	}
	return context.Cause(ctx)
}

// dial counts a login only once the gateway is within reach, so that an outage costs none.
func (s *session) dial(ctx context.Context, conn *connection, network, address string) (net.Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { raw.Close() })
	if !conn.resuming {
		if err := s.countLogin(ctx); err != nil {
			return nil, err
		}
	}
	return &socket{raw, conn, s.timing.silence}, nil
}

// socket holds discordgo to two rules that it lacks.
type socket struct {
	net.Conn
	conn    *connection
	silence time.Duration
}

// Read gives up on a dead link after two missed heartbeats, where discordgo waits for five.
// It closes the socket then, or discordgo would say goodbye with code 1000, which rules out a resume.
func (s *socket) Read(p []byte) (int, error) {
	if err := s.SetReadDeadline(time.Now().Add(s.silence)); err != nil {
		return 0, err
	}
	n, err := s.Conn.Read(p)
	if err != nil {
		s.Close()
	}
	return n, err
}

// Write lets only heartbeats through once Open is done. discordgo answers each Invalid Session
// with an Identify at once, which could spend a day's allowance in a minute.
func (s *socket) Write(p []byte) (int, error) {
	if s.conn.opened.Load() && len(p) > maxHeartbeatBytes {
		s.conn.end(errInvalidated)
		return 0, errInvalidated
	}
	return s.Conn.Write(p)
}
