package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	longestRetryGap = time.Minute
	laneIdleTime    = time.Minute
	// sendGrace lets a request that is under way finish when Vigil stops, so that a clean stop repeats nothing.
	sendGrace = 3 * time.Second
)

var errWithdrawn = errors.New("the message was withdrawn")

// lane decides everything that one chat sees, on one goroutine. It reads the queue anew for each piece,
// so a message can be withdrawn or overtaken halfway.
type lane struct {
	*Outbox
	to    chat.Address
	woken chan struct{}
	shown shown

	// failures counts the sends that have failed in a row, and retryAt is when the next may be tried.
	failures int
	gaps     *backoff.ExponentialBackOff
	retryAt  time.Time

	// sending is the key of the message that breakOff cancels. Outbox.mu guards both.
	sending  string
	breakOff func()
}

func (l *lane) wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

func (l *lane) run(ctx context.Context) {
	l.loadPreview()
	for ctx.Err() == nil {
		select {
		case <-l.woken: // Whatever it was for is about to be seen.
		default:
		}
		turn := l.progressOf(l.to) // Read first: once a turn is over, its answer is in the queue.
		queued, err := l.Store.CountOutgoing(l.to)
		wait := laneIdleTime
		switch {
		case err != nil:
		case queued > 0:
			if wait, err = l.sendNext(ctx); err == nil && wait == 0 {
				continue
			}
		default:
			l.show(ctx, turn)
			if turn != nil {
				wait = progressTick
			}
		}
		if err != nil && ctx.Err() == nil {
			l.Log.Error("outbox is held up", zap.Stringer("chat", l.to), zap.Error(err))
			wait = laneIdleTime
		}
		select {
		case <-ctx.Done():
		case <-l.woken:
		case result := <-l.shown.pending:
			l.settle(result)
		case <-time.After(wait):
			if err == nil && queued == 0 && turn == nil && l.shown.idle() && l.retire(l) {
				return
			}
		}
	}
}

// sendNext makes one attempt at the next piece, records the outcome, and returns how long to wait before another.
func (l *lane) sendNext(ctx context.Context) (wait time.Duration, err error) {
	if wait := time.Until(l.retryAt); wait > 0 {
		return wait, nil
	}
	channel, err := l.Channel(l.to.Channel) // Afresh, because a reload may have replaced it.
	if err != nil {
		return l.suspend(err.Error())
	}
	held, err := l.paces.of(l.to, channel.Limits(l.to)).wait(ctx)
	if err != nil {
		return 0, err
	}
	// While messages go out at once they keep their order. When there is a wait, a reminder does not share it.
	m, err := l.Store.NextOutgoing(l.to, held || l.failures > 0)
	if errors.Is(err, store.ErrNotFound) { // Withdrawn meanwhile.
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	last, err := l.sendPart(ctx, channel, m)
	refusal, refused := errors.AsType[*chat.RefusedError](err)
	switch {
	case errors.Is(err, errWithdrawn):
		return 0, nil
	case refused && refusal.Unreachable:
		return l.suspend(refusal.Reason)
	case refused:
		return 0, l.giveUp(m, refusal)
	case err != nil:
		return l.backOff(err), ctx.Err()
	}
	l.failures = 0
	if err := l.recordSent(m, last); err != nil {
		return 0, err
	}
	l.delivered(ctx, m.Run)
	return 0, nil
}

// sendPart sends the first part of m that has not gone yet.
// It takes a panic for a refusal, or one stored message would crash the daemon at every start.
func (l *lane) sendPart(ctx context.Context, channel chat.Channel, m store.Outgoing) (last bool, err error) {
	ctx, release := withGrace(ctx)
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l.mu.Lock()
	l.sending = m.Key
	l.breakOff = func() { cancel(errWithdrawn) }
	l.mu.Unlock()

	err = routine.Catch(func() error {
		sends := parts(channel, m)
		last = m.Sent >= len(sends)-1
		if len(sends) == 0 {
			return nil
		}
		// A remark on lateness can make a half-sent text so long that it ends in a file, and has fewer parts.
		return channel.Send(ctx, sends[min(m.Sent, len(sends)-1)])
	})
	if p, ok := errors.AsType[*routine.PanicError](err); ok {
		l.Log.Error("send panicked", zap.Error(p), zap.String("stack", p.Stack))
		return last, &chat.RefusedError{Reason: p.Error()}
	}
	if err != nil && errors.Is(context.Cause(ctx), errWithdrawn) {
		err = errWithdrawn
	}
	return last, err
}

// withGrace returns a context that ends sendGrace after ctx does.
func withGrace(ctx context.Context) (_ context.Context, release func()) {
	graceful, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(sendGrace, cancel) })
	return graceful, func() {
		stop()
		cancel()
	}
}

func (l *lane) recordSent(m store.Outgoing, last bool) error {
	return l.Store.Write(func(tx *store.Tx) error {
		if err := l.resume(tx); err != nil {
			return err
		}
		if !last {
			return tx.SetSent(m.ID, m.Sent+1)
		}
		_, err := tx.RemoveOutgoing(m.To, m.Key)
		return err
	})
}

// backOff notes a failure that may pass, and returns the wait before the next attempt.
func (l *lane) backOff(err error) time.Duration {
	l.failures++
	if l.failures == 1 {
		l.gaps = backoff.NewExponentialBackOff()
		l.gaps.MaxInterval = longestRetryGap
	}
	if l.failures&(l.failures-1) == 0 { // The 1st, 2nd, 4th, 8th… so that a long outage does not fill the log.
		l.Log.Warn("send failed and will be retried", zap.Stringer("chat", l.to), zap.Int("attempt", l.failures),
			zap.Error(err))
	}
	wait := l.gaps.NextBackOff()
	if limited, ok := errors.AsType[*chat.RateLimitError](err); ok && limited.Wait > 0 {
		wait = limited.Wait
	}
	l.retryAt = time.Now().Add(wait)
	return wait
}
