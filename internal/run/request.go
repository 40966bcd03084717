package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// RequestKind is one sort of thing that waits for a person: how it is put, and what an answer does.
// Unless it is a Question, it is put to an owner in private, its subject is shown character for character,
// and only an owner can answer.
type RequestKind struct {
	Name string
	// Buttons are the answers that it takes.
	Buttons []Button
	// Question marks a kind that is put to its run's own chat and answered with text, by whoever may steer the run.
	Question bool
	// Private keeps the subject from the chat's model, which it might otherwise instruct.
	Private bool
	// MaxShown, if set, is how many open requests with one key get a message. Further ones are only listed.
	MaxShown int
	// OnAnswer, if set, is called in the write that stores a verdict, Expired included. Its text, if any, is
	// the reply to the person. An error is the reply instead, and leaves the request open.
	OnAnswer func(tx *store.Tx, request store.Request) (reply string, err error)
}

// Button offers one answer to a request.
type Button struct {
	Label string
	// Command is allow or accept, always or allowwatch, or deny or reject.
	Command string
}

func (b Button) data(q store.Request) string { return "/" + b.Command + " " + q.ID }

// AddKind makes a kind of request known. It must be called before the Engine is used.
func (e *Engine) AddKind(kind RequestKind) { e.kinds[kind.Name] = kind }

// Request stores a request and sends it, as part of a write. Its Chat is that of the work that it is about.
// Work without a run calls this, and acts in its kind's OnAnswer; a run calls Handle.Ask.
// A request that is given an ID is put only once: while one with that ID is open or denied, that one is returned.
func (e *Engine) Request(tx *store.Tx, q store.Request) (_ store.Request, err error) {
	kind, known := e.kinds[q.Kind]
	if !known {
		return q, fmt.Errorf("internal error: there is no kind of request %q", q.Kind)
	}
	if !kind.Question || access.ViaAPI(q.Chat) {
		if q.Chat, err = e.askIn(tx.Reader, q.Chat); err != nil {
			return q, err
		}
	}
	q.ID = cmp.Or(q.ID, agent.NewID())
	q.Verdict = store.Pending
	q.Title = e.Secrets.Mask(q.Title)
	q.Subject = e.Secrets.Mask(q.Subject)
	q.Reason = e.Secrets.Mask(q.Reason)
	added, err := tx.AddRequest(q)
	if err != nil {
		return q, err
	}
	if !added {
		return tx.Request(q.ID)
	}
	tx.After(e.requested)
	m := store.Outgoing{To: q.Chat, Text: e.render(q), Buttons: e.buttons(q), Exposure: q.Exposure}
	if kind.MaxShown > 0 {
		open, err := tx.CountOpenRequests(q)
		if err != nil || open > kind.MaxShown {
			return q, err
		}
		if open == kind.MaxShown {
			const note = "Until you answer one, further requests like this are only listed in /approvals"
			m.Text += "\n" + markup.Escape(note)
		}
	}
	if kind.Question { // It is one of its run's messages: in order with them, and part of the conversation.
		m.Run = q.Run
		return q, e.Outbox.SendAndRecord(tx, m)
	}
	return q, e.Outbox.Send(tx, m)
}

// askIn returns the chat in which to ask an owner about some work. That is the work's own chat if it is an
// owner's private chat in which they can answer, and otherwise the first owner's.
func (e *Engine) askIn(db *store.Reader, works chat.Address) (chat.Address, error) {
	people, err := access.Load(e.Setup().Config, db)
	if people.IsOwner(chat.Address{Channel: works.Channel, Chat: works.Chat}) && !access.ViaAPI(works) {
		return works, err
	}
	return people.OwnerChat(), err
}

// render returns a request's message, in Markdown.
func (e *Engine) render(q store.Request) string {
	question := e.kinds[q.Kind].Question
	parts := []string{markup.Escape(q.Title)}
	if question {
		parts = append(parts, q.Subject)
	} else if q.Subject != "" {
		parts = append(parts, markup.Code(markup.VisibleLines(q.Subject)))
	}
	var how, by string
	if !q.Expires.IsZero() {
		by = " by " + q.Expires.In(e.Setup().Config.Location()).Format("Jan 2 15:04 MST")
	}
	if question {
		how = "Reply to this message, or send " + e.answerCommands(q) + "."
		if by != "" {
			how += " With no answer" + by + ", I go on without one."
		}
	} else if buttons := e.buttons(q); len(buttons) > 0 { // Every chat shows them, so one command is enough for the id.
		how = "It needs a yes (" + buttons[0].Data + ")" + by + "."
	}
	return strings.Join(append(parts, markup.Escape(strings.TrimSpace(q.Reason+"\n"+how))), "\n\n")
}

// buttons returns a request's choices, or else its kind's buttons. A button's data is a command.
func (e *Engine) buttons(q store.Request) (buttons []chat.Button) {
	for i, choice := range q.Choices {
		data := fmt.Sprintf("/choose %s %d", q.ID, i+1)
		buttons = append(buttons, chat.Button{Label: markup.Phrase(choice), Data: data})
	}
	if len(buttons) > 0 {
		return buttons
	}
	for _, button := range e.kinds[q.Kind].Buttons {
		buttons = append(buttons, chat.Button{Label: button.Label, Data: button.data(q)})
	}
	return buttons
}

// answerCommands says what to type in place of a button.
func (e *Engine) answerCommands(q store.Request) string {
	if e.kinds[q.Kind].Question {
		return "/answer " + q.ID + " and your answer"
	}
	var commands []string
	for _, button := range e.buttons(q) {
		commands = append(commands, button.Data)
	}
	return strings.Join(commands, " or ")
}

// settle is the one way in which a request gets its verdict. It returns what the request's kind has to say to that.
// A denied request without a run stays, so that it is not put again, and so that it can still be allowed.
func (e *Engine) settle(tx *store.Tx, q store.Request) (reply string, err error) {
	q.Answer = e.Secrets.Mask(q.Answer)
	if q.Run == "" && q.Verdict != store.Denied {
		err = tx.RemoveRequest(q.ID)
	} else {
		err = errors.Join(tx.SettleRequest(q), e.unpark(tx, q.Run))
	}
	if onAnswer := e.kinds[q.Kind].OnAnswer; err == nil && onAnswer != nil {
		err = tx.Try(func() (err error) {
			reply, err = onAnswer(tx, q)
			return err
		})
		if err != nil && q.Verdict == store.Expired { // There is nobody to tell, and it would only expire again.
			e.Log.Error("a request's expiry failed", zap.String("request", q.ID), zap.Error(err))
			err = nil
		}
	}
	if err != nil {
		return "", err
	}
	return reply, tx.RecordOutcome(q, e.Secrets.Mask(outcomeOf(q, reply)))
}

// outcomeOf says what became of a request, in the words of its kind if that has replied.
func outcomeOf(q store.Request, reply string) string {
	switch {
	case slices.Contains(q.Choices, q.Answer):
		return "Answered: " + markup.Phrase(q.Answer)
	case q.Answer != "":
		return "Answered: " + q.Answer
	case q.Verdict == store.Expired:
		return "There was no answer in time."
	case q.Verdict == store.Allowed:
		return cmp.Or(reply, "Allowed.")
	}
	return cmp.Or(reply, "Denied.")
}

// requested wakes expireRequests, because a new request may be the next to expire.
func (e *Engine) requested() {
	select {
	case e.newRequest <- struct{}{}:
	default:
	}
}

// expireRequests settles requests as their time runs out, while the Engine serves.
func (e *Engine) expireRequests() error {
	for {
		var timeUp <-chan time.Time
		switch next, err := e.Store.NextToExpire(); {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return err
		case time.Now().Before(next.Expires):
			timeUp = time.After(min(time.Until(next.Expires), time.Minute)) // Timers stand still during a suspend.
		default:
			if err := e.Store.Write(e.expireDue); err != nil {
				return err
			}
			continue
		}
		select {
		case <-timeUp:
		case <-e.newRequest:
		case <-e.serving.Done():
			return nil
		}
	}
}

func (e *Engine) expireDue(tx *store.Tx) error {
	for {
		q, err := tx.NextToExpire()
		if errors.Is(err, store.ErrNotFound) || err == nil && time.Now().Before(q.Expires) {
			return nil
		}
		q.Verdict = store.Expired
		if err == nil {
			_, err = e.settle(tx, q)
		}
		if err != nil {
			return err
		}
	}
}
