package mail

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/pkg/agent"
)

// Some servers put what they send in Sent themselves, a moment later. Vigil looks for that copy filingLooks times,
// filingPause apart, before it adds its own.
const (
	filingLooks = 4
	filingPause = time.Second
)

// Outcome is what has become of an attempt to send a message.
type Outcome string

// The outcomes.
const (
	NotSent Outcome = ""
	// Unknown is a message that the server may have taken.
	Unknown Outcome = "unknown"
	Sent    Outcome = "sent"
)

// Attempt is one message's sending.
type Attempt struct {
	Outcome   Outcome `json:"outcome"`
	MessageID string  `json:"message_id"`
}

// Sender is what sending needs of its host.
type Sender interface {
	// InDoubt reports whether this piece of work has a message that may or may not have gone out.
	InDoubt() (bool, error)
	// Attempt returns what Record has stored for a message in this piece of work, or the zero Attempt.
	Attempt(digest string) (Attempt, error)
	// Record returns nil once the attempt is on disk.
	Record(digest string, attempt Attempt) error
}

var errMayBeSent = errors.New("the server may have taken this message, so it is not sent again; " +
	"tell the user that only the recipient can say whether it arrived")

// A sending is the mail_send of one run.
type sending struct {
	*Client
	files attachable
	host  Sender
	// shown holds each call's message from its Preview on, so that what goes out is what was shown.
	shown sync.Map
}

func (c *Client) sendTool(files attachable, host Sender) agent.Tool {
	s := &sending{Client: c, files: files, host: host}
	tool := agent.NewTool("mail_send",
		"Send an email, or reply to one. The owner is shown it and asked, so do not ask first.", s.send)
	tool.Preview, tool.Forms = s.preview, sendForms
	tool.Traits = agent.TraitsFrom(func(args composeArgs) agent.Traits {
		var given outgoing
		given.to, _ = parseAddresses(slices.Concat(args.To, args.Cc, args.Bcc)...) // The Preview reports a bad one.
		return agent.Traits{
			Outward:     true,
			Destination: "mailto:" + strings.Join(given.recipients(), ","),
			Outside:     args.InReplyTo != "",
		}
	})
	return tool
}

func (a account) maySend() error {
	if a.Write && !a.sends() {
		return fmt.Errorf(`mail account %s cannot send; the owner can give it an "smtp" server in config.json`,
			a.label())
	}
	return a.mayWrite()
}

func (m *outgoing) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(m.references, "")+"\n"+m.shown())))
}

// preview composes the message. It refuses one that was or may have been sent already, which happens after a crash or
// when a model repeats itself.
func (s *sending) preview(ctx context.Context, raw json.RawMessage) (none agent.Preview, _ error) {
	args, err := agent.DecodeArgs[composeArgs](raw)
	if err != nil {
		return none, err
	}
	m, err := s.compose(ctx, args, s.files, account.maySend)
	if err != nil {
		return none, err
	}
	if m.recipients() == nil {
		return none, errors.New("the message has no recipient; give to, or in_reply_to")
	}
	switch earlier, err := s.host.Attempt(m.digest()); {
	case err != nil:
		return none, err
	case earlier.Outcome == Unknown:
		return none, errMayBeSent
	case earlier.Outcome == Sent:
		filed := m.file(ctx, earlier.MessageID)
		return none, fmt.Errorf("this message has been sent already, and is not sent again. %s", filed)
	}
	s.shown.Store(agent.InvocationFrom(ctx).Key(), &m)
	doubt, err := s.host.InDoubt()
	return agent.Preview{Act: agent.SendsMail, Text: m.shown(), Recipients: m.recipients(), MayRepeat: doubt}, err
}

func (s *sending) send(ctx context.Context, _ composeArgs) (agent.Result, error) {
	shown, ok := s.shown.LoadAndDelete(agent.InvocationFrom(ctx).Key())
	if !ok {
		return agent.Result{}, errors.New("internal error: the message has not passed the gate")
	}
	m := shown.(*outgoing)
	digest, id := m.digest(), m.messageID(rand.Text())
	raw, err := m.encode(id, m.account.Graph)
	if err != nil {
		return agent.Result{}, err
	}
	outcome, err := m.submit(ctx, raw, func() error { return s.host.Record(digest, Attempt{Unknown, id}) })
	// If this write fails, the attempt stays Unknown, which also prevents a second sending.
	_ = s.host.Record(digest, Attempt{outcome, id})
	switch outcome {
	case NotSent:
		return agent.Result{}, fmt.Errorf("nothing was sent: %w", err)
	case Unknown:
		return agent.Result{}, fmt.Errorf("%w (%w)", errMayBeSent, err)
	}
	// The message is out, so a run that is being stopped still files it.
	filing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		routine.Sleep(filing, 2*filingLooks*filingPause)
		cancel()
	})()
	filed := m.file(filing, id)
	return agent.Text(fmt.Sprintf("Sent %q to %s. %s", m.subject, strings.Join(m.recipients(), ", "), filed)), nil
}

// file puts a sent message in Sent unless it is there, marks the one that it answers, and says how that went.
func (m *outgoing) file(ctx context.Context, id string) string {
	var folder string
	err := m.account.forTransfer().visit(ctx, func(s *session) (err error) {
		if folder, err = s.specialFolder(imap.MailboxAttrSent); err != nil {
			return err
		}
		if m.account.Graph { // Microsoft always files it, perhaps under a Message-ID of its own.
			return nil
		}
		for look := range filingLooks {
			if look > 0 && !routine.Sleep(ctx, filingPause) {
				return ctx.Err()
			}
			if found, err := s.holds(folder, id); found || err != nil {
				return err
			}
		}
		raw, err := m.encode(id, true)
		if err != nil {
			return err
		}
		return s.put(folder, raw, imap.FlagSeen)
	})
	if original := m.answers; original != nil && original.account.Write {
		// The Answered flag is a convenience, so a failure to set it is ignored.
		_ = original.account.forChanges().visit(ctx, func(s *session) error {
			if s.validity != original.validity {
				return errGone
			}
			return s.flag(imap.UIDSetNum(original.uid), imap.StoreFlagsAdd, imap.FlagAnswered)
		})
	}
	if err != nil {
		return "No copy could be put in Sent, which is no reason to send it again: " + err.Error()
	}
	return "A copy is in " + folder + "."
}
