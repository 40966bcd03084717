package outbox

import (
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// A suspended chat is tried again after half the time that it has been so, within these bounds,
	// and whenever its lane is woken, as by a message from it.
	shortestProbeGap = 2 * time.Second
	longestProbeGap  = 10 * time.Minute

	// refusalNoticePrefix begins the key of a notice about a refused message. Keys are stored,
	// so the notice is recognized even after a restart.
	refusalNoticePrefix = "refused-"
	quotedLength        = 1500
)

// suspend keeps the chat's messages and tells the owner, once. It returns the wait before the next attempt.
func (l *lane) suspend(reason string) (time.Duration, error) {
	reason = l.Secrets.Mask(reason)
	s, err := l.Store.Suspension(l.to)
	if err == nil && (s.Since.IsZero() || s.Reason != reason) {
		l.Log.Warn("chat is suspended", zap.Stringer("chat", l.to), zap.String("why", reason))
		err = l.Store.Write(func(tx *store.Tx) error {
			if waiting, err := tx.CountOutgoing(l.to); err != nil || waiting == 0 { // Withdrawn meanwhile.
				return err
			}
			s.Reason = reason
			if s.Since.IsZero() {
				s.Chat, s.Since = l.to, time.Now()
				if err := l.announce(tx, &s); err != nil {
					return err
				}
			}
			return tx.SetSuspension(s)
		})
	}
	return min(max(time.Since(s.Since)/2, shortestProbeGap), longestProbeGap), err
}

// announce tells the owner of a suspension. If it is that of the owner's own chat, the notice waits in the terminal.
func (l *lane) announce(tx *store.Tx, s *store.Suspension) (err error) {
	if s.Told, err = l.Owner(tx.Reader); err != nil {
		return err
	}
	if s.Told == l.to {
		s.Told = chat.Terminal
	}
	s.Notice = store.NewOutgoingKey()
	text := fmt.Sprintf("⚠️ I cannot reach %s: %s. Its messages are kept, and will be delivered when it is back. "+
		"See /outbox.", l.to, s.Reason)
	return l.Send(tx, store.Outgoing{Key: s.Notice, To: s.Told, Text: markup.Escape(text)})
}

// resume ends the chat's suspension, if it has one. Only an owner who has heard of it hears that it is over.
func (l *lane) resume(tx *store.Tx) error {
	told, err := l.lift(tx, l.to)
	if err != nil || told == (chat.Address{}) {
		return err
	}
	return l.Notify(tx, told, "", fmt.Sprintf("✅ I can reach %s again, and am delivering what has waited.", l.to))
}

// lift removes a chat's suspension, and its notice if that is still waiting. It returns the chat that has had
// the notice, if any.
func (o *Outbox) lift(tx *store.Tx, in chat.Address) (told chat.Address, err error) {
	s, err := tx.Suspension(in)
	if err != nil || s.Since.IsZero() {
		return told, err
	}
	if err := tx.RemoveSuspension(in); err != nil {
		return told, err
	}
	unheard, err := o.Withdraw(tx, s.Told, s.Notice)
	if !unheard {
		told = s.Told
	}
	return told, err
}

// giveUp takes a message that the platform will never accept off the queue, and tells the owner what it was.
// Should that notice be refused too, the next goes to the terminal.
func (l *lane) giveUp(m store.Outgoing, refusal *chat.RefusedError) error {
	l.Log.Error("message refused for good", zap.Stringer("chat", l.to), zap.Error(refusal))
	l.failures = 0
	text := fmt.Sprintf("⚠️ I could not deliver a message to %s: %s.", l.to, refusal)
	if m.Run != "" {
		text += " It is from run " + m.Run + "."
	}
	if m.File.Name != "" {
		text = markup.Escape(text + " It was the file " + m.File.Name + ".")
	} else {
		text = markup.Escape(text+" It read:") + "\n" + markup.Code(clip.Short(m.Text, quotedLength))
	}
	return l.Store.Write(func(tx *store.Tx) error {
		waited, err := l.Withdraw(tx, m.To, m.Key)
		if err != nil || !waited || l.to == chat.Terminal {
			return err
		}
		owner, err := l.Owner(tx.Reader)
		if err != nil {
			return err
		}
		if strings.HasPrefix(m.Key, refusalNoticePrefix) {
			owner = chat.Terminal
		}
		return l.Send(tx, store.Outgoing{Key: refusalNoticePrefix + store.NewOutgoingKey(), To: owner, Text: text})
	})
}
