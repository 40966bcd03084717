package store

import (
	"encoding/json"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// Overheard is a line of a group chat that was not addressed to Vigil.
type Overheard struct {
	At   time.Time `json:"at"`
	From string    `json:"from"`
	Text string    `json:"text"`
}

func overheardNote(in chat.Address) string { return "overheard:" + in.String() }

// Overheard returns the lines that wait for a chat's next turn, oldest first.
func (r *Reader) Overheard(in chat.Address) (lines []Overheard, err error) {
	note, err := r.Note(overheardNote(in))
	if err == nil && note != "" {
		err = json.Unmarshal([]byte(note), &lines)
	}
	return lines, err
}

// SetOverheard replaces those lines.
func (tx *Tx) SetOverheard(in chat.Address, lines []Overheard) error {
	if len(lines) == 0 {
		return tx.SetNote(overheardNote(in), "")
	}
	note, err := json.Marshal(lines)
	if err != nil {
		return err
	}
	return tx.SetNote(overheardNote(in), string(note))
}
