package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"github.com/vigil/vigil/internal/routine"
)

// The gateway's opcodes. Vigil speaks the gateway itself, because discordgo's connection ignores
// resume_gateway_url and close codes, takes no context, and deadlocks on a Reconnect in its handshake.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

const (
	closeInvalidSequence  = 4007
	closeSessionTimedOut  = 4009
	closeDisallowedIntent = 4014

	// maxFrameBytes leaves room for the description of a very large server.
	maxFrameBytes = 32 << 20
	// maxResumes is how often in a row Discord may interrupt a resume before the session is given up.
	maxResumes = 3
)

var (
	errNoHandshake = errors.New("the gateway did not finish its handshake")
	errSilent      = errors.New("the gateway stopped answering heartbeats")
	errReconnect   = errors.New("the gateway asked for a new connection")
	errInvalidated = errors.New("the gateway ended the session")
	errBacklog     = errors.New("events arrive faster than they can be stored")
)

// session is what a resume needs. It may span several connections, and the zero value is no session.
type session struct {
	ID        string `json:"session_id"`
	ResumeURL string `json:"resume_gateway_url"`
	sequence  int64
	// resumes counts the attempts since the session was last live.
	resumes int
}

// survives reports whether the session is worth a resume after a connection that ended with err.
func (s session) survives(err error) bool {
	switch {
	case errors.Is(err, errInvalidated), errors.Is(err, errBacklog),
		closedWith(err, closeInvalidSequence), closedWith(err, closeSessionTimedOut):
		return false
	case errors.Is(err, errReconnect):
		return s.resumes < maxResumes
	}
	return s.resumes == 0
}

func closedWith(err error, code int) bool {
	closed, ok := errors.AsType[*websocket.CloseError](err)
	return ok && closed.Code == code
}

// frame is a message from the gateway.
type frame struct {
	Op       int             `json:"op"`
	Data     json.RawMessage `json:"d"`
	Sequence int64           `json:"s"`
	Name     string          `json:"t"`
}

// connection is one WebSocket to the gateway.
type connection struct {
	*listener
	ws        *websocket.Conn
	end       context.CancelCauseFunc
	handshake *time.Timer
	greeted   bool
	beating   sync.WaitGroup

	writing sync.Mutex
	// lastSequence is the heartbeat's copy of the session's sequence number.
	// unanswered says that the last heartbeat has no ACK yet.
	lastSequence atomic.Int64
	unanswered   atomic.Bool
}

// connect resumes the session, or starts one if there is none, and returns why the connection ended.
func (l *listener) connect(listening context.Context) error {
	ctx, end := context.WithCancelCause(listening)
	defer end(nil)
	c := &connection{
		listener: l, end: end, handshake: time.AfterFunc(l.timing.handshake, func() { end(errNoHandshake) }),
	}
	defer c.handshake.Stop()
	c.lastSequence.Store(l.session.sequence)
	if l.session.ID != "" {
		l.session.resumes++
	}
	err := c.dial(ctx)
	for err == nil {
		var f frame
		if err = c.ws.ReadJSON(&f); err == nil {
			err = c.handle(ctx, listening, f)
		}
	}
	end(err) // It closes the socket with no close code, which leaves the session open for a resume.
	c.beating.Wait()
	return context.Cause(ctx)
}

// dial opens a socket that closes when ctx ends.
func (c *connection) dial(ctx context.Context) (err error) {
	address := c.session.ResumeURL
	if address == "" {
		var gateway struct {
			URL string `json:"url"`
		}
		if err := c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointGateway}, &gateway); err != nil {
			return err
		}
		address = gateway.URL
	}
	dialer := websocket.Dialer{Proxy: c.transport.Proxy, NetDial: func(network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { socket.Close() })
		}
		return socket, err
	}}
	address = strings.TrimSuffix(address, "/") + "/?v=" + discordgo.APIVersion + "&encoding=json"
	c.ws, _, err = dialer.DialContext(ctx, address, nil) //nolint:bodyclose // The library needs no closing.
	if err != nil {
		return err
	}
	c.ws.SetReadLimit(maxFrameBytes)
	return nil
}

// handle acts on a frame. Interactions run under listening, since they outlive a connection.
func (c *connection) handle(ctx, listening context.Context, f frame) error {
	switch f.Op {
	case opHello:
		return c.onHello(ctx, f.Data)
	case opHeartbeat:
		return c.heartbeat()
	case opHeartbeatAck:
		c.unanswered.Store(false)
	case opReconnect:
		return errReconnect
	case opInvalidSession:
		if resumable := string(f.Data) == "true"; resumable {
			return errReconnect
		}
		return errInvalidated
	case opDispatch:
		return c.dispatch(listening, f)
	}
	return nil
}

func (c *connection) onHello(ctx context.Context, data []byte) error {
	var hello struct {
		Interval float64 `json:"heartbeat_interval"`
	}
	if err := json.Unmarshal(data, &hello); err != nil || hello.Interval < 1 ||
		hello.Interval > float64(time.Hour.Milliseconds()) || c.greeted {
		return fmt.Errorf("the gateway sent an unexpected Hello: %s", data)
	}
	c.greeted = true
	c.beating.Go(func() { c.end(c.keepAlive(ctx, time.Duration(hello.Interval)*time.Millisecond)) })
	if c.session.ID != "" {
		return c.send(opResume, resume{c.token, c.session.ID, c.session.sequence})
	}
	if err := c.countLogin(ctx); err != nil { // Only now, so that an outage costs no logins.
		return err
	}
	return c.send(opIdentify, identify{c.token, c.intents, properties{runtime.GOOS, "vigil", "vigil"}})
}

type resume struct {
	Token    string `json:"token"`
	Session  string `json:"session_id"`
	Sequence int64  `json:"seq"`
}

type identify struct {
	Token      string           `json:"token"`
	Intents    discordgo.Intent `json:"intents"`
	Properties properties       `json:"properties"`
}

type properties struct {
	OS      string `json:"os"`
	Browser string `json:"browser"`
	Device  string `json:"device"`
}

// dispatch hands an event on. It never blocks, or the ACKs of heartbeats would go unread.
func (c *connection) dispatch(ctx context.Context, f frame) error {
	e := event{f.Name, f.Data}
	if e.name == "INTERACTION_CREATE" { // It cannot wait in line: Discord allows three seconds.
		if !c.interactions.TryGo(func() error { c.interact(ctx, e.data); return nil }) {
			c.log.Warn("dropped a command or a press, because too many are under way")
		}
	} else {
		select {
		case c.events <- e:
		default:
			return errBacklog
		}
	}
	if e.name == "READY" {
		c.session = *decode[session](c.log, e)
	}
	c.session.sequence = max(c.session.sequence, f.Sequence)
	c.lastSequence.Store(c.session.sequence)
	if e.name == "READY" || e.name == "RESUMED" {
		c.handshake.Stop()
		c.session.resumes = 0
		c.host.Health(nil)
	}
	return nil
}

// keepAlive sends heartbeats until ctx ends or one goes unanswered. Discord asks for the first at a random time.
func (c *connection) keepAlive(ctx context.Context, interval time.Duration) error {
	for wait := rand.N(interval); routine.Sleep(ctx, wait); wait = interval {
		if c.unanswered.Swap(true) {
			return errSilent
		}
		if err := c.heartbeat(); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) heartbeat() error {
	if sequence := c.lastSequence.Load(); sequence > 0 {
		return c.send(opHeartbeat, sequence)
	}
	return c.send(opHeartbeat, nil)
}

func (c *connection) send(op int, data any) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.ws.SetWriteDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	return c.ws.WriteJSON(struct {
		Op   int `json:"op"`
		Data any `json:"d"`
	}{op, data})
}
