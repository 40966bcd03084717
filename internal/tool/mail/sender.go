// This file asks the owner before a message is sent. It also records what a tree of runs has sent, so that nothing
// goes out twice.

package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

var (
	sendButton   = run.Button{Label: "Send", Command: "allow"}
	refuseButton = run.Button{Label: "Don't send", Command: "deny"}
	// askWithAlways is for a message with one new recipient, since "always" can remember only one.
	askWithAlways = run.RequestKind{
		Name:    "mail",
		Private: true,
		Buttons: []run.Button{sendButton, {Label: "Always send to this address", Command: "always"}, refuseButton},
	}
	askOnce = run.RequestKind{Name: "mail-once", Private: true, Buttons: []run.Button{sendButton, refuseButton}}
)

// Engine is what Register needs of run.Engine.
type Engine interface {
	AddKind(run.RequestKind)
	OnTreeEnd(run.TreeHook)
}

// Register adds the approval requests for mail, and forgets a tree's attempts when it ends.
// It must be called before the engine is used.
func Register(engine Engine) {
	engine.AddKind(askWithAlways)
	engine.AddKind(askOnce)
	engine.OnTreeEnd(func(tx *store.Tx, tree []store.Run) error { return tx.RemoveMailAttempts(tree[0].Root) })
}

type sender struct {
	run   *run.Handle
	store *store.Store
}

// SenderFor returns a run's sender.
func SenderFor(run *run.Handle, db *store.Store) Sender { return sender{run, db} }

func (s sender) Attempt(digest string) (Attempt, error) {
	stored, err := s.store.MailAttempt(s.run.Root, digest)
	return Attempt{Outcome: Outcome(stored.Outcome), MessageID: stored.MessageID}, err
}

// Record fails for a run that has been stopped, so that its message is not sent.
func (s sender) Record(digest string, attempt Attempt) error {
	return s.run.Write(func(tx *store.Tx) error {
		return tx.SetMailAttempt(store.MailAttempt{
			Root: s.run.Root, Digest: digest, Outcome: string(attempt.Outcome), MessageID: attempt.MessageID,
		})
	})
}

// inDoubt reports whether the tree has a message that may or may not have gone out.
func (s sender) inDoubt() (bool, error) {
	attempts, err := s.store.MailAttempts(s.run.Root)
	return slices.ContainsFunc(attempts, func(a store.MailAttempt) bool { return Outcome(a.Outcome) == Unknown }), err
}

func (s sender) Approve(ctx context.Context, recipients []string, wholeMessage string) error {
	var unknown []store.Permission
	for _, recipient := range recipients {
		permission := store.Permission{Scope: "mail from " + run.Scope(s.run.As), Subject: strings.ToLower(recipient)}
		if allowed, err := s.run.DB.IsAlwaysAllowed(permission); err != nil {
			return err
		} else if !allowed {
			unknown = append(unknown, permission)
		}
	}
	q := store.Request{
		Kind: askOnce.Name, Key: agent.InvocationFrom(ctx).Key(), Subject: wholeMessage,
		Title: fmt.Sprintf("Agent %s (run %s) asks to send this mail to %s:",
			s.run.As.Agent.ID, s.run.ID, markup.Visible(strings.Join(recipients, ", "))),
	}
	switch doubt, err := s.inDoubt(); {
	case err != nil:
		return err
	case doubt: // This may be the same message in other words.
		q.Reason = "An earlier message of this run may have gone out already."
	case len(unknown) == 0:
		return s.run.Refused(ctx)
	case len(unknown) == 1:
		q.Kind, q.Always = askWithAlways.Name, unknown[0]
		if len(recipients) > 1 {
			q.Reason = "The address that is not allowed for good is " + markup.Visible(q.Always.Subject) + "."
		}
	}
	if source := s.run.CallsExposedBy(); source != "" {
		q.Reason += " The run has read text that a stranger could have written: " + source + "."
		q.Reason = strings.TrimSpace(q.Reason)
	}
	switch q, err := s.run.Ask(q); {
	case errors.Is(err, run.ErrCannotAsk):
		return fmt.Errorf("sending needs the owner's approval, and %w; put the message in your answer", err)
	case err != nil || q.Verdict == store.Allowed:
		return err
	case q.Verdict == store.Expired:
		return errors.New("nothing was sent, because no owner answered in time; you can save it with mail_draft")
	}
	return errors.New("nothing was sent: the owner said no; do not try it another way")
}
