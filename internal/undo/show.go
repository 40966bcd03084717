package undo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/diff"
)

const (
	maxListed      = 200
	maxDescription = 200
	// maxCompared bounds the memory of one comparison, and maxDiffs the size of a listing's diffs together.
	maxCompared = 1 << 20
	maxDiffs    = 256 << 10
)

// Listing is what a run and its descendants have changed, oldest first.
type Listing struct {
	Changes []Entry `json:"changes,omitempty"`
	// More counts the changes that are not listed.
	More int `json:"more_changes,omitempty"`
	// Undoable is set if any change is in force that could be put back.
	Undoable bool `json:"undoable,omitempty"`
}

// Entry is a change as a person is shown it, with secrets masked.
type Entry struct {
	Run    string `json:"run"`
	Kind   string `json:"kind"`
	What   string `json:"what"`
	Undone bool   `json:"undone,omitempty"`
	// Final is set if it cannot be put back.
	Final bool   `json:"final,omitempty"`
	Diff  string `json:"diff,omitempty"`
}

// List returns the changes under a run that the caller may see, and if asked, their diffs.
func (u *Undoer) List(db *store.Reader, caller access.Identity, id string, diffs bool) (list Listing, err error) {
	changes, err := asker{Identity: caller}.changesUnder(db, tidyID(id))
	room := maxDiffs
	for _, c := range slices.Backward(changes) {
		kind := u.Ledger.kindOf(c)
		entry := Entry{Run: c.Run, Kind: c.Kind, Undone: c.State == store.ChangeUndone, Final: kind.Restore == nil}
		list.Undoable = list.Undoable || !entry.Undone && !entry.Final
		if len(list.Changes) == maxListed {
			list.More++
			continue
		}
		entry.What = u.describe(c)
		if diffs && kind.Texts != nil {
			entry.Diff = u.diff(c, room)
			room -= len(entry.Diff)
		}
		list.Changes = append(list.Changes, entry)
	}
	return list, err
}

// Text puts a Listing in words, with the diffs that it has.
func (l Listing) Text() string {
	var text strings.Builder
	for _, entry := range l.Changes {
		text.WriteString("• " + entry.What)
		if entry.Undone {
			text.WriteString(" (undone)")
		} else if entry.Final {
			text.WriteString(" (cannot be put back)")
		}
		text.WriteString("\n" + entry.Diff)
	}
	if l.More > 0 {
		fmt.Fprintf(&text, "• and %d more\n", l.More)
	}
	return text.String()
}

func (u *Undoer) describe(c store.Change) string { return u.line(u.Ledger.kindOf(c).Describe(c)) }

func (u *Undoer) line(text string) string {
	return markup.Visible(clip.Line(u.Secrets.Mask(text), maxDescription))
}

// diff returns whole lines, of about room bytes at most.
func (u *Undoer) diff(c store.Change, room int) string {
	if room <= 0 {
		return "There is no room to show this one.\n"
	}
	before, after, err := u.Ledger.kindOf(c).Texts(c)
	switch {
	case err != nil:
		return u.Secrets.Mask("It cannot be shown: "+err.Error()) + "\n"
	case len(before)+len(after) > maxCompared:
		return "Too large to compare.\n"
	}
	// Masked before they are compared, since the diff could split a secret of several lines.
	lines := diff.Hunks(u.maskedLines(before), u.maskedLines(after))
	var out strings.Builder
	for line := range strings.Lines(lines) {
		if out.Len()+len(line) > room {
			return out.String() + "There is no room to show the rest.\n"
		}
		out.WriteString(markup.Visible(strings.TrimRight(line, "\r\n")) + "\n")
	}
	return out.String()
}

func (u *Undoer) maskedLines(text string) []byte {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return []byte(u.Secrets.Mask(text))
}
