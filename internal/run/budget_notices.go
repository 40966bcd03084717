package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// spendersInNotice is how many of the largest tasks a notice names.
const spendersInNotice = 3

// announceBudget tells a run's chat that its budget or allowance is used up, and the owner who has used it.
// Each hears so once a day, but somebody who has asked something always gets an answer.
func (e *Engine) announceBudget(tx *store.Tx, run store.Run, cause error) error {
	cfg := e.Setup().Config
	day := Day(cfg, time.Now())
	today, err := tx.SpendingSince(day)
	if err != nil {
		return err
	}
	today = append(today, e.unbilledOn(day)...)
	if errors.Is(cause, errAllowance) {
		return e.announceAllowance(tx, run, day, today)
	}
	people, err := access.Load(cfg, tx.Reader)
	if err != nil {
		return err
	}
	notice := "⚠️ Today's budget for background work is used up. Subagents and tasks that need a model " +
		"are stopped until midnight; chat and plain reminders go on."
	var exposure string
	if people.IsOwner(chat.Address{Channel: run.Address.Channel, Chat: run.Address.Chat}) { // Tasks are private.
		spenders, err := LoadSpenders(tx.Reader, today)
		if err != nil {
			return err
		}
		var largest string
		largest, exposure = spenders.largest(today, cfg.Budget.BackgroundCostPerDay != nil)
		notice += largest
	}
	key := "budget:" + day
	setting := "budget.background_tokens_per_day"
	if cfg.Budget.BackgroundCostPerDay != nil {
		setting += " or budget.background_cost_per_day"
	}
	notice += " To allow more, raise " + setting + " in config.json."
	return e.Outbox.TellFault(tx, key, key, store.Outgoing{To: run.Address, Text: notice, Exposure: exposure})
}

// largest names what most of the budget went to, ranked as usage ranks it.
func (s Spenders) largest(today []store.Spending, byCost bool) (text, exposure string) {
	spent := map[string]meter.Amount{}
	for _, sum := range today {
		if sum.Background {
			amount := meter.Amount{Tokens: sum.Usage.Total()}
			if byCost {
				amount.Cost = sum.Cost
			}
			spent[s.Name(sum)] = spent[s.Name(sum)].Plus(amount)
		}
	}
	names := slices.SortedFunc(maps.Keys(spent), func(a, b string) int {
		x, y := spent[a], spent[b]
		return cmp.Or(cmp.Compare(y.Cost, x.Cost), cmp.Compare(y.Tokens, x.Tokens), cmp.Compare(a, b))
	})
	var parts []string
	for _, name := range names[:min(len(names), spendersInNotice)] {
		figures := fmt.Sprint(spent[name].Tokens, " tokens")
		if byCost {
			figures = "cost " + meter.Money(spent[name].Cost) + ", " + figures
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", clip.Line(name, labelLength), figures))
		exposure = cmp.Or(exposure, s.exposures[name])
	}
	if len(parts) == 0 {
		return "", ""
	}
	return " Most went to: " + strings.Join(parts, ", ") + ".", exposure
}

func (e *Engine) announceAllowance(tx *store.Tx, run store.Run, day string, today []store.Spending) (err error) {
	const usedUp = "⚠️ Your allowance for today is used up, so I cannot answer or work for you until midnight. " +
		"Plain reminders go on. " +
		"An owner can raise budget.guest_tokens_per_day."
	guest := run.Rights.User
	key := "allowance:" + guest.String() + ":" + day
	if PropsOf(run.Kind).InChat() {
		_, err = tx.RaiseFault(run.Address, key, key)
		err = errors.Join(err, e.Outbox.Notify(tx, run.Address, run.ID, usedUp))
	} else {
		err = e.Outbox.Fault(tx, run.Address, key, key, usedUp)
	}
	if err != nil {
		return err
	}
	var tokens int64
	var calls int
	for _, sum := range today {
		if sum.Guest == guest {
			tokens += sum.Usage.Total()
			calls += sum.Calls
		}
	}
	name, err := GuestName(e.Setup().Config, tx.Reader, guest)
	if err != nil {
		return err
	}
	key += ":owner"
	notice := fmt.Sprintf("⚠️ %s has used up today's allowance: %d tokens in %d calls. "+
		"/usage has the figures. To allow more, raise budget.guest_tokens_per_day in config.json.", name, tokens, calls)
	return e.Outbox.Fault(tx, outbox.ToOwner, key, key, notice)
}

// GuestName is a user's address, followed by their name if it is known.
func GuestName(cfg *config.Config, db *store.Reader, guest chat.Address) (string, error) {
	person, err := access.Lookup(cfg, db, guest)
	if person.Name == "" {
		return guest.String(), err
	}
	return fmt.Sprintf("%s (%s)", guest, person.Name), err
}
