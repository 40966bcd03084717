package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// jobsNamed is how many jobs /stop names, of those that it leaves running.
const jobsNamed = 5

// stopForPerson is /stop. With no id it leaves jobs running, and says so.
func (c controller) stopForPerson(id string) (string, error) {
	text, err := c.stopAndClear(id)
	if err != nil || id != "" {
		return text, err
	}
	open, err := c.open()
	jobs := slices.DeleteFunc(open, func(run store.Run) bool { return !PropsOf(run.Kind).IsJob() })
	if len(jobs) == 0 {
		return text, err
	}
	if text == nothingToStop {
		text = "No answer is in progress."
	}
	lines := []string{text + " Still running in the background:"}
	for _, job := range jobs[:min(len(jobs), jobsNamed)] {
		lines = append(lines, fmt.Sprintf("“%s”: /stop %s", job.Label, job.ID))
	}
	if len(jobs) > 1 {
		lines = append(lines, fmt.Sprintf("All %d: /stop all", len(jobs)))
	}
	return strings.Join(lines, "\n"), err
}

// stopAndClear stops what an id stands for. It also withdraws what those runs have queued, even if they have ended.
func (c controller) stopAndClear(id string) (text string, err error) {
	dropped, err := c.clearQueue(strings.ToLower(id))
	if err != nil {
		return "", err
	}
	open, err := c.openNamed(id, dropped > 0)
	if err != nil {
		return "", err
	}
	text, err = c.stopAll(open)
	switch {
	case len(open) == 0 && dropped > 0:
		text = "Stopped."
	case len(open) == 1 && strings.EqualFold(id, open[0].ID):
		text = "Stopped run " + open[0].ID + "."
	}
	switch dropped {
	case 0:
		return text, err
	case 1:
		return text + " I dropped a message that was still to be sent.", err
	}
	return fmt.Sprintf("%s I dropped %d messages that were still to be sent.", text, dropped), err
}

// openNamed returns the open runs that an id stands for. A run that has ended is an error, unless mayHaveEnded is set.
func (c controller) openNamed(id string, mayHaveEnded bool) ([]store.Run, error) {
	if id == "" {
		turns, err := c.tx.OpenTurns(c.in)
		return slices.DeleteFunc(turns, c.hides), err
	}
	if strings.EqualFold(id, "all") {
		return c.open()
	}
	if run, err := c.find(id); err == nil && !run.Open() && mayHaveEnded {
		return nil, nil
	}
	run, err := c.findOpen(id)
	return []store.Run{run}, err
}

// clearQueue leaves reminders and requests with buttons. Unless it is given a run's id,
// it also leaves what waits for a reader who is away: in the terminal, or in another chat that is suspended.
func (c controller) clearQueue(id string) (dropped int, err error) {
	queue, err := c.tx.Queue()
	if err != nil {
		return 0, err
	}
	for _, m := range queue {
		if m.Run == "" || m.Asks {
			continue
		}
		run, err := c.tx.Run(m.Run)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return 0, err
		}
		away := m.To == chat.Terminal || m.Suspended && m.To != c.in
		named := id == run.ID || !away && (id == "all" || id == "" && m.To == c.in && PropsOf(run.Kind).InChat())
		if !named || c.hides(run) {
			continue
		}
		if _, err := c.Outbox.Withdraw(c.tx, m.To, m.Key); err != nil {
			return 0, err
		}
		dropped++
	}
	return dropped, nil
}
