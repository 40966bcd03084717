// Package changes holds the operations that show and undo what runs changed.
// A held change is answered like any other request.
package changes

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/undo"
)

// The operations on held changes.
var (
	ListHeld = api.Declare[api.None]("held-changes", api.PrivateOwner, api.Reads, heldInWords)
	ShowDiff = api.Declare[DiffRequest]("diff", api.PrivateOwner, api.Reads, diffInWords)
)

// DiffRequest names a page of a change's diff. Pages count from 1.
type DiffRequest struct {
	ID   string `json:"id"`
	Page uint16 `json:"page"`
}

var errBadPage = errors.New("use /changes ID PAGE, where pages count from 1")

// AddFiles adds the operations on held changes to instruction files.
func AddFiles(s *api.Service, g *guard.Guard) {
	api.Handle(s, ListHeld, func(c api.Call, _ api.None) ([]guard.Change, error) {
		return guard.HeldChanges(c.Tx.Reader)
	})
	api.Handle(s, ShowDiff, func(c api.Call, r DiffRequest) (guard.DiffPage, error) {
		if r.Page == 0 {
			return guard.DiffPage{}, errBadPage
		}
		if applied, err := appliedDiff(s.Undoer, c, r); err != nil || applied.Applied {
			return applied, err
		}
		return g.Diff(c.Tx.Reader, r.ID, int(r.Page))
	})
	s.AddCommands(
		api.Command{
			Usage: "changes [ID [PAGE]]", Help: "Show held changes to instruction files", Op: ListHeld.Info,
			Parse: func(args string) (api.Request, error) { return Show(api.Cut(args)) },
		},
	)
}

// appliedDiff returns a page of what a run has changed, or the zero value if the id names no such run.
func appliedDiff(undoer *undo.Undoer, c api.Call, r DiffRequest) (guard.DiffPage, error) {
	if undoer == nil {
		return guard.DiffPage{}, nil
	}
	list, err := undoer.List(c.Tx.Reader, c.Caller, r.ID, true)
	if err != nil || len(list.Changes) == 0 {
		return guard.DiffPage{}, err
	}
	text, end := list.Text(), int(r.Page)*guard.PageSize
	return guard.DiffPage{
		Change:  guard.Change{ID: r.ID, Summary: "What run " + r.ID + " changed"},
		Page:    int(r.Page),
		Diff:    clip.Head(text, end)[len(clip.Head(text, end-guard.PageSize)):],
		More:    len(text) > end,
		Applied: true,
	}, nil
}

// Show returns the request for a page of a change as a person typed them, or with no id, for the list.
func Show(id, page string) (api.Request, error) {
	if id == "" {
		return ListHeld.With(api.None{}), nil
	}
	number, err := strconv.ParseUint(cmp.Or(page, "1"), 10, 16)
	if err != nil {
		return api.Request{}, errBadPage
	}
	return ShowDiff.With(DiffRequest{id, uint16(number)}), nil
}

func heldInWords(_ api.Call, held []guard.Change) api.Words {
	if len(held) == 0 {
		return api.Words{Text: "No change is waiting."}
	}
	var text strings.Builder
	for _, change := range held {
		fmt.Fprintf(&text, "%s: %s\n", change.ID, change.Summary)
	}
	return api.Words{Text: text.String() + "Use /changes ID to read one, and /accept ID or /reject ID to answer."}
}

func diffInWords(_ api.Call, p guard.DiffPage) api.Words {
	footer := fmt.Sprintf("That is all. /accept %s or /reject %s", p.ID, p.ID)
	if p.More {
		footer = fmt.Sprintf("Read on with /changes %s %d", p.ID, p.Page+1)
	} else if p.Applied {
		footer = "That is all. /undo " + p.ID
	}
	return api.Words{Text: p.Summary + "\n\n" + strings.TrimSuffix(p.Diff, "\n") + "\n\n" + footer, Columns: true}
}
