package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// DefaultDays is how far usage looks back unless it is told.
const DefaultDays = 7

// rowsInChat is how many of the largest agents and tasks a chat is shown.
const rowsInChat = 10

// Usage is what was spent from one local day through today.
type Usage struct {
	From  string `json:"from"`
	Today string `json:"today"`
	Total Sum    `json:"total"`
	// Days are in order, without those on which nothing was spent. Agents and Tasks have the largest first.
	Days   []Sum `json:"days"`
	Agents []Sum `json:"agents"`
	// Tasks and Budget are for an owner in private.
	Tasks  []Sum   `json:"tasks,omitempty"`
	Budget *Budget `json:"budget,omitempty"`
}

// Sum adds up the model calls of a day, an agent or a task.
type Sum struct {
	Name  string    `json:"name"`
	Calls int       `json:"calls"`
	Usage llm.Usage `json:"usage"`
	Cost  float64   `json:"cost"`
	// Background is the number of its tokens that count against the budget.
	Background int64 `json:"background_tokens"`
}

// Budget is what background work has spent today, and may spend.
type Budget struct {
	Tokens       int64    `json:"tokens"`
	TokensPerDay int64    `json:"tokens_per_day"`
	Cost         float64  `json:"cost"`
	CostPerDay   *float64 `json:"cost_per_day,omitempty"`
	// Tasks says what has spent it.
	Tasks []Sum `json:"tasks"`
}

func (s *Sum) add(spent store.Spending) {
	s.Calls, s.Usage, s.Cost = s.Calls+spent.Calls, s.Usage.Plus(spent.Usage), s.Cost+spent.Cost
	if spent.Background {
		s.Background += spent.Usage.Total()
	}
}

func usageCommand(c command.Call) (command.Answer, error) {
	days, err := strconv.Atoi(cmp.Or(c.Args, strconv.Itoa(DefaultDays)))
	if err != nil || days < 1 || days > usageDaysKept {
		return command.Answer{}, fmt.Errorf("give a number of days from 1 to %d", usageDaysKept)
	}
	now := time.Now().In(c.Config.Location())
	u := Usage{From: runs.Day(c.Config, now.AddDate(0, 0, 1-days)), Today: runs.Day(c.Config, now), Total: Sum{Name: "total"}}
	if seesAll(c) {
		err = u.addEverything(c)
	} else {
		err = u.addChat(c)
	}
	return command.Answer{Text: u.text(c.Caller.Chat == chat.Terminal), Columns: true, Data: u}, err
}

func (u *Usage) addEverything(c command.Call) error {
	spending, err := c.Tx.SpendingSince(u.From)
	if err != nil {
		return err
	}
	labels, err := c.Tx.OriginLabels()
	if err != nil {
		return err
	}
	u.add(spending)
	// By label, so that a task whose schedule was changed stays one row.
	task := func(s store.Spending) string { return cmp.Or(labels[s.Origin], s.Origin, "(chat)") }
	u.Tasks = largestFirst(sumBy(spending, task))
	counted := slices.DeleteFunc(spending, func(s store.Spending) bool { return !s.Background || s.Day != u.Today })
	u.Budget = &Budget{TokensPerDay: *c.Config.Budget.BackgroundTokensPerDay, CostPerDay: c.Config.Budget.BackgroundCostPerDay,
		Tasks: largestFirst(sumBy(counted, task))}
	for _, sum := range u.Budget.Tasks {
		u.Budget.Tokens += sum.Background
		u.Budget.Cost += sum.Cost
	}
	return nil
}

// addChat goes by the chat's own runs, because the daily sums do not say whose they are.
func (u *Usage) addChat(c command.Call) error {
	latest, err := latestInChat(c)
	var spending []store.Spending
	for _, run := range slices.Backward(latest) {
		if day := runs.Day(c.Config, run.Created); day >= u.From {
			spending = append(spending, store.Spending{Day: day, Agent: run.Agent, Background: run.Background, Calls: run.Steps, Usage: run.Usage, Cost: run.Cost})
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
	u.Agents = largestFirst(sumBy(spending, func(s store.Spending) string { return s.Agent }))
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

func largestFirst(sums []Sum) []Sum {
	slices.SortStableFunc(sums, func(a, b Sum) int { return cmp.Compare(b.Usage.Total(), a.Usage.Total()) })
	return sums
}

// text leaves out some columns and rows unless it is wide.
func (u Usage) text(wide bool) string {
	parts := []string{"Tokens since " + u.From}
	if u.Budget == nil {
		parts[0] += ", in this chat's latest runs"
	}
	if len(u.Days) == 0 {
		parts[0] += ": none."
	} else {
		parts = append(parts, u.table("DAY", append(slices.Clip(u.Days), u.Total), wide))
	}
	for i, sums := range [][]Sum{u.Agents, u.Tasks} {
		title := []string{"AGENT", "TASK"}[i]
		if !wide && len(sums) > rowsInChat {
			sums, title = sums[:rowsInChat], fmt.Sprint("TOP ", rowsInChat, " ", title, "S")
		}
		if len(sums) > 0 {
			parts = append(parts, u.table(title, sums, wide))
		}
	}
	if b := u.Budget; b != nil {
		line := fmt.Sprintf("Background today: %s of %s tokens", count(b.Tokens), count(b.TokensPerDay))
		if b.CostPerDay != nil {
			line += fmt.Sprintf(", cost %s of %s", money(b.Cost), money(*b.CostPerDay))
		}
		parts = append(parts, line)
	}
	return strings.Join(parts, "\n\n")
}

func (u Usage) table(title string, sums []Sum, wide bool) string {
	rows := [][]string{{title, "IN", "CACHED", "OUT"}}
	if wide {
		rows[0] = []string{title, "CALLS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT"}
	}
	for _, s := range sums {
		t := s.Usage
		row := []string{clip.Line(s.Name, 14), count(t.Input), count(t.CacheRead + t.CacheWrite), count(t.Output)}
		if wide {
			row = []string{clip.Line(s.Name, labelLength), strconv.Itoa(s.Calls), count(t.Input), count(t.CacheRead), count(t.CacheWrite), count(t.Output)}
		}
		if s.Cost > 0 {
			row = append(row, money(s.Cost))
		} else if u.Total.Cost > 0 {
			row = append(row, "-")
		}
		rows = append(rows, row)
	}
	if u.Total.Cost > 0 {
		rows[0] = append(rows[0], "COST")
	}
	return command.Columns(rows)
}
