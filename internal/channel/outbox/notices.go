package outbox

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const problemsInNotice = 10

// ToOwner is the address of a notice that stands for the first owner's private chat.
var ToOwner chat.Address

// Notify sends Vigil's own words as plain text, which joins the chat's history. The run may be empty.
func (o *Outbox) Notify(tx *store.Tx, to chat.Address, run, text string) error {
	return o.Tell(tx, store.Outgoing{To: to, Run: run, Text: text})
}

// Tell is Notify for a notice that may quote outside text, and so has an Exposure.
func (o *Outbox) Tell(tx *store.Tx, m store.Outgoing) (err error) {
	if m.To, err = o.addressee(tx, m.To); err != nil {
		return err
	}
	m.Text = markup.Escape(o.Secrets.Mask(m.Text))
	return o.SendAndRecord(tx, m)
}

func (o *Outbox) addressee(tx *store.Tx, to chat.Address) (chat.Address, error) {
	if to == ToOwner {
		return o.Owner(tx.Reader)
	}
	return to, nil
}

// Fault tells a chat once that origin is failing, until it has Recovered.
// Origins that fail together, of the same cause, share one notice.
func (o *Outbox) Fault(tx *store.Tx, to chat.Address, cause, origin, notice string) error {
	return o.TellFault(tx, cause, origin, store.Outgoing{To: to, Text: notice})
}

// TellFault is Fault for a notice that may quote outside text, and so has an Exposure.
func (o *Outbox) TellFault(tx *store.Tx, cause, origin string, m store.Outgoing) (err error) {
	if m.To, err = o.addressee(tx, m.To); err != nil {
		return err
	}
	news, err := tx.RaiseFault(m.To, cause, origin)
	if err == nil {
		err = tx.DescribeFault(store.Fault{Origin: origin, Notice: o.Secrets.Mask(m.Text)})
	}
	if err != nil || !news {
		return err
	}
	m.Key = faultKey(origin)
	return o.Tell(tx, m)
}

// Recovered ends an origin's faults, and says so if the chat had been told of them.
func (o *Outbox) Recovered(tx *store.Tx, to chat.Address, origin, label string) error {
	announced, err := tx.ClearFaults(origin)
	if err != nil || !announced {
		return err
	}
	return o.Tell(tx, store.Outgoing{Key: faultKey(origin), To: to, Text: fmt.Sprintf("✅ “%s” works again.", label)})
}

// faultMark begins the key of a notice that an origin has failed or recovered, and no other key.
const faultMark = "f"

func faultPrefix(origin string) string {
	return fmt.Sprintf("%s%.2x", faultMark, sha256.Sum256([]byte(origin)))
}

func faultKey(origin string) string {
	prefix := faultPrefix(origin)
	return prefix + store.NewOutgoingKey()[len(prefix):]
}

// IsOfPastFault reports whether a message tells of a fault, or of its end, that is not among those that last.
func IsOfPastFault(m store.Outgoing, lasting []store.Fault) bool {
	isAbout := func(f store.Fault) bool { return strings.HasPrefix(m.Key, faultPrefix(f.Origin)) }
	return strings.HasPrefix(m.Key, faultMark) && !slices.ContainsFunc(lasting, isAbout)
}

// Problem is one thing that is wrong with an origin. It is the same problem for as long as its Cause is.
type Problem struct{ Cause, Text string }

// Problems is Fault for an origin that only the owner can mend, such as a file, where each new cause is news.
// It takes all that is wrong now, and tells the owner what they have not heard, under the heading if there is one.
func (o *Outbox) Problems(tx *store.Tx, origin, heading string, problems ...Problem) error {
	owner, err := o.Owner(tx.Reader)
	if err != nil {
		return err
	}
	told, err := tx.FaultCauses(origin)
	if err != nil {
		return err
	}
	var causes, news []string
	for _, p := range problems {
		causes = append(causes, p.Cause)
		if !slices.Contains(told, p.Cause) {
			news = append(news, p.Text)
		}
	}
	if err := tx.SetFaults(owner, origin, causes); err != nil || len(news) == 0 {
		return err
	}
	if more := len(news) - problemsInNotice; more > 0 {
		news = append(news[:problemsInNotice], fmt.Sprintf("and %d more", more))
	}
	return o.Notify(tx, owner, "", strings.TrimSpace(heading+"\n"+strings.Join(news, "\n")))
}
