package trace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// DefaultDays is how far usage looks back unless it is told.
const DefaultDays = 7

// Usage is what was spent from one local day through today.
type Usage struct {
	From  string `json:"from"`
	Today string `json:"today"`
	Total Sum    `json:"total"`
	// ByCost is set if the budget is one of money. The largest is then the dearest.
	ByCost bool `json:"by_cost,omitempty"`
	// Days are in order, without those on which nothing was spent. Agents and Tasks have the largest first.
	Days   []Sum `json:"days"`
	Agents []Sum `json:"agents"`
	// Allowance is for a guest in private.
	Allowance *Allowance `json:"allowance,omitempty"`
	// Tasks, Guests and Budget are for an owner in private.
	Guests []Sum   `json:"guests,omitempty"`
	Tasks  []Sum   `json:"tasks,omitempty"`
	Budget *Budget `json:"budget,omitempty"`
}

// Sum adds up the model calls of a day, an agent, a task or a guest.
type Sum struct {
	Name  string    `json:"name"`
	Calls int       `json:"calls"`
	Usage llm.Usage `json:"usage"`
	Cost  float64   `json:"cost"`
	// Background and BackgroundCost are the part that counts against the budget.
	Background     int64   `json:"background_tokens"`
	BackgroundCost float64 `json:"background_cost,omitempty"`
	// Today and CostToday are set for a task: all that it has spent today, in the background or not.
	Today     int64   `json:"tokens_today,omitempty"`
	CostToday float64 `json:"cost_today,omitempty"`
	// Share is set for a task: how much of today's budget it has used, of the limit that it is nearer to.
	Share float64 `json:"budget_share,omitempty"`
}

// Budget is what background work has spent today, and may spend.
type Budget struct {
	Tokens       int64    `json:"tokens"`
	TokensPerDay int64    `json:"tokens_per_day"`
	Cost         float64  `json:"cost"`
	CostPerDay   *float64 `json:"cost_per_day,omitempty"`
	// Spent is the engine's word that it refuses background work for the rest of the day.
	Spent bool `json:"spent,omitempty"`
	// Tasks says what has spent it.
	Tasks []Sum `json:"tasks"`
	// Guests are those who have used some of their own allowances today, the largest first.
	Guests []Allowance `json:"guests,omitempty"`
}

func (b *Budget) shareOf(s Sum) (share float64) {
	if b.TokensPerDay > 0 {
		share = float64(s.Background) / float64(b.TokensPerDay)
	}
	if b.CostPerDay != nil && *b.CostPerDay > 0 {
		share = max(share, s.BackgroundCost / *b.CostPerDay)
	}
	return share
}

// Allowance is what a guest has spent today, and may spend.
type Allowance struct {
	Guest        string `json:"guest"`
	Tokens       int64  `json:"tokens"`
	TokensPerDay int64  `json:"tokens_per_day"`
}

func (a Allowance) String() string {
	return count(a.Tokens) + " of " + count(a.TokensPerDay) + " tokens"
}

func (s *Sum) add(spent store.Spending) {
	s.Calls += spent.Calls
	s.Usage = s.Usage.Plus(spent.Usage)
	s.Cost += spent.Cost
	if spent.Background {
		s.Background += spent.Usage.Total()
		s.BackgroundCost += spent.Cost
	}
}

// Usage sums up some days, of which today is the last.
func (c Viewer) Usage(days int) (_ Usage, err error) {
	if days < 1 || days > usageDaysKept {
		return Usage{}, fmt.Errorf("give a number of days from 1 to %d", usageDaysKept)
	}
	now := time.Now().In(c.Config.Location())
	u := Usage{
		From:   run.Day(c.Config, now.AddDate(0, 0, 1-days)),
		Today:  run.Day(c.Config, now),
		Total:  Sum{Name: "total"},
		ByCost: c.Config.Budget.BackgroundCostPerDay != nil,
	}
	if c.Caller.PrivateOwner() {
		err = u.addEverything(c)
	} else {
		err = u.addChat(c)
	}
	if err == nil && !c.Caller.Owner && !c.Caller.Group {
		err = u.addAllowance(c)
	}
	return u, err
}

func (u *Usage) addEverything(c Viewer) error {
	spending, err := c.Tx.SpendingSince(u.From)
	if err != nil {
		return err
	}
	spenders, err := run.LoadSpenders(c.Tx.Reader, spending)
	if err != nil {
		return err
	}
	u.add(spending)
	task := spenders.Name
	u.Tasks = u.largestFirst(sumBy(spending, task))
	today := map[string]meter.Amount{}
	for _, s := range spending {
		if s.Day == u.Today {
			today[task(s)] = today[task(s)].Plus(meter.Amount{Tokens: s.Usage.Total(), Cost: s.Cost})
		}
	}
	counted := slices.DeleteFunc(slices.Clone(spending), func(s store.Spending) bool {
		return !s.Background || s.Day != u.Today
	})
	u.Budget = &Budget{
		TokensPerDay: *c.Config.Budget.BackgroundTokensPerDay,
		CostPerDay:   c.Config.Budget.BackgroundCostPerDay,
		Tasks:        u.largestFirst(sumBy(counted, task)),
	}
	shares := map[string]float64{}
	for _, sum := range u.Budget.Tasks {
		shares[sum.Name] = u.Budget.shareOf(sum)
		u.Budget.Tokens += sum.Background
		u.Budget.Cost += sum.Cost
	}
	for i, sum := range u.Tasks {
		u.Tasks[i].Today, u.Tasks[i].CostToday = today[sum.Name].Tokens, today[sum.Name].Cost
		u.Tasks[i].Share = shares[sum.Name]
	}
	return u.addGuests(c, spending)
}

func (u *Usage) addGuests(c Viewer, spending []store.Spending) (err error) {
	spending = slices.DeleteFunc(spending, func(s store.Spending) bool { return s.Guest == chat.Address{} })
	names := map[chat.Address]string{}
	for _, s := range spending {
		if err == nil && names[s.Guest] == "" {
			names[s.Guest], err = run.GuestName(c.Config, c.Tx.Reader, s.Guest)
		}
	}
	guest := func(s store.Spending) string { return names[s.Guest] }
	u.Guests = mostTokensFirst(sumBy(spending, guest))
	today := slices.DeleteFunc(spending, func(s store.Spending) bool { return s.Day != u.Today })
	for _, sum := range mostTokensFirst(sumBy(today, guest)) {
		u.Budget.Guests = append(u.Budget.Guests, Allowance{
			Guest:        sum.Name,
			Tokens:       sum.Usage.Total(),
			TokensPerDay: *c.Config.Budget.GuestTokensPerDay,
		})
	}
	return err
}

func (u *Usage) addAllowance(c Viewer) error {
	today, err := c.Tx.SpendingSince(u.Today)
	u.Allowance = &Allowance{Guest: c.Caller.User.String(), TokensPerDay: *c.Config.Budget.GuestTokensPerDay}
	for _, s := range today {
		if s.Guest == c.Caller.User {
			u.Allowance.Tokens += s.Usage.Total()
		}
	}
	return err
}

// addChat goes by the chat's own runs, because the daily sums do not say which chat they are from.
func (u *Usage) addChat(c Viewer) error {
	latest, err := latestInChat(c)
	var spending []store.Spending
	for _, record := range slices.Backward(latest) {
		if day := run.Day(c.Config, record.Created); day >= u.From {
			spending = append(spending, store.Spending{
				Day:        day,
				Agent:      record.Agent,
				Background: record.Background,
				Calls:      record.Steps,
				Usage:      record.Usage,
				Cost:       record.Cost,
			})
		}
	}
	u.add(spending)
	return err
}

func (u *Usage) add(spending []store.Spending) {
	for _, spent := range spending {
		u.Total.add(spent)
	}
	u.Days = sumBy(spending, func(s store.Spending) string { return s.Day })
	u.Agents = u.largestFirst(sumBy(spending, func(s store.Spending) string { return s.Agent }))
}

// sumBy returns a sum for each name, in the order of first appearance.
func sumBy(spending []store.Spending, name func(store.Spending) string) []Sum {
	sums, index := []Sum{}, map[string]int{}
	for _, spent := range spending {
		i, known := index[name(spent)]
		if !known {
			i, index[name(spent)] = len(sums), len(sums)
			sums = append(sums, Sum{Name: name(spent)})
		}
		sums[i].add(spent)
	}
	return sums
}

// largestFirst ranks in the budget's unit.
func (u *Usage) largestFirst(sums []Sum) []Sum {
	sums = mostTokensFirst(sums)
	if u.ByCost {
		slices.SortStableFunc(sums, func(a, b Sum) int { return cmp.Compare(b.Cost, a.Cost) })
	}
	return sums
}

func mostTokensFirst(sums []Sum) []Sum {
	slices.SortStableFunc(sums, func(a, b Sum) int { return cmp.Compare(b.Usage.Total(), a.Usage.Total()) })
	return sums
}
