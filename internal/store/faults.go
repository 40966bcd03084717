package store

import (
	"slices"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// RaiseFault records that origin is failing, and reports whether that is news to the chat:
// it is not if the chat has an open fault with the same cause or the same origin.
func (tx *Tx) RaiseFault(in chat.Address, cause, origin string) (news bool, err error) {
	news, err = one[bool](tx.Reader, `SELECT count(*) = 0 FROM faults WHERE address = ? AND (cause = ? OR origin = ?)`, in, cause, origin)
	if err != nil {
		return false, err
	}
	return news, tx.exec(`INSERT OR IGNORE INTO faults VALUES (?, ?, ?, ?, ?)`, in, cause, origin, news, time.Now())
}

// ClearFaults records that origin works again, and reports whether a chat had been told that it did not.
// Its causes have passed for other origins too, so they are news again should they return.
func (tx *Tx) ClearFaults(origin string) (announced bool, err error) {
	err = tx.exec(`DELETE FROM faults WHERE NOT announced AND origin != ?1
		AND (address, cause) IN (SELECT address, cause FROM faults WHERE origin = ?1)`, origin)
	if err != nil {
		return false, err
	}
	told, err := all[bool](tx.Reader, `DELETE FROM faults WHERE origin = ? RETURNING announced`, origin)
	return slices.Contains(told, true), err
}
