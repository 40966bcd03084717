// This file lays usage out for a chat or a terminal.

package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/table"
)

// rowsInChat is how many of the largest agents, tasks and guests a chat is shown.
const rowsInChat = 10

// Text leaves out some columns and rows unless it is wide.
func (u Usage) Text(wide bool) string {
	parts := []string{"Tokens since " + u.From}
	if u.Budget == nil {
		parts[0] += ", in this chat's latest runs"
	}
	if len(u.Days) == 0 {
		parts[0] += ": none."
	} else {
		parts = append(parts, u.table("DAY", append(slices.Clip(u.Days), u.Total), wide))
	}
	for i, sums := range [][]Sum{u.Agents, u.Tasks, u.Guests} {
		title := []string{"AGENT", "TASK", "GUEST"}[i]
		if !wide && len(sums) > rowsInChat {
			sums = sums[:rowsInChat]
			title = fmt.Sprint("TOP ", rowsInChat, " ", title, "S")
		}
		if len(sums) > 0 {
			parts = append(parts, u.table(title, sums, wide))
		}
	}
	if b := u.Budget; b != nil {
		line := fmt.Sprintf("Background today: %s of %s tokens", count(b.Tokens), count(b.TokensPerDay))
		if b.CostPerDay != nil {
			line += fmt.Sprintf(", cost %s of %s", meter.Money(b.Cost), meter.Money(*b.CostPerDay))
		}
		lines := []string{line}
		if b.Spent {
			lines = append(lines, "Background work has stopped for today.")
		}
		for i, guest := range b.Guests {
			if wide || i < rowsInChat {
				lines = append(lines, fmt.Sprintf("%s today: %s", guest.Guest, guest))
			}
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	if u.Allowance != nil {
		parts = append(parts, fmt.Sprint("Your allowance today: ", *u.Allowance))
	}
	return strings.Join(parts, "\n\n")
}

func (u Usage) table(title string, sums []Sum, wide bool) string {
	rows := [][]string{{title, "IN", "CACHED", "OUT"}}
	if wide {
		rows[0] = []string{title, "CALLS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT"}
	}
	nameWidth := 14
	if strings.Contains(title, "GUEST") { // An address that is cut names nobody.
		nameWidth = 28
	}
	for _, s := range sums {
		t := s.Usage
		row := []string{
			clip.Line(s.Name, nameWidth),
			count(t.Input),
			count(t.CacheRead + t.CacheWrite),
			count(t.Output),
		}
		if wide {
			row = []string{
				clip.Line(s.Name, labelLength),
				strconv.Itoa(s.Calls),
				count(t.Input),
				count(t.CacheRead),
				count(t.CacheWrite),
				count(t.Output),
			}
		}
		if s.Cost > 0 {
			row = append(row, meter.Money(s.Cost))
		} else if u.Total.Cost > 0 {
			row = append(row, "-")
		}
		rows = append(rows, row)
	}
	if u.Total.Cost > 0 {
		rows[0] = append(rows[0], "COST")
	}
	return table.Columns(rows)
}
