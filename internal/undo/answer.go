package undo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
)

const (
	maxNamed  = 10
	notUndone = "Not undone"
	noSuchRun = "There is nothing to undo under that id"
)

// FellShort reports whether the answer of an undo says that something which was asked for is not done.
func FellShort(answer string) bool {
	return strings.Contains("\n"+answer, "\n"+notUndone) || strings.Contains("\n"+answer, "\n"+noSuchRun)
}

// words says what an undo has put back and what it has left, as plain text.
func (u *Undoer) words(o outcome) string {
	if o.refusal != nil {
		return markup.Visible(u.Secrets.Mask(o.refusal.Error()))
	}
	if o.unrestricted {
		return u.list(o) + "\nWhat commands changed outside the workspace and allow_write_paths is not covered."
	}
	return u.list(o)
}

func (u *Undoer) list(o outcome) string {
	if len(o.changes) == 0 && o.asked == "" {
		return "There is nothing to undo in this chat."
	}
	if len(o.changes) == 0 {
		return noSuchRun + ": it changed nothing, has been undone already, " +
			"or is too long ago. /trace lists the latest runs."
	}
	var restored, left, unsure []store.Change
	for _, c := range slices.Backward(o.changes) {
		switch why := o.left[c.Seq]; {
		case why == nil:
			restored = append(restored, c)
		case errors.Is(why, errUnsure):
			unsure = append(unsure, c)
		default:
			left = append(left, c)
		}
	}
	id := cmp.Or(o.asked, o.changes[0].Root)
	done, notDone := "Undone", notUndone
	if o.undo == "" {
		done, notDone = "Would be undone", "Would be left"
	}
	restored, unsure = u.brief(restored), u.brief(unsure)
	lines := slices.Concat(
		section(done+", from run "+id+":", restored, u.describeUndo),
		section(notDone+", from run "+id+":", left, func(c store.Change) string {
			return u.describe(c) + ": " + u.Secrets.Mask(o.left[c.Seq].Error())
		}),
		section(notDone+", since you or another program may have done this while run "+id+" was at work:",
			unsure, u.describe),
	)
	if max(len(restored), len(left), len(unsure)) > maxNamed {
		lines = append(lines, "/trace "+id+" lists more.")
	}
	if len(unsure) > 0 {
		lines = append(lines, "To undo that all the same: /undo "+Target{ID: id, All: true}.String())
	}
	if o.undo != "" && len(restored) > 0 {
		lines = append(lines, "To take this back: /undo "+o.undo)
	}
	return strings.Join(lines, "\n")
}

func (u *Undoer) describeUndo(c store.Change) string {
	if describe := u.Ledger.kindOf(c).DescribeUndo; describe != nil {
		return u.line(describe(c))
	}
	return u.describe(c)
}

// brief groups changes by their kind, and lets each kind choose the ones to name.
func (u *Undoer) brief(changes []store.Change) (chosen []store.Change) {
	for len(changes) > 0 {
		kind := u.Ledger.kindOf(changes[0])
		var own, others []store.Change
		for _, c := range changes {
			if c.Kind == kind.Name {
				own = append(own, c)
			} else {
				others = append(others, c)
			}
		}
		if kind.Brief != nil {
			own = kind.Brief(own)
		}
		chosen, changes = append(chosen, own...), others
	}
	return chosen
}

// section lists the first few changes under a title, or nothing if there are none.
func section(title string, changes []store.Change, line func(store.Change) string) []string {
	if len(changes) == 0 {
		return nil
	}
	lines := []string{title}
	for _, c := range changes[:min(len(changes), maxNamed)] {
		lines = append(lines, "• "+line(c))
	}
	if len(changes) > maxNamed {
		lines = append(lines, fmt.Sprintf("• and %d more", len(changes)-maxNamed))
	}
	return lines
}
