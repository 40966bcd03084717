package run

import (
	"errors"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

var (
	// ErrBudget is what a call for background work fails with once the day's budget is spent.
	ErrBudget    = because(store.OverBudget, errors.New("today's budget for background work is used up"))
	errAllowance = because(store.OverBudget,
		errors.New("today's allowance for this user is used up (budget.guest_tokens_per_day)"))
)

// Day names the local day that spending counts towards.
func Day(cfg *config.Config, t time.Time) string { return t.In(cfg.Location()).Format(time.DateOnly) }

// guestOf returns the user whose allowance pays for an identity's work, or zero for an owner's.
func guestOf(as access.Identity) chat.Address {
	if as.Owner {
		return chat.Address{}
	}
	return as.User
}

// budget holds today's accounts: one for each guest, and under the zero address one for the owners' background work.
type budget struct {
	meter meter.Meter

	mu       sync.Mutex
	day      string
	accounts map[chat.Address]*meter.Account
}

func (b *budget) account(cfg *config.Config, db *store.Reader, guest chat.Address) (*meter.Account, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if day := Day(cfg, time.Now()); day != b.day {
		if err := b.openDay(db, day); err != nil {
			return nil, err
		}
	}
	if b.accounts[guest] == nil {
		b.accounts[guest] = meter.NewAccount(meter.Amount{})
	}
	return b.accounts[guest], nil
}

// openDay starts each account with what the store has of a day's spending.
func (b *budget) openDay(db *store.Reader, day string) error {
	sums, err := db.SpendingSince(day)
	if err != nil {
		return err
	}
	spent := map[chat.Address]meter.Amount{}
	for _, sum := range sums {
		if sum.Day == day && (sum.Background || sum.Guest != chat.Address{}) {
			spent[sum.Guest] = spent[sum.Guest].Plus(meter.Amount{Tokens: sum.Usage.Total(), Cost: sum.Cost})
		}
	}
	b.day, b.accounts = day, map[chat.Address]*meter.Account{}
	for payer, amount := range spent {
		b.accounts[payer] = meter.NewAccount(amount)
	}
	return nil
}

// dailyCeilings returns the limits on a guest's work, or on an owner's if guest is zero, under today's config.
func (e *Engine) dailyCeilings(db *store.Reader, guest chat.Address, background bool) ([]meter.Ceiling, error) {
	cfg := e.Setup().Config
	isGuest := guest != chat.Address{}
	if !isGuest && !background {
		return nil, nil
	}
	tokens, cost := *cfg.Budget.BackgroundTokensPerDay, cfg.Budget.BackgroundCostPerDay
	if background && (tokens == 0 || cost != nil && *cost == 0) { // Zero stops all unattended runs, guests' too.
		return nil, ErrBudget
	}
	account, err := e.budget.account(cfg, db, guest)
	if isGuest {
		return []meter.Ceiling{{Account: account, Tokens: *cfg.Budget.GuestTokensPerDay, Err: errAllowance}}, err
	}
	return []meter.Ceiling{{Account: account, Tokens: tokens, Cost: cost, Err: ErrBudget}}, err
}

// WithinBudget reports whether background work may start for an identity. If not, its chat is told, once a day.
func (e *Engine) WithinBudget(tx *store.Tx, as access.Identity) (bool, error) {
	refusal, err := e.checkBudget(tx, as)
	return refusal == nil && err == nil, err
}

// checkBudget is WithinBudget, with the reason for a refusal.
func (e *Engine) checkBudget(tx *store.Tx, as access.Identity) (refusal, err error) {
	refusal = e.reachedCeiling(tx.Reader, guestOf(as))
	if causeOf(refusal) != store.OverBudget {
		return nil, refusal
	}
	return refusal, e.announceBudget(tx, store.Run{Address: as.Chat, Rights: as.Rights}, refusal)
}

// BudgetStop says whether background work is refused, and for how long.
type BudgetStop struct {
	Stopped bool `json:"stopped,omitempty"`
	// Until is the coming midnight. It is zero if a limit is zero, since a new day does not help then.
	Until time.Time `json:"until,omitzero"`
}

// BudgetStop foretells what WithinBudget will answer. It tells nobody.
func (e *Engine) BudgetStop(db *store.Reader, as access.Identity) (BudgetStop, error) {
	ceilings, err := e.dailyCeilings(db, guestOf(as), true)
	if errors.Is(err, ErrBudget) || len(ceilings) > 0 && ceilings[0].Tokens == 0 {
		return BudgetStop{Stopped: true}, nil
	}
	if err != nil || e.budget.meter.Check(ceilings...) == nil {
		return BudgetStop{}, err
	}
	now := time.Now().In(e.Setup().Config.Location())
	return BudgetStop{true, time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())}, nil
}

func (e *Engine) reachedCeiling(db *store.Reader, guest chat.Address) error {
	ceilings, err := e.dailyCeilings(db, guest, true)
	if err != nil {
		return err
	}
	return e.budget.meter.Check(ceilings...)
}
