package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// CalendarChange is the stored form of calendar.Change, which explains the fields.
type CalendarChange struct {
	Summary  string `json:"summary"`
	Server   string `json:"server"`
	Username string `json:"username"`
	URL      string `json:"url"`
	Before   string `json:"before,omitempty"`
	After    string `json:"after,omitempty"`
	ETag     string `json:"etag,omitempty"`
}

// CalendarReceipt records a change to a calendar, so that it can be undone.
type CalendarReceipt struct {
	ID string
	// Chat is where the receipt was sent.
	Chat   chat.Address
	At     time.Time
	Change CalendarChange
	// UndoFor is the chat that has asked to undo the change and waits for the outcome. It is zero if none does.
	UndoFor chat.Address
}

func (c *CalendarReceipt) fields() []any {
	return []any{&c.ID, &c.Chat, &c.At, asJSON{&c.Change}, (*optionalAddress)(&c.UndoFor)}
}

const selectCalendarReceipts = `SELECT id, address, at, change, undo_for FROM calendar_receipts `

// AddCalendarReceipt stores a receipt.
func (tx *Tx) AddCalendarReceipt(c CalendarReceipt) error {
	return tx.exec(`INSERT INTO calendar_receipts VALUES (?, ?, ?, ?, ?)`,
		c.ID, c.Chat, c.At, asJSON{c.Change}, optionalAddress(c.UndoFor))
}

// CalendarReceipt returns a receipt by its id.
func (r *Reader) CalendarReceipt(id string) (CalendarReceipt, error) {
	return one[CalendarReceipt](r, selectCalendarReceipts+`WHERE id = ?`, id)
}

// CalendarReceiptsToUndo lists the receipts whose UndoFor is set.
func (r *Reader) CalendarReceiptsToUndo() ([]CalendarReceipt, error) {
	return all[CalendarReceipt](r, selectCalendarReceipts+`WHERE undo_for != '' ORDER BY id`)
}

// SetCalendarUndo sets a receipt's UndoFor.
func (tx *Tx) SetCalendarUndo(id string, undoFor chat.Address) error {
	return tx.exec(`UPDATE calendar_receipts SET undo_for = ? WHERE id = ?`, optionalAddress(undoFor), id)
}

// PruneCalendarReceipts removes the receipts from before a time, except those that wait to be undone.
func (tx *Tx) PruneCalendarReceipts(before time.Time) error {
	return tx.exec(`DELETE FROM calendar_receipts WHERE at < ? AND undo_for = ''`, before)
}
