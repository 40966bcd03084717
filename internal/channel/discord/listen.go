package discord

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// basicIntents are those that need no switch in the developer portal.
	basicIntents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages
	// maxBacklog events may wait for the host. Past that, the session is given up and history fills the gap.
	maxBacklog = 1024
	// maxInteractions commands and presses are handled at once.
	maxInteractions = 64
)

// event is a dispatch from the gateway.
type event struct {
	name string
	data []byte
}

// listener is the state of one call of Listen.
type listener struct {
	*Channel
	host         chat.Host
	events       chan event
	interactions errgroup.Group

	// These belong to the goroutine that supervises.
	intents discordgo.Intent
	session session
}

// Listen keeps a gateway connection until ctx ends, or until Discord refuses the bot for good.
func (c *Channel) Listen(ctx context.Context, host chat.Host) error {
	defer c.transport.CloseIdleConnections()
	l := &listener{
		Channel: c, host: host, events: make(chan event, maxBacklog),
		intents: basicIntents | discordgo.IntentMessageContent,
	}
	l.interactions.SetLimit(maxInteractions)

	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	r := newReader(l)
	reading.Go(func() { r.run(ctx) })
	err := l.supervise(ctx)
	cancel()
	reading.Wait()
	return errors.Join(err, l.interactions.Wait())
}

// supervise connects again and again. It resumes the session where it can, and otherwise starts a new one.
func (l *listener) supervise(ctx context.Context) error {
	pause := platform.NewPauses(platform.FirstPause, platform.LongestPause)
	for l.session.ID != "" || l.awaitLogin(ctx) {
		began := time.Now()
		err := l.connect(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if !l.session.survives(err) {
			l.session = session{}
		}
		if closedWith(err, closeDisallowedIntent) && l.intents != basicIntents {
			l.log.Warn("the bot's Message Content Intent is off, " +
				"so in servers it can read only messages that mention it; " +
				"to read replies too, switch it on under Bot in the Discord developer portal, and restart Vigil")
			l.intents, l.session = basicIntents, session{}
		} else if fix := fatal(err); fix != nil {
			l.host.Health(fix)
			return fix
		} else {
			l.host.Health(fmt.Errorf("no connection to Discord: %s", l.excerpt(err.Error())))
		}
		l.log.Debug("reconnecting", zap.String("cause", l.excerpt(err.Error())), zap.Bool("resume", l.session.ID != ""))
		if !pause.AfterConnection(ctx, began, err) {
			return nil
		}
	}
	return nil
}

// persist repeats try until it succeeds or ctx ends, and reports which.
func (l *listener) persist(ctx context.Context, what string, try func() error) bool {
	pause := platform.NewPauses(platform.FirstPause, platform.LongestPause)
	for first := true; ; first = false {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		if first {
			l.log.Warn("cannot "+what+"; trying again", zap.Error(err))
		}
		if !pause.After(ctx, err) {
			return false
		}
	}
}

// fatal explains an error that no reconnect can mend, and returns nil for any other.
func fatal(err error) error {
	if errors.Is(err, errToken) {
		return errToken
	}
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok {
		return nil
	}
	switch closed.Code {
	case 4004:
		return errToken
	case 4010, 4011:
		return fmt.Errorf("the bot is in so many servers that Discord requires sharding (close code %d); "+
			"give Vigil a bot of its own", closed.Code)
	case 4012, 4013, closeDisallowedIntent:
		return fmt.Errorf("this API version or its intents are no longer accepted by Discord (close code %d); "+
			"update Vigil", closed.Code)
	}
	return nil
}
