package outbox

import (
	"fmt"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// A text of more than maxPieces arrives as its first leadingPieces, and whole in a file.
	maxPieces     = 5
	leadingPieces = 2
	wholeTextFile = "answer.md"
	// lateAfter is the delay from which a message says that it is late.
	lateAfter = 5 * time.Minute
)

// parts returns the sends that deliver a message. Only the remark on lateness differs between calls.
// That stands at the end, so that it moves no cut before it and a notification still begins with the message.
func parts(channel chat.Channel, m store.Outgoing) (sends []chat.Outgoing) {
	if m.File.Name != "" {
		file := chat.Outgoing{Key: m.Key, Run: m.Run, To: m.To, File: &m.File, ReplyTo: m.ReplyTo, Written: m.Created}
		return []chat.Outgoing{file}
	}
	var late string
	waitsForReader := m.To == chat.Terminal || m.To == chat.Web
	if age := time.Since(m.Created); age >= lateAfter && !waitsForReader {
		late = fmt.Sprintf("\n\n(This comes %s late, as I could not deliver it sooner.)", roughly(age))
	}
	pieces := channel.Split(m.Text + late)
	if len(pieces) == 0 { // Markup with nothing in it is still somebody's answer.
		pieces = channel.Split(markup.Code(m.Text))
	}
	// What buttons ask about is shown whole, so that nobody approves what they have not seen.
	tooLong := len(pieces) > maxPieces && len(m.Buttons) == 0
	if tooLong {
		note := "(That is the beginning. All of it is in the file that follows.)" + late
		pieces = append(pieces[:leadingPieces], channel.Split(note)...)
	}
	for _, piece := range pieces {
		sends = append(sends, chat.Outgoing{Piece: piece})
	}
	if tooLong {
		sends = append(sends, chat.Outgoing{File: &chat.File{Name: wholeTextFile, Data: []byte(m.Text)}})
	}
	for i := range sends {
		sends[i].Key = fmt.Sprintf("%s-%d", m.Key, i)
		sends[i].Run, sends[i].To = m.Run, m.To
		sends[i].Written = m.Created
	}
	if len(sends) > 0 {
		sends[0].ReplyTo = m.ReplyTo
		sends[len(sends)-1].Buttons = m.Buttons
	}
	return sends
}

// roughly gives a duration in the largest unit of which it has at least two.
func roughly(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	case d >= 2*time.Hour:
		return fmt.Sprintf("%d hours", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%d minutes", d/time.Minute)
	}
	return fmt.Sprintf("%d seconds", d/time.Second)
}
