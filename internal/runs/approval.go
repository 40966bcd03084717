package runs

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/markup"
	"github.com/vigil/vigil/internal/tools"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// Approve is the run's tools.Approver. The request is stored, so after a restart the call waits on for the same answer.
func (a *Active) Approve(ctx context.Context, q tools.Question) error {
	a.asking.Lock()
	defer a.asking.Unlock()
	db, call := a.engine.Store, agent.InvocationFrom(ctx).Key()
	wanted := store.Permission{ID: agent.NewID(), Scope: Scope(a.As), Subject: q.Subject}
	request, err := db.ApprovalOfCall(a.ID, call)
	if errors.Is(err, store.ErrNotFound) {
		if always, err := db.IsAlwaysAllowed(wanted); err != nil || always {
			return err
		}
		if a.Kind.Awaited() {
			return fmt.Errorf("this needs an owner's approval (%s), and a subagent cannot ask; say so in your answer", q.Reason)
		}
		request = store.Approval{Permission: wanted, Run: a.ID, Call: call, Verdict: store.Pending, Expires: time.Now().Add(a.Setup.Config.Tools.ApprovalTimeout)}
		err = a.Write(func(tx *store.Tx) error { return errors.Join(tx.AddApproval(request), a.ask(tx, request, q.Reason)) })
	}
	if err == nil && request.Verdict == store.Pending {
		request, err = a.awaitVerdict(ctx, request)
	}
	switch {
	case err != nil:
		return err
	case request.Verdict == store.Denied:
		return errors.New("the owner denied this; do not try it another way")
	case request.Verdict == store.Expired:
		return errors.New("denied, because no owner answered the request for approval in time")
	}
	return nil
}

// Scope is what "always allow" holds for: one agent in one workspace.
func Scope(s access.Identity) string { return s.Agent.ID + " in " + s.Grant.Workspace }

// AskIn returns the chat in which to ask an owner about a run: its own if that is an owner's private chat, else the first owner's.
func (e *Engine) AskIn(db *store.Reader, runsChat chat.Address) (chat.Address, error) {
	people, err := access.Load(e.Setup().Config, db)
	if people.IsOwner(chat.Address{Channel: runsChat.Channel, Chat: runsChat.Chat}) {
		return runsChat, err
	}
	return people.OwnerChat(), err
}

func (a *Active) ask(tx *store.Tx, request store.Approval, reason string) error {
	to, err := a.engine.AskIn(tx.Reader, a.Address)
	if err != nil {
		return err
	}
	if to != a.Address && a.Kind == store.Turn {
		if err := a.engine.Outbox.Send(tx, a.outgoing("I have asked the owner to approve this, and will go on once they answer.")); err != nil {
			return err
		}
	}
	subject := request.Subject
	if strings.ContainsFunc(subject, func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }) {
		subject = strconv.Quote(subject) // What cannot be seen must not be approved unseen.
	}
	text := markup.Escape(fmt.Sprintf("Agent %s (run %s, for %s) asks to run:", a.As.Agent.ID, a.ID, a.Address)) + "\n\n" + markup.Code(subject) + "\n\n" +
		markup.Escape(fmt.Sprintf("Asked because: %s. Unless allowed by %s, it is denied.", reason, request.Expires.In(a.Setup.Config.Location()).Format("Jan 2 15:04")))
	return a.engine.Outbox.Send(tx, store.Outgoing{To: to, Text: text, Buttons: []chat.Button{
		{Label: "Allow", Data: "/allow " + request.ID},
		{Label: "Always allow this command", Data: "/always " + request.ID},
		{Label: "Deny", Data: "/deny " + request.ID},
	}})
}

// awaitVerdict waits with the run's clock stopped and its slot lent out.
func (a *Active) awaitVerdict(ctx context.Context, request store.Approval) (store.Approval, error) {
	e, answered := a.engine, make(chan struct{})
	e.mu.Lock()
	e.verdicts[request.ID] = answered
	e.mu.Unlock()
	defer e.wakeAsker(request.ID)

	a.clock.stop()
	defer a.clock.start()
	if a.Kind.InChat() {
		a.progress.SetWaiting(true)
		defer a.progress.SetWaiting(false)
	} else {
		defer e.lendSlot()(ctx)
	}
	for {
		current, err := e.Store.Approval(request.ID)
		if err != nil || current.Verdict != store.Pending {
			return current, err
		}
		select {
		case <-answered:
		case <-ctx.Done():
			return current, context.Cause(ctx)
		case <-time.After(min(time.Until(current.Expires), time.Minute)): // Timers stand still during a suspend.
			if time.Now().Before(current.Expires) {
				continue
			}
			if err := a.Write(func(tx *store.Tx) error { _, err := tx.SettleApproval(request.ID, store.Expired); return err }); err != nil {
				return current, err
			}
		}
	}
}

func (e *Engine) wakeAsker(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if answered := e.verdicts[id]; answered != nil {
		close(answered)
		delete(e.verdicts, id)
	}
}
