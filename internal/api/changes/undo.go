package changes

import (
	"errors"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/chat"
)

// The operations on the ledger. Each takes a run's id, and keeps the caller to the changes that they may see.
// For Undo and PreviewUndo, no id means the latest changes in the caller's chat.
var (
	Undo = api.Declare[undo.Target]("undo", api.Anyone, api.Writes, answeredByRun)
	// UndoOnPage is Undo with the answer in the page's chat.
	UndoOnPage  = api.Declare[undo.Target, api.ByID]("undo-on-page", api.PrivateOwner, api.Writes, nil)
	PreviewUndo = api.Declare[undo.Target]("preview-undo", api.Anyone, api.Reads, api.Said)
	ListChanges = api.Declare[api.ByID, undo.Listing]("list-changes", api.Anyone, api.Reads, nil)
)

func answeredByRun(_ api.Call, run api.ByID) api.Words { return api.Words{Run: run.ID} }

// AddUndo adds the operations on the ledger.
func AddUndo(s *api.Service, undoer *undo.Undoer) {
	api.Handle(s, Undo, func(c api.Call, r undo.Target) (api.ByID, error) {
		started, err := undoer.Start(c.Tx, c.Caller, r)
		return api.ByID{ID: started.ID}, err
	})
	api.Handle(s, UndoOnPage, func(c api.Call, r undo.Target) (api.ByID, error) {
		caller, err := access.Of(c.Config, c.Tx.Reader, chat.Web, chat.Web, false)
		if err != nil {
			return api.ByID{}, err
		}
		started, err := undoer.Start(c.Tx, caller, r)
		return api.ByID{ID: started.ID}, err
	})
	api.Handle(s, PreviewUndo, func(c api.Call, r undo.Target) (api.Message, error) {
		return api.Say(undoer.Preview(c.Tx.Reader, c.Caller, r))
	})
	api.Handle(s, ListChanges, func(c api.Call, r api.ByID) (undo.Listing, error) {
		return undoer.List(c.Tx.Reader, c.Caller, r.ID, true)
	})
	s.Undoer = undoer
	s.AddCommands(api.Command{Usage: "undo [ID]", Help: "Put back what a run changed", Op: Undo.Info, Parse: parseUndo})
	s.AddCommands(api.Command{Usage: "undoevent ID", Op: Undo.Info, Parse: parseUndo}) // Buttons in chats hold it.
}

func parseUndo(args string) (api.Request, error) {
	var target undo.Target
	dryRun := false
	for word := range strings.FieldsSeq(args) {
		switch {
		case strings.EqualFold(strings.TrimLeft(word, "-—"), "dry-run"): // Phones turn two hyphens into a dash.
			dryRun = true
		case target.ID != "" && strings.EqualFold(word, undo.Confirmation):
			target.All = true
		case target.ID == "":
			target.ID = word
		default:
			return api.Request{}, errors.New(`give at most one run's id, and "dry-run" to only see what would happen`)
		}
	}
	if dryRun {
		return PreviewUndo.With(target), nil
	}
	return Undo.With(target), nil
}
