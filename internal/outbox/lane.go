package outbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/markup"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	longestRetryGap = time.Minute
	laneIdleTime    = time.Minute
	// sendGrace lets a send that is under way finish when Vigil stops, so that a clean stop repeats nothing.
	sendGrace = 3 * time.Second
)

// lane does everything that one chat sees, on one goroutine, so that a preview cannot overtake an answer.
type lane struct {
	*Outbox
	to    chat.Address
	woken chan struct{}
	pace  *rate.Limiter
	shown shown
}

func (l *lane) run(ctx context.Context) {
	l.loadPreview()
	for ctx.Err() == nil {
		turn := l.progressOf(l.to) // Read first: once a turn is over, its answer is in the queue.
		m, err := l.Store.NextOutgoing(l.to)
		wait := laneIdleTime
		switch {
		case err == nil:
			if err = l.deliver(ctx, m); err == nil {
				continue
			}
		case errors.Is(err, store.ErrNotFound):
			err = nil
			l.show(ctx, turn)
			if turn != nil {
				wait = progressTick
			}
		}
		if err != nil && ctx.Err() == nil {
			l.Log.Error("outbox is held up", zap.Stringer("chat", l.to), zap.Error(err))
		}
		select {
		case <-ctx.Done():
		case <-l.woken:
		case <-time.After(wait):
			if err == nil && turn == nil && l.retire(l) {
				return
			}
		}
	}
}

// deliver sends the rest of a message and takes it off the queue.
func (l *lane) deliver(ctx context.Context, m store.Outgoing) error {
	err := l.sendPieces(ctx, m)
	refusal, refused := errors.AsType[*chat.RefusedError](err)
	if err != nil && !refused {
		return err
	}
	return l.Store.Write(func(tx *store.Tx) error {
		if refused {
			err = l.reportRefusal(tx, refusal)
		} else {
			_, err = tx.ClearFaults(l.faultKey())
		}
		return errors.Join(err, l.savePreview(tx), tx.RemoveOutgoing(m.ID))
	})
}

// sendPieces takes a panic for a refusal, or one stored message would crash the daemon at every start.
func (l *lane) sendPieces(ctx context.Context, m store.Outgoing) (err error) {
	defer func() {
		if p := recover(); p != nil {
			l.Log.Error("send panicked", zap.Any("panic", p), zap.Stack("stack"))
			err = &chat.RefusedError{Reason: fmt.Sprintf("internal error: %v", p)}
		}
	}()
	channel, err := l.Channel(l.to.Channel)
	if err != nil {
		return err
	}
	if m.File.Name != "" {
		return l.send(ctx, chat.Outgoing{Key: m.Key, Run: m.Run, To: l.to, File: &m.File})
	}
	pieces := channel.Split(m.Text)
	if len(pieces) == 0 { // Markup with nothing in it is still somebody's answer.
		pieces = channel.Split(markup.Code(m.Text))
	}
	for i := m.Sent; i < len(pieces); i++ {
		out := chat.Outgoing{Key: fmt.Sprintf("%s-%d", m.Key, i), Run: m.Run, To: l.to, Piece: pieces[i]}
		last := i == len(pieces)-1
		if last {
			out.Buttons = m.Buttons
		}
		if m.Run == l.shown.run {
			out.Replace = l.shown.id
		}
		if err := l.send(ctx, out); err != nil {
			return err
		}
		l.delivered(m.Run)
		if last {
			break
		}
		if err := l.Store.Write(func(tx *store.Tx) error { return errors.Join(l.savePreview(tx), tx.SetSent(m.ID, i+1)) }); err != nil {
			return err
		}
	}
	return nil
}

// send retries until the platform accepts the piece or refuses it for good.
func (l *lane) send(ctx context.Context, out chat.Outgoing) error {
	gaps := backoff.NewExponentialBackOff()
	gaps.MaxInterval = longestRetryGap
	for attempt := 1; ; attempt++ {
		err := l.attempt(ctx, out)
		if _, refused := errors.AsType[*chat.RefusedError](err); err == nil || refused || ctx.Err() != nil {
			return err
		}
		if attempt&(attempt-1) == 0 { // The 1st, 2nd, 4th, 8th… so that a long outage does not fill the log.
			l.Log.Warn("send failed and will be retried", zap.Stringer("chat", l.to), zap.Int("attempt", attempt), zap.Error(err))
		}
		wait := gaps.NextBackOff()
		if limited, ok := errors.AsType[*chat.RateLimitError](err); ok && limited.Wait > 0 {
			wait = limited.Wait
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (l *lane) attempt(ctx context.Context, out chat.Outgoing) error {
	channel, err := l.Channel(l.to.Channel) // Afresh, because a reload may have replaced it.
	if err != nil {
		return err
	}
	for _, pace := range l.limiters(channel) {
		if err := pace.Wait(ctx); err != nil {
			return err
		}
	}
	sendCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(sendGrace, cancel) })()
	return channel.Send(sendCtx, out)
}

// limiters returns the chat's pace and then the channel's.
func (l *lane) limiters(channel chat.Channel) [2]*rate.Limiter {
	limits := channel.Limits(l.to)
	if l.pace == nil {
		l.pace = rate.NewLimiter(rate.Every(limits.ChatGap), burst)
	}
	return [2]*rate.Limiter{l.pace, l.channelPace(l.to.Channel, limits.ChannelGap)}
}

func (l *lane) faultKey() string { return "undeliverable:" + l.to.String() }

// reportRefusal tells the owner once, until the chat takes a message again.
// If it is the owner's own chat that refuses, the notice waits in the terminal.
func (l *lane) reportRefusal(tx *store.Tx, refusal *chat.RefusedError) error {
	l.Log.Error("message refused for good", zap.Stringer("chat", l.to), zap.Error(refusal))
	owner, err := l.Owner(tx.Reader)
	if err != nil {
		return err
	}
	if owner == l.to {
		owner = chat.Terminal
	}
	text := fmt.Sprintf("⚠️ I could not deliver a message to %s: %s. Its text is kept in the run's trace.", l.to, refusal)
	return l.Fault(tx, owner, l.faultKey(), l.faultKey(), text)
}
