package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// refused is the outcome of a reminder whose sender may no longer write to its recipient.
const refused = "not sent: may not message that person"

// recipient returns the other person whom a request names, or zero if it means the actor's own chat.
func (s *Scheduler) recipient(db *store.Reader, by actor, r Request) (chat.Address, error) {
	if r.To == off {
		return chat.Address{}, nil
	}
	person, err := by.Recipient(s.Setup().Config, db, r.To)
	if err != nil || person.User == by.Chat {
		return chat.Address{}, err
	}
	return person.User, nil
}

// address settles whom a new or changed job is for. Only the chat that made the job goes on listing and changing it.
func (a action) address(job *store.OrderSpec) (err error) {
	if a.To != "" {
		if job.For, err = a.recipient(a.tx.Reader, a.by, a.Request); err != nil {
			return err
		}
	}
	switch {
	case job.For == chat.Address{}:
	case a.Prompt != "" || a.Message == "" && !job.Remind: // It would run in their chat, with another's rights.
		return errors.New(`"to" goes with a plain "message"; ` +
			`for a task, leave it out, and have the prompt say whom to message`)
	case a.Message+a.To != "" && job.Rights.User != a.by.User:
		return errors.New("that reminder goes out under somebody else's name; remove it, and add a new one")
	}
	return nil
}

// sendReminder sends a reminder to its own chat, or under its sender's name to the person whom it is for.
func (ps pass) sendReminder(orders []*Order, as access.Identity, late string) (outcome string, err error) {
	o := orders[0]
	for _, each := range orders {
		each.Failures = 0
	}
	if o.Spec.For == (chat.Address{}) {
		return sent, ps.remind(orders, as.Chat, late)
	}
	cfg := ps.Setup().Config
	people, loadErr := access.Load(cfg, ps.tx.Reader)
	sender, err := as.Sender(cfg, ps.tx.Reader)
	if err := cmp.Or(loadErr, err); err != nil {
		return "", err
	}
	if !as.MayMessage(cfg, people, o.Spec.For) {
		const format = "⚠️ The reminder “%s” was not sent, as %s is no longer somebody whom you may message."
		notice := fmt.Sprintf(format, ps.label(o), o.Spec.For)
		m := store.Outgoing{To: as.Chat, Text: notice, Exposure: o.Spec.Exposure}
		return refused, ps.Outbox.TellFault(ps.tx, o.Origin, refused, m)
	}
	if err := ps.Outbox.Recovered(ps.tx, as.Chat, o.Origin, ps.label(o)); err != nil {
		return "", err
	}
	signed := *o
	signed.Text = run.Signed(sender, o.Text)
	return sent, errors.Join(
		ps.remind([]*Order{&signed}, o.Spec.For, late),
		ps.tx.AddToHistory(o.Spec.For, strings.TrimSpace(run.RelayNote), ""),
	)
}

// recipientNote names the person whom a reminder is for, if that is somebody else.
func (s *Scheduler) recipientNote(db *store.Reader, o *Order) []string {
	if o.Spec.For == (chat.Address{}) {
		return nil
	}
	person, _ := access.Lookup(s.Setup().Config, db, o.Spec.For) // Without a name, it is the address.
	return []string{"for " + person.String()}
}
