// Package outbox is the one path to a chat.
//
// A message is stored in the same commit as whatever caused it. Each chat then
// has a lane that sends in order, keeps to the platform's pace, and retries
// until the message is delivered or refused. A chat that takes no messages at all
// is suspended, and its messages wait until it is back. A crash between a send and
// its commit repeats that one piece, unless the platform knows its key.
package outbox

import (
	"context"
	"maps"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/chat"
)

// Options are an Outbox's dependencies.
type Options struct {
	Store   *store.Store
	Secrets *secret.Masker
	Log     *zap.Logger
	// Channel returns the channel of that name, or a *chat.RefusedError if there is none.
	Channel func(name string) (chat.Channel, error)
	// Owner returns the chat that hears of messages that could not be delivered.
	Owner func(*store.Reader) (chat.Address, error)
}

// Outbox delivers stored messages while Serve runs. At other times they wait.
type Outbox struct {
	Options
	mu       sync.Mutex
	serving  context.Context
	lanes    map[chat.Address]*lane
	progress map[chat.Address]*Progress
	paces    paces
	running  sync.WaitGroup
}

// New returns an Outbox that is not serving yet.
func New(o Options) *Outbox {
	return &Outbox{Options: o, lanes: map[chat.Address]*lane{}, progress: map[chat.Address]*Progress{}}
}

// Send queues a message as part of a write, with secrets masked.
func (o *Outbox) Send(tx *store.Tx, m store.Outgoing) error {
	m.Text = o.Secrets.Mask(m.Text)
	tx.After(func() { o.wake(m.To) })
	return tx.AddOutgoing(m)
}

// SendAndRecord is Send for text that also joins the chat's history, so that "tell me more" works.
func (o *Outbox) SendAndRecord(tx *store.Tx, m store.Outgoing) error {
	if err := tx.AddToHistory(m.To, o.Secrets.Mask(m.Text), m.Exposure); err != nil {
		return err
	}
	return o.Send(tx, m)
}

// Withdraw takes what is left of a message off the queue as part of a write, and breaks off its send if one is
// under way.
// It reports false if the message had gone already. A chat for which nothing waits any more is no longer suspended.
func (o *Outbox) Withdraw(tx *store.Tx, to chat.Address, key string) (bool, error) {
	tx.After(func() { o.breakOff(to, key) })
	removed, err := tx.RemoveOutgoing(to, key)
	if err != nil {
		return false, err
	}
	left, err := tx.CountOutgoing(to)
	if err == nil && left == 0 {
		_, err = o.lift(tx, to)
	}
	return removed, err
}

// Redirect gives another chat all that waits for one, as part of a write.
func (o *Outbox) Redirect(tx *store.Tx, from, to chat.Address) error {
	keys, err := tx.Readdress(from, to)
	tx.After(func() {
		o.breakOff(from, keys...)
		o.wake(to)
	})
	return err
}

// breakOff cancels a chat's send, if it is of one of these messages.
func (o *Outbox) breakOff(to chat.Address, keys ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if l := o.lanes[to]; l != nil && slices.Contains(keys, l.sending) {
		l.breakOff()
	}
}

// Retry has suspended chats tried again at once, as is worthwhile after a change of config.
func (o *Outbox) Retry() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, l := range o.lanes {
		l.wake()
	}
}

// Serve delivers until ctx ends, starting with what an earlier process left.
func (o *Outbox) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	o.mu.Lock()
	o.serving = ctx
	followed := slices.Collect(maps.Keys(o.progress)) // Turns that began before there were lanes.
	o.mu.Unlock()
	defer func() {
		cancel()
		o.mu.Lock()
		o.serving = nil
		o.mu.Unlock()
		o.running.Wait()
	}()

	for _, to := range followed {
		o.wake(to)
	}
	backlogs, err := o.Store.Backlogs()
	if err != nil {
		return err
	}
	for _, backlog := range backlogs {
		o.wake(backlog.To)
	}
	previews, err := store.Previews.All(o.Store.Reader)
	if err != nil {
		return err
	}
	for to := range previews {
		o.wake(to)
	}
	<-ctx.Done()
	return nil
}

// wake has a chat's lane look for work, and starts the lane if need be.
func (o *Outbox) wake(to chat.Address) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.serving == nil {
		return
	}
	l := o.lanes[to]
	if l == nil {
		l = &lane{Outbox: o, to: to, woken: make(chan struct{}, 1)}
		o.lanes[to] = l
		ctx := o.serving
		o.running.Go(func() { l.run(ctx) })
	}
	l.wake()
}

// retire removes an idle lane, unless it has been woken meanwhile.
func (o *Outbox) retire(l *lane) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(l.woken) > 0 {
		return false
	}
	delete(o.lanes, l.to)
	o.paces.forgetIdle()
	return true
}
