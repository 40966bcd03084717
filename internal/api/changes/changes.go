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
)

// The operations. UndoReceipt takes a receipt's id, and checks that it is the caller's.
var (
	ListHeld    = api.Declare[api.None]("held-changes", api.PrivateOwner, api.Reads, heldInWords)
	ShowDiff    = api.Declare[DiffRequest]("diff", api.PrivateOwner, api.Reads, diffInWords)
	UndoReceipt = api.Declare[api.ByID]("undo-receipt", api.Anyone, api.Writes, api.Said)
)

// DiffRequest names a page of a change's diff. Pages count from 1.
type DiffRequest struct {
	ID   string `json:"id"`
	Page uint16 `json:"page"`
}

var errBadPage = errors.New("use /changes ID PAGE, where pages count from 1")

// AddFiles adds the operations on changes to instruction files and orders.
func AddFiles(s *api.Service, g *guard.Guard) {
	api.Handle(s, ListHeld, func(c api.Call, _ api.None) ([]guard.Change, error) {
		return guard.HeldChanges(c.Tx.Reader)
	})
	api.Handle(s, ShowDiff, func(c api.Call, r DiffRequest) (guard.DiffPage, error) {
		if r.Page == 0 {
			return guard.DiffPage{}, errBadPage
		}
		return g.Diff(c.Tx.Reader, c.Caller, r.ID, int(r.Page))
	})
	api.Handle(s, UndoReceipt, func(c api.Call, r api.ByID) (api.Message, error) {
		found, err := g.Undo(c.Tx, c.Caller, r.ID)
		if !found { // Not an error, so that its button is taken away.
			return api.Say("There is no such change: it has been undone already, or is too long ago.", err)
		}
		return api.Say("Undone.", err)
	})
	s.AddCommands(
		api.Command{
			Usage: "changes [ID [PAGE]]", Help: "Show held changes to instruction files", Op: ListHeld.Info,
			Parse: func(args string) (api.Request, error) { return Show(api.Cut(args)) },
		},
		UndoReceipt.Slash("undo ID", "", api.AnID),
	)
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
