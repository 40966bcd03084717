package schedule

import (
	"cmp"
	"errors"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// snoozable is how long a reminder's buttons work.
const snoozable = 30 * day

func (ps pass) remind(orders []*Order, to chat.Address, late string) error {
	var parts []string
	var exposure string
	var err error
	for _, o := range orders {
		parts, exposure = append(parts, o.Text), cmp.Or(exposure, o.Spec.Exposure)
		err = errors.Join(err, ps.Outbox.Recovered(ps.tx, to, o.Origin, ps.label(o)))
	}
	key := strings.ToLower(store.NewOutgoingKey()[:8])
	text := ps.Secrets.Mask(strings.Join(parts, "\n\n"))
	message := store.Outgoing{To: to, Text: text, Exposure: exposure, Buttons: []chat.Button{
		{Label: "Done", Data: "/done " + key},
		{Label: "Snooze 10 min", Data: "/snooze " + key + " 10m"},
		{Label: "Snooze 1 hour", Data: "/snooze " + key + " 1h"},
	}}
	err = errors.Join(err, ps.tx.AddSentReminder(key, message, ps.now, ps.now.Add(-snoozable)))
	if late != "" {
		message.Text += "\n\n" + markup.Escape("(This is late: "+late+".)")
	}
	return errors.Join(err, ps.Outbox.SendAndRecord(ps.tx, message))
}

// Done puts away a reminder that the caller's chat got.
func (s *Scheduler) Done(c Call, key string) error {
	_, err := c.Tx.TakeSentReminder(key, c.Caller.Chat)
	return err
}

// Snooze makes a new reminder for the chat that got the old one, so a repeating one keeps its own times.
func (s *Scheduler) Snooze(c Call, key, delay string) (Answer, error) {
	exposure, readErr := c.Tx.SentReminderExposure(key)
	text, err := c.Tx.TakeSentReminder(key, c.Caller.Chat)
	if err = cmp.Or(err, readErr); err != nil || text == "" {
		return Answer{}, cmp.Or(err, errors.New("that reminder is done, snoozed already, or over 30 days old"))
	}
	job := store.OrderSpec{To: c.Caller.Chat, Rights: c.Caller.Rights, Exposure: exposure}
	snoozed, _, err := s.addJob(c.Tx, job, Request{Message: text, At: cmp.Or(delay, "10m")})
	if err != nil {
		return Answer{}, err
	}
	o, err := s.describe(c.Tx.Reader, snoozed)
	parts := append([]string{"Snoozed until " + s.local(snoozed.Due)}, o.Notes...)
	return Answer{Text: strings.Join(parts, ", but ") + ".", Order: &o}, err
}
