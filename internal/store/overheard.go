package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// Overheard is a line of a group chat that was not addressed to Vigil.
type Overheard struct {
	At   time.Time `json:"at"`
	From string    `json:"from"`
	Text string    `json:"text"`
}

// Overheard returns the lines that wait for a chat's next turn, oldest first.
func (r *Reader) Overheard(in chat.Address) ([]Overheard, error) { return overheardLines.Get(r, in) }

// SetOverheard replaces those lines.
func (tx *Tx) SetOverheard(in chat.Address, lines []Overheard) error {
	if len(lines) == 0 {
		return overheardLines.Delete(tx, in)
	}
	return overheardLines.Set(tx, in, lines)
}
