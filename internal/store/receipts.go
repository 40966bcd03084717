package store

import (
	"encoding/json"

	"github.com/vigil/vigil/pkg/chat"
)

// receiptsKept is how many changes can be undone.
const receiptsKept = 100

// Receipt is the record of a lasting change by an exposed run.
type Receipt struct {
	ID string
	// Chat is where it was sent.
	Chat chat.Address
	// Details are what it takes to undo the change.
	Details json.RawMessage
}

func (r *Receipt) fields() []any { return []any{&r.ID, &r.Chat, asJSON{&r.Details}} }

// AddReceipt stores a receipt, and forgets all but the latest.
func (tx *Tx) AddReceipt(r Receipt) error {
	if err := tx.exec(`INSERT INTO receipts VALUES (?, ?, ?)`, r.ID, r.Chat, asJSON{r.Details}); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM receipts
		WHERE rowid IN (SELECT rowid FROM receipts ORDER BY rowid DESC LIMIT -1 OFFSET ?)`, receiptsKept)
}

// Receipt returns a receipt by its id.
func (r *Reader) Receipt(id string) (Receipt, error) {
	return one[Receipt](r, `SELECT id, address, details FROM receipts WHERE id = ?`, id)
}

// RemoveReceipt forgets a receipt.
func (tx *Tx) RemoveReceipt(id string) error { return tx.exec(`DELETE FROM receipts WHERE id = ?`, id) }
