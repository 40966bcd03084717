package run

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const nothingToStop = "Nothing to stop."

// stopAndClear is /stop. Besides ending runs, it withdraws what the same runs have queued, even if they have ended.
func (c controller) stopAndClear(id string) (text string, err error) {
	dropped, err := c.clearQueue(strings.ToLower(id))
	if err != nil {
		return "", err
	}
	if id == "" {
		text, err = c.stopTurns()
	} else if run, findErr := c.find(id); findErr == nil && !run.Open() && dropped > 0 {
		text = nothingToStop
	} else {
		text, err = c.stop(id)
	}
	if text == nothingToStop && dropped > 0 {
		text = "Stopped."
	}
	switch dropped {
	case 0:
		return text, err
	case 1:
		return text + " I dropped a message that was still to be sent.", err
	}
	return fmt.Sprintf("%s I dropped %d messages that were still to be sent.", text, dropped), err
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
