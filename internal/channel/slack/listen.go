package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// maxBacklog events may wait for the host, and maxInteractions commands and presses are handled at once.
	// The rest are not acknowledged.
	maxBacklog      = 1024
	maxInteractions = 64
	// readBurst is how many of a sweep's requests may follow each other at once.
	readBurst = 25
	// catchUpTime is how long a new message waits for older ones of its chat.
	catchUpTime = 10 * time.Second
)

var errDeaf = errors.New("the socket has stopped delivering messages")

// envelope is something from the socket that has to be acknowledged.
type envelope struct {
	socketmode.Request
	// ack takes what Slack is to show, or nil.
	ack func(payload any)
}

// listener is the state of one call of Listen.
type listener struct {
	*Channel
	host  chat.Host
	notes notes
	// first is the timestamp of the first start.
	first        string
	events       chan envelope
	interactions errgroup.Group
	reads        *rate.Limiter
	// connected asks for a sweep, and deaf for a new socket.
	connected, deaf chan struct{}

	// taking is held while messages go to the host, so that none overtakes another. It guards the cursors, and these:
	taking sync.Mutex
	// connectedAt is when the socket said hello, and caughtUp what that was when each chat was last caught up with.
	connectedAt time.Time
	caughtUp    map[string]time.Time
}

// Listen keeps a socket until ctx ends, or until Slack refuses a token.
func (c *Channel) Listen(ctx context.Context, host chat.Host) error {
	defer c.transport.CloseIdleConnections()
	l := &listener{
		Channel: c, host: host, events: make(chan envelope, maxBacklog),
		reads:     rate.NewLimiter(rate.Every(c.timing.read), readBurst),
		connected: make(chan struct{}, 1), deaf: make(chan struct{}, 1), caughtUp: map[string]time.Time{},
	}
	l.interactions.SetLimit(maxInteractions)
	started := time.Now()
	if err := l.persist(ctx, func() error { return l.begin(ctx, started) }); err != nil || ctx.Err() != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	workers.Go(func() { l.read(ctx) })
	workers.Go(func() { l.keepSweeping(ctx) })
	err := l.persist(ctx, func() error { return l.connect(ctx) })
	cancel()
	workers.Wait()
	return errors.Join(err, l.interactions.Wait())
}

// begin learns who the bot is, and since when it has been listening.
func (l *listener) begin(ctx context.Context, started time.Time) error {
	bot, err := l.self(ctx)
	if err != nil {
		return err
	}
	l.notes = notesOf(l.memory, bot.UserID)
	if err := l.notes.GetJSON(ctx, keyFirst, &l.first); err != nil || l.first != "" {
		return err
	}
	// Counted back from now, because a machine without a clock learns the time from the network.
	l.first = stamp(time.Now().Add(-time.Since(started)))
	return l.notes.SetJSON(ctx, keyFirst, l.first)
}

// persist repeats try until it succeeds or ctx ends, and reports each failure to the host.
// It returns only an error that the owner has to fix.
func (l *listener) persist(ctx context.Context, try func() error) error {
	pause := platform.NewPauses(platform.FirstPause, platform.LongestPause)
	for {
		began := time.Now()
		err := try()
		if err == nil || ctx.Err() != nil {
			return nil
		}
		if needsNewToken(err) {
			return err
		}
		l.reportDown(err)
		pause.AfterConnection(ctx, began, err)
	}
}

func (l *listener) reportDown(cause error) {
	l.host.Health(fmt.Errorf("no connection to Slack: %w", cause))
}

// nudge wakes whoever waits for a signal, now or later.
func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// connect runs the library's client, and returns why it had to end. The client replaces by itself a socket
// that closes, or whose pings have stopped.
func (l *listener) connect(ctx context.Context) error {
	client := socketmode.New(l.api)
	socket, hangUp := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer hangUp(nil)
	running.Go(func() { hangUp(socketError(client.RunContext(socket))) })
	open := func(request socketmode.Request) {
		l.dispatch(ctx, envelope{request, func(payload any) {
			_ = client.AckCtx(socket, request.EnvelopeID, payload) // Slack sends it again if the socket has gone.
		}})
	}
	for {
		select {
		case <-socket.Done():
			return context.Cause(socket)
		case <-l.deaf:
			return errDeaf
		case event := <-client.Events:
			switch data := event.Data.(type) {
			case *slackgo.ConnectionErrorEvent:
				err := socketError(data.ErrorObj)
				if needsNewToken(err) {
					return err
				}
				l.reportDown(err)
			case *socketmode.ErrorBadMessage: // The library does not know its type, or one of its fields.
				open(decode[socketmode.Request](l.log, data.Message))
			default:
				if event.Request != nil {
					open(*event.Request)
				}
			}
		}
	}
}

// decode returns as much as can be read: a field of an unexpected type spoils only itself.
func decode[T any](log *zap.Logger, data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		log.Debug("cannot read all of an event", zap.Error(err))
	}
	return value
}

// dispatch never waits for the host, so that a press is not held up by messages.
func (l *listener) dispatch(ctx context.Context, e envelope) {
	interact := func(handle func(context.Context, envelope) error) {
		l.interactions.TryGo(func() error {
			if err := handle(ctx, e); err != nil && ctx.Err() == nil {
				l.log.Warn("cannot finish a command or a press", zap.Error(err))
			}
			return nil
		})
	}
	switch e.Type {
	case socketmode.RequestTypeHello, socketmode.RequestTypeEventsAPI:
		select {
		case l.events <- e:
		default: // A sweep will find it.
		}
	case socketmode.RequestTypeSlashCommands:
		interact(l.onCommand)
	case socketmode.RequestTypeInteractive:
		interact(l.onPress)
	default:
		if e.EnvelopeID != "" { // Slack turns off an app that leaves too many unanswered.
			e.ack(nil)
		}
	}
}

// read takes the socket's events in order.
func (l *listener) read(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-l.events:
			if e.Type == socketmode.RequestTypeHello {
				l.onHello(e)
			} else if err := l.onEvent(ctx, e); err == nil {
				e.ack(nil)
			} else if ctx.Err() == nil {
				l.log.Warn("cannot read a message yet", zap.Error(err))
			}
		}
	}
}

func (l *listener) onHello(e envelope) {
	l.taking.Lock()
	l.connectedAt = time.Now()
	l.taking.Unlock()
	if e.NumConnections > 1 { // Also for a moment after a restart, so this is no fault by itself.
		l.log.Info("the app has other sockets, which each get a share of its events",
			zap.Int("sockets", e.NumConnections))
	}
	l.host.Health(nil) // Before the sweep, which may find a problem.
	nudge(l.connected)
}

// onEvent returns nil once the event may be acknowledged.
// A mention comes both as a message and as an app_mention, and whichever is second has been taken already.
func (l *listener) onEvent(ctx context.Context, e envelope) error {
	event := decode[struct{ Event slackgo.Message }](l.log, e.Payload).Event
	if event.SubType == slackgo.MsgSubTypeMessageChanged {
		return l.onEdit(ctx, event)
	}
	m := event.Msg
	if m.Type == "app_mention" && m.Edited != nil { // The edit that added it comes as a change too.
		return nil
	}
	if !slices.Contains([]string{"message", "app_mention"}, m.Type) || !fromPerson(&m, l.notes.bot) {
		return nil
	}
	l.taking.Lock()
	behind := !l.caughtUp[m.Channel].Equal(l.connectedAt)
	l.taking.Unlock()
	if behind {
		soon, cancel := context.WithTimeout(ctx, catchUpTime)
		_, err := l.catchUp(soon, m.Channel)
		cancel()
		if err != nil {
			l.log.Debug("leaving a chat's missed messages to the sweep", zap.Error(err))
		}
	}
	l.taking.Lock()
	defer l.taking.Unlock()
	l.caughtUp[m.Channel] = l.connectedAt // One message waits, not each.
	read, err := l.cursorOf(ctx, m.Channel)
	if err != nil {
		return err
	}
	_, err = l.take(ctx, m.Channel, &read, &m)
	return err
}
