package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
)

const maxSorted = 200

type sortArgs struct {
	Action string   `json:"action" jsonschema:"read, unread, flag, unflag, archive or move"`
	IDs    []string `json:"ids" jsonschema:"of one account"`
	Folder string   `json:"folder,omitempty" jsonschema:"for move; Trash to delete"`
}

// markings are the actions that change a flag.
var markings = map[string]struct {
	flag imap.Flag
	set  bool
	// done is for the model, and described for the ledger.
	done, described string
}{
	"read":   {imap.FlagSeen, true, "marked as read", "marked a mail as read"},
	"unread": {imap.FlagSeen, false, "marked as unread", "marked a mail as unread"},
	"flag":   {imap.FlagFlagged, true, "flagged", "flagged a mail"},
	"unflag": {imap.FlagFlagged, false, "unflagged", "unflagged a mail"},
}

func (c *Client) sortTool(ledger undo.Changes) agent.Tool {
	sort := func(ctx context.Context, args sortArgs) (agent.Result, error) { return c.sort(ctx, ledger, args) }
	tool := agent.NewTool("mail_sort", "Mark, move or archive emails.", sort)
	tool.Traits = agent.TraitsFrom(func(args sortArgs) agent.Traits {
		ids, err := c.parseIDs(args.IDs)
		if err != nil { // The call will be refused.
			return agent.Traits{}
		}
		return agent.Traits{Outward: true, Undoable: true, Destination: ids[0].account.destination()}
	})
	return tool
}

func (c *Client) parseIDs(texts []string) (ids []messageID, err error) {
	if len(texts) == 0 || len(texts) > maxSorted {
		return nil, fmt.Errorf("give from 1 to %d ids", maxSorted)
	}
	for _, text := range texts {
		id, err := c.parseID(text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
		if id.account.number != ids[0].account.number {
			return nil, errors.New("these ids are of several accounts; " +
				"make one call for each, by the id's first number")
		}
	}
	return ids, ids[0].account.mayWrite()
}

func (c *Client) sort(ctx context.Context, ledger undo.Changes, args sortArgs) (agent.Result, error) {
	action := strings.ToLower(args.Action)
	_, marks := markings[action]
	switch {
	case !marks && action != "archive" && action != "move":
		return agent.Result{}, fmt.Errorf("there is no action %q; use read, unread, flag, unflag, archive or move",
			line(args.Action, 40))
	case (action == "move") != (args.Folder != ""):
		return agent.Result{}, errors.New("move needs a folder, and no other action takes one")
	}
	ids, err := c.parseIDs(args.IDs)
	if err != nil {
		return agent.Result{}, err
	}
	byFolder := map[string][]messageID{}
	for _, id := range ids {
		byFolder[id.account.folder()] = append(byFolder[id.account.folder()], id)
	}
	var done []string
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		text, err := sortFolder(ctx, ledger, byFolder[folder], args)
		if len(byFolder) > 1 {
			text = "From " + folder + ": " + text
		}
		if err != nil && done != nil {
			return agent.Result{}, fmt.Errorf("%s Then, at %s: %w", strings.Join(done, " "), folder, err)
		} else if err != nil {
			return agent.Result{}, err
		}
		done = append(done, text)
	}
	return agent.Text(strings.Join(done, "\n")), nil
}

// sortFolder carries out a checked call for the messages of one folder.
func sortFolder(ctx context.Context, ledger undo.Changes, ids []messageID, args sortArgs) (text string, err error) {
	marking, marks := markings[strings.ToLower(args.Action)]
	a := ids[0].account
	err = a.forChanges().visit(ctx, func(s *session) error {
		present, gone, err := s.present(ids)
		if err != nil {
			return err
		}
		done := marking.done
		to := placement{Account: a.key(), Folder: a.folder(), Flag: marking.flag, Set: marking.set}
		var discards bool
		if !marks {
			if to.Folder, discards, err = s.target(args.Folder); err != nil {
				return err
			}
			done = s.moveInWords(a.folder(), to.Folder)
		}
		if marks || to.Folder != a.folder() {
			changes, err := s.changesTo(present, a.folder(), to, discards)
			if err != nil {
				return err
			}
			err = a.record(ctx, ledger, changes, func() error { return s.place(imap.UIDSetNum(present...), to) })
			if err != nil {
				return err
			}
		}
		text = fmt.Sprintf("%d %s.", len(present), done)
		if gone != nil {
			text += " No longer there: " + strings.Join(gone, ", ")
		}
		return nil
	})
	return text, err
}

// present separates the messages that exist from those that are gone, which a server would skip without an error.
func (s *session) present(ids []messageID) (present []imap.UID, gone []string, err error) {
	var asked imap.UIDSet
	for _, id := range ids {
		if id.validity == s.validity {
			asked.AddNum(id.uid)
		}
	}
	if len(asked) > 0 {
		present, err = s.find(imap.SearchCriteria{UID: []imap.UIDSet{asked}})
	}
	if len(present) == 0 {
		return nil, nil, cmp.Or(err, errGone)
	}
	for _, id := range ids {
		if id.validity != s.validity || !slices.Contains(present, id.uid) {
			gone = append(gone, id.String())
		}
	}
	return present, gone, nil
}

func (s *session) flag(uids imap.UIDSet, op imap.StoreFlagsOp, flag imap.Flag) error {
	return s.Store(uids, &imap.StoreFlags{Op: op, Silent: true, Flags: []imap.Flag{flag}}, nil).Close()
}

// target returns the folder of a name, or without one the archive. discards is set if servers empty it by themselves.
func (s *session) target(name string) (folder string, discards bool, err error) {
	if name == "" {
		folder, err = s.specialFolder(imap.MailboxAttrArchive)
		return folder, false, err
	}
	if folder, err = s.namedFolder(name); err != nil {
		return "", false, err
	}
	folders, err := s.folders()
	discards = folder == usedAs(folders, imap.MailboxAttrTrash) || folder == usedAs(folders, imap.MailboxAttrJunk)
	return folder, discards, err
}

func (s *session) moveInWords(from, to string) string {
	switch {
	case from == to:
		return "in " + to + " already"
	case s.Caps().Has(imap.CapMove) || s.Caps().Has(imap.CapUIDPlus):
		return "moved to " + to
	}
	return "copied to " + to + " and marked as deleted"
}

// changesTo returns what placing messages of the open folder would change. One that is there already is left out,
// so that an undo does not mark as unread what had been read before.
func (s *session) changesTo(uids []imap.UID, from string, to placement, discards bool) ([]store.Change, error) {
	messages, err := s.identify(uids)
	var changes []store.Change
	for _, m := range messages {
		to.identity = m.identity
		before := to
		before.Folder, before.Set = from, m.has(to.Flag)
		if before != to {
			change := changeOf(&before, to)
			change.Destroys = discards
			changes = append(changes, change)
		}
	}
	return changes, err
}

// place gives messages of the open folder the flag of a placement, or if it has none, moves them to its folder.
func (s *session) place(uids imap.UIDSet, to placement) (err error) {
	switch {
	case to.Flag != "" && to.Set:
		return s.flag(uids, imap.StoreFlagsAdd, to.Flag)
	case to.Flag != "":
		return s.flag(uids, imap.StoreFlagsDel, to.Flag)
	case s.Caps().Has(imap.CapMove):
		_, err = s.Move(uids, to.Folder).Wait()
		return err
	}
	// The library's own substitute for MOVE deletes even if the copy fails, and may expunge other messages.
	if _, err = s.Copy(uids, to.Folder).Wait(); err == nil {
		err = s.flag(uids, imap.StoreFlagsAdd, imap.FlagDeleted)
	}
	if err != nil || !s.Caps().Has(imap.CapUIDPlus) {
		return err
	}
	return s.UIDExpunge(uids).Close()
}
