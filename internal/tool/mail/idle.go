package mail

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/internal/routine"
)

// pace is the timing of a connection that waits for mail.
type pace struct {
	// renew is how often IDLE is begun again. Routers forget a silent connection long before servers do.
	renew time.Duration
	// poll is how often a server without IDLE is asked.
	poll time.Duration
	// answer is how long the server may take over anything else.
	answer time.Duration
	// The pause before connecting again doubles from firstRetry to lastRetry.
	firstRetry, lastRetry time.Duration
}

var usualPace = pace{
	renew:      4 * time.Minute,
	poll:       30 * time.Second,
	answer:     visitTimeout,
	firstRetry: 2 * time.Second,
	lastRetry:  10 * time.Minute,
}

// Await holds a connection to each account until ctx ends, and calls arrived whenever there may be new mail:
// when the server says so, and after each connection is made, since mail may have come before it.
// A connection that fails is passed to failed, and made again after a growing pause.
//
// Both functions may be called from several goroutines at once, and never after Await has returned.
func (c *Client) Await(ctx context.Context, arrived func(), failed func(error)) {
	c.await(ctx, usualPace, arrived, failed)
}

func (c *Client) await(ctx context.Context, p pace, arrived func(), failed func(error)) {
	var listeners sync.WaitGroup
	for _, a := range c.accounts {
		listeners.Go(func() {
			for pause := p.firstRetry; ; pause = min(2*pause, p.lastRetry) {
				began := time.Now()
				err := a.listen(ctx, p, arrived)
				if ctx.Err() != nil {
					return
				}
				failed(a.failure(err))
				if time.Since(began) > p.renew { // It had been working.
					pause = p.firstRetry
				}
				if !routine.Sleep(ctx, pause) {
					return
				}
			}
		})
	}
	listeners.Wait()
}

// listen waits on one connection until it fails.
func (a account) listen(ctx context.Context, p pace, arrived func()) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	// A dead connection shows only in an answer that never comes.
	watchdog := time.AfterFunc(p.answer, func() { hangUp(errors.New(a.Server + " did not answer in time")) })
	defer watchdog.Stop()
	grown := make(chan struct{}, 1)
	a.unasked = &imapclient.UnilateralDataHandler{Mailbox: func(data *imapclient.UnilateralDataMailbox) {
		if data.NumMessages == nil {
			return
		}
		select {
		case grown <- struct{}{}:
		default:
		}
	}}
	err := a.connect(ctx, func(s *session) error {
		for isNews := true; ; {
			if isNews {
				watchdog.Stop()
				arrived()
			}
			watchdog.Reset(max(p.renew, p.poll) + p.answer)
			var err error
			isNews, err = s.awaitNews(p, grown)
			if err != nil {
				return err
			}
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// awaitNews waits for one round of IDLE or of polling, and reports whether the folder has grown.
// What the server says as the round ends is left in grown for the next.
func (s *session) awaitNews(p pace, grown <-chan struct{}) (isNews bool, err error) {
	length, end := p.poll, func() error { return s.Noop().Wait() }
	if s.Caps().Has(imap.CapIdle) {
		idle, err := s.Idle()
		if err != nil {
			return false, err
		}
		length, end = p.renew, func() error { return errors.Join(idle.Close(), idle.Wait()) }
	}
	select {
	case <-grown:
		isNews = true
	case <-time.After(length):
	case <-s.Closed():
		_ = end() // It only frees what waited on the connection.
		return false, errors.New("the connection was closed")
	}
	return isNews, end()
}
