package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

// maxShared is how many hosts or calls one request is about. More could hide one from a reader.
const maxShared = 5

// separator joins names in a permission and in a trace. No host or tool has a space in its name.
const separator = ", "

func namesIn(p store.Permission) []string { return strings.Split(p.Subject, separator) }

// sharedCalls are the details of a request about calls of services, about orders, or about hosts.
type sharedCalls struct {
	// Keys are those of the calls that its answer holds for.
	Keys []string `json:"keys"`
	// Unnamed are the recipients in them that the owner has not named.
	Unnamed []string `json:"unnamed,omitempty"`
	// Lookups are the URLs that they read.
	Lookups []string `json:"lookups,omitempty"`
}

func sharedCallsOf(q store.Request) (shared sharedCalls) {
	if json.Unmarshal(q.Details, &shared) != nil { // One that format 17 stored has only the list of recipients.
		_ = json.Unmarshal(q.Details, &shared.Unnamed)
	}
	if len(shared.Keys) == 0 {
		key, _, _ := strings.Cut(q.Key, " ")
		shared.Keys = []string{key}
	}
	return shared
}

// askAbout returns nil once an owner has allowed a deed, which is one of its call's. Otherwise its error parks the
// run, or tells the model why not.
func (c checkpoint) askAbout(ctx context.Context, d deed, ofCall []deed) error {
	earlier, err := c.run.DB.RequestsOf(c.run.ID)
	if err != nil {
		return err
	}
	q, asked := c.answerTo(d, earlier)
	if !asked {
		q, err = c.run.Ask(c.request(c.sharing(ctx, d, ofCall, earlier)))
	}
	return outcomeOf(d, q, err)
}

// outcomeOf is what a call is told of the request about one of its deeds.
func outcomeOf(d deed, q store.Request, err error) error {
	switch {
	case errors.Is(err, run.ErrCannotAsk):
		return fmt.Errorf("this needs an owner's approval (%s), and %w; say in your answer what you wanted to do",
			cmp.Or(d.reason, "after outside content"), err)
	case err != nil:
		return err
	case q.Verdict == store.Allowed:
		return nil
	case d.subject == toHost:
		return fmt.Errorf("kept from %s: %w", d.host, run.Refusal(q))
	case d.subject == mail && q.Verdict == store.Expired:
		return errors.New("nothing was sent, because no owner answered in time; you can save it with mail_draft")
	case d.subject == mail:
		return errors.New("nothing was sent: the owner said no; do not try it another way")
	case d.subject == setting && q.Verdict == store.Denied:
		return errors.New("the owner chose to leave it as it is")
	}
	return run.Refusal(q)
}

// answerTo finds the verdict that an owner has already given on a deed, in a request that it may have shared.
// A refusal also answers the same deed of a later call, so that a model which keeps trying cannot wear them down.
func (c checkpoint) answerTo(d deed, earlier []store.Request) (store.Request, bool) {
	alone := c.request([]deed{d})
	i := slices.IndexFunc(earlier, func(q store.Request) bool {
		switch {
		case q.Kind != alone.Kind || q.Verdict == store.Pending:
			return false
		case d.subject == toHost:
			return slices.Contains(namesIn(q.Always), d.host)
		case d.call.Preview.Text != "" && d.subject != direct: // It may have changed since, and Ask compares it.
			return false
		}
		return slices.Contains(sharedCallsOf(q).Keys, d.call.Key()) ||
			run.Refusal(q) != nil && strings.Contains(q.Subject, c.Secrets.Mask(alone.Subject))
	})
	if i < 0 {
		return store.Request{}, false
	}
	return earlier[i], true
}

// sharing returns a deed with those that go into the same request: the ones of its step that have the same subject
// and need the owner too.
func (c checkpoint) sharing(ctx context.Context, d deed, ofCall []deed, earlier []store.Request) []deed {
	deeds := []deed{d}
	if d.subject != toHost && d.subject != service && d.subject != order {
		return deeds
	}
	others := slices.Clone(ofCall)
	for _, call := range c.run.OpenCalls(ctx) {
		// A call that waits for the one before it, such as a click, goes wherever that one has led.
		if call.Key() != d.call.Key() && !call.Traits.Blocks {
			others = append(others, c.deedsOf(ctx, call)...)
		}
	}
	for _, other := range others {
		if other.subject != d.subject || other.call.Traits.Lasting != d.call.Traits.Lasting {
			continue
		}
		_, answered := c.answerTo(other, earlier)
		listed := slices.ContainsFunc(deeds, func(e deed) bool {
			return e.host == other.host && e.call.Key() == other.call.Key()
		})
		if !answered && !listed && len(deeds) < maxShared && decide(other.facts).outcome == ask {
			deeds = append(deeds, other)
		}
	}
	slices.SortStableFunc(deeds, func(a, b deed) int { return a.call.Index - b.call.Index })
	return deeds
}
