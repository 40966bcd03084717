package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// runFailed is the code of the error that says why a turn has failed.
const runFailed = "run_failed"

// caller is one request while it waits for its turn.
type caller struct {
	*Channel
	req  *request
	out  *response
	turn store.Run
	// draft streams the model's text as it is written. Its events are nil for a retry, which has missed the start.
	draft draft
	// shown holds the messages that are part of the answer. They leave the outbox once all of that is written.
	shown []store.Outgoing
}

// converse answers a request with a turn. The turn goes on if the caller leaves.
func (c *Channel) converse(ctx context.Context, req *request, out *response) error {
	var events <-chan agent.Event
	if req.streams() {
		var cancel func()
		events, cancel = c.Engine.Subscribe()
		defer cancel()
	}
	k := &caller{Channel: c, req: req, out: out, draft: draft{out: out}}
	err := c.Store.Write(func(tx *store.Tx) (err error) {
		if k.turn, err = repeated(tx.Reader, req); err == nil && k.turn.ID == "" {
			k.turn, err = c.start(tx, req)
			k.draft.run, k.draft.events = k.turn.ID, events
		}
		c.attend(k.turn.ID) // Before the turn can say anything.
		return err
	})
	defer c.leave(k.turn.ID)
	if err != nil {
		return err
	}
	out.begin()
	if err := k.follow(ctx); err != nil {
		return err
	}
	return k.conclude(ctx)
}

// follow shows what the turn says, until it has ended or waits for a person.
func (k *caller) follow(ctx context.Context) (err error) {
	keepAlive := time.NewTicker(keepAliveGap)
	defer keepAlive.Stop()
	var stored <-chan struct{}
	for k.out.err == nil {
		if stored == nil {
			stored = k.Store.Changed()
			// The turn is read first, since it ends in the commit that queues its answer.
			if k.turn, err = k.Store.Run(k.turn.ID); err != nil || k.turn.Status == store.Failed {
				return err
			}
			if err := k.showQueued(); err != nil || !k.turn.Open() || k.turn.Status == store.Waiting {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-stored:
			stored = nil
		case event := <-k.draft.events:
			k.draft.note(event)
			k.draft.catchUp()
		case <-keepAlive.C:
			k.out.keepAlive()
		}
	}
	return k.out.err
}

// queued returns the turn's messages that have not been shown.
func (k *caller) queued() ([]store.Outgoing, error) {
	queue, err := k.Store.OutgoingTo(k.turn.Address)
	return slices.DeleteFunc(queue, func(m store.Outgoing) bool {
		return m.Run != k.turn.ID || slices.ContainsFunc(k.shown, func(s store.Outgoing) bool { return s.Key == m.Key })
	}), err
}

func (k *caller) showQueued() error {
	queue, err := k.queued()
	k.draft.catchUp() // A message's events come before its commit.
	for _, m := range queue {
		if m.File.Name == "" {
			k.draft.complete(m.Text)
			k.shown = append(k.shown, m)
		}
	}
	return err
}

// conclude ends the response, and only then takes its messages out of the outbox.
func (k *caller) conclude(ctx context.Context) error {
	if k.turn.Status == store.Failed {
		return k.concludeFailed()
	}
	if k.turn.Status == store.Done { // Its message may have gone to another attempt, or to the owner's chat.
		k.out.paragraph(prose.Unsaid(prose.StripSilence(k.turn.Result), k.out.text.String()))
	}
	owner, ownerErr := access.OwnerChat(k.config(), k.Store.Reader)
	remark, remarkErr := k.remark(owner)
	reports, err := k.unreadReports(owner)
	if err := cmp.Or(ownerErr, remarkErr, err, ctx.Err()); err != nil {
		return err
	}
	k.out.paragraph(remark)
	for _, m := range reports {
		k.out.paragraph("Meanwhile: " + m.Text)
	}
	answer := k.out.text.String()
	k.remember(k.req.text, answer)
	// The client may send its next request the moment that it has the answer.
	if err := k.Store.Write(func(tx *store.Tx) error { return k.noteAnswer(tx, answer, reports) }); err != nil {
		return err
	}
	if k.out.finish(k.turn.Usage) == nil {
		k.withdraw(append(k.shown, reports...))
	}
	return nil
}

// concludeFailed gives the caller an error in place of the turn's notice, which is its last message.
// What the turn said before goes to the owner's chat, unless it has been streamed.
func (k *caller) concludeFailed() error {
	rest, err := k.queued()
	if err == nil {
		err = k.Store.Write(func(tx *store.Tx) error { return link(tx, answeredKey(k.turn.ID), k.turn.ID) })
	}
	if err != nil {
		return err
	}
	status := http.StatusBadGateway
	if k.turn.Cause == store.OverBudget {
		status = http.StatusTooManyRequests
	}
	k.out.fail(k.explain(refuse(status, runFailed, "Vigil could not answer: %s (run %s)", k.turn.Result, k.turn.ID)))
	told := rest[max(0, len(rest)-1):]
	if k.req.streams() {
		told = append(told, k.shown...)
	}
	if k.out.err == nil {
		k.withdraw(told)
	}
	return nil
}

// remark tells the caller what will arrive elsewhere, if anything will.
func (k *caller) remark(owner chat.Address) (string, error) {
	where := "your " + owner.Channel + " chat with Vigil"
	if owner.IsLocal() {
		where = "Vigil's page or `vigil chat`"
	}
	files, filesErr := k.queued()
	tree, err := k.Store.Census(k.turn.Root)
	scheduled, scheduledErr := k.Store.HasScheduled(k.turn.ID)
	var remark string
	switch {
	case k.turn.Status == store.Waiting:
		remark = fmt.Sprintf("(The request waits in %s, and my answer will follow there.)", where)
	case k.turn.Status == store.Stopped:
		remark = "(I was stopped before I had finished.)"
	case len(files) > 0:
		remark = fmt.Sprintf("(You will find the files in %s.)", where)
	case tree.Open > 0:
		remark = fmt.Sprintf("(The result will come to %s.)", where)
	case scheduled && k.hasNoOtherChat(owner):
		remark = "(I cannot write to this app first, so that will come with my next answer after it is due.)"
	case scheduled:
		remark = fmt.Sprintf("(When it is due, it will come to %s.)", where)
	}
	return remark, cmp.Or(filesErr, err, scheduledErr)
}

// hasNoOtherChat reports whether the owner reads nothing but this endpoint's answers.
func (k *caller) hasNoOtherChat(owner chat.Address) bool {
	return owner == chat.Terminal && !k.TerminalAttached() && k.config().Heartbeat.DeliverTo != chat.Terminal
}

// unreadReports returns the text that waits in the terminal for an owner with no other chat. Files and requests stay
// there, since an app cannot take them, and so does the news of a fault that is over.
func (k *caller) unreadReports(owner chat.Address) ([]store.Outgoing, error) {
	if !k.hasNoOtherChat(owner) {
		return nil, nil
	}
	queue, err := k.Store.OutgoingTo(chat.Terminal)
	faults, faultsErr := k.Store.Faults()
	return slices.DeleteFunc(queue, func(m store.Outgoing) bool {
		asks := len(m.Buttons) > 0 && reminderKey(m) == ""
		return m.File.Name != "" || asks || m.Run == k.turn.ID || outbox.IsOfPastFault(m, faults)
	}), cmp.Or(err, faultsErr)
}

// noteAnswer lets the client's next request find this conversation, whose history gets the reports.
func (k *caller) noteAnswer(tx *store.Tx, answer string, reports []store.Outgoing) error {
	for _, m := range reports {
		exposure, err := exposureOf(tx.Reader, m)
		if err := cmp.Or(err, tx.AddToHistory(k.turn.Address, m.Text, exposure)); err != nil {
			return err
		}
	}
	return errors.Join(link(tx, answeredKey(k.turn.ID), k.turn.ID),
		link(tx, k.req.answerKey(answer), k.turn.ID))
}

func (k *caller) withdraw(messages []store.Outgoing) {
	_ = k.Store.Write(func(tx *store.Tx) error { // A store that fails stops the daemon.
		for _, m := range messages {
			if _, err := k.Outbox.Withdraw(tx, m.To, m.Key); err != nil {
				return err
			}
		}
		return nil
	})
}
