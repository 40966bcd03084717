package outbox

import (
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// Waiting is what waits to be sent to one chat.
type Waiting struct {
	To    chat.Address `json:"to"`
	Count int          `json:"count"`
	// Suspended is since when the chat cannot be reached, if it cannot, and Reason says why.
	Suspended time.Time `json:"suspended,omitzero"`
	Reason    string    `json:"reason,omitempty"`
}

func (w Waiting) String() string {
	line := fmt.Sprintf("%s: %d waiting", w.To, w.Count)
	if !w.Suspended.IsZero() {
		line += fmt.Sprintf(", suspended for %s (%s)", roughly(time.Since(w.Suspended)), w.Reason)
	}
	return line
}

// ListWaiting returns the chats that messages wait for.
func ListWaiting(db *store.Reader) ([]Waiting, error) {
	backlogs, err := db.Backlogs()
	if err != nil {
		return nil, err
	}
	var all []Waiting
	for _, backlog := range backlogs {
		s, err := db.Suspension(backlog.To)
		if err != nil {
			return nil, err
		}
		all = append(all, Waiting{To: backlog.To, Count: backlog.Count, Suspended: s.Since, Reason: s.Reason})
	}
	return all, nil
}

// Discard withdraws all that waits for a chat, and returns how many messages that was.
func (o *Outbox) Discard(tx *store.Tx, to chat.Address) (int, error) {
	queue, err := tx.Queue()
	if err != nil {
		return 0, err
	}
	queue = slices.DeleteFunc(queue, func(q store.QueueEntry) bool { return q.To != to })
	for _, q := range queue {
		if _, err := o.Withdraw(tx, to, q.Key); err != nil {
			return 0, err
		}
	}
	return len(queue), nil
}
