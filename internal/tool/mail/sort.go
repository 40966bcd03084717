package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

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
	op   imap.StoreFlagsOp
	flag imap.Flag
	done string
}{
	"read":   {imap.StoreFlagsAdd, imap.FlagSeen, "marked as read"},
	"unread": {imap.StoreFlagsDel, imap.FlagSeen, "marked as unread"},
	"flag":   {imap.StoreFlagsAdd, imap.FlagFlagged, "flagged"},
	"unflag": {imap.StoreFlagsDel, imap.FlagFlagged, "unflagged"},
}

func (c *Client) sortTool() agent.Tool {
	tool := agent.NewTool("mail_sort", "Mark, move or archive emails.", c.sort)
	tool.Traits = agent.TraitsFrom(func(args sortArgs) agent.Traits {
		ids, err := c.parseIDs(args.IDs)
		if err != nil { // The call will be refused.
			return agent.Traits{}
		}
		return agent.Traits{Outward: true, Destination: ids[0].account.destination()}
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
		if id.account != ids[0].account {
			return nil, errors.New("these ids are of several accounts; " +
				"make one call for each, by the id's first number")
		}
	}
	return ids, ids[0].account.mayWrite()
}

func (c *Client) sort(ctx context.Context, args sortArgs) (agent.Result, error) {
	action := strings.ToLower(args.Action)
	marking, marks := markings[action]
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
	var text string
	a := ids[0].account
	err = a.forChanges().visit(ctx, func(s *session) error {
		present, gone, err := s.present(ids)
		if err != nil {
			return err
		}
		done, uids := marking.done, imap.UIDSetNum(present...)
		if marks {
			err = s.flag(uids, marking.op, marking.flag)
		} else {
			done, err = s.moveTo(uids, args.Folder, a.folder())
		}
		text = fmt.Sprintf("%d %s.", len(present), done)
		if gone != nil {
			text += " No longer there: " + strings.Join(gone, ", ")
		}
		return err
	})
	if err != nil {
		return agent.Result{}, err
	}
	return agent.Text(text), nil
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

// moveTo moves to the archive if no folder is named, and says what it did.
func (s *session) moveTo(uids imap.UIDSet, name, from string) (done string, err error) {
	var folder string
	if name == "" {
		folder, err = s.specialFolder(imap.MailboxAttrArchive)
	} else {
		folder, err = s.namedFolder(name)
	}
	switch {
	case err != nil:
		return "", err
	case folder == from:
		return "in " + folder + " already", nil
	case s.Caps().Has(imap.CapMove):
		_, err = s.Move(uids, folder).Wait()
		return "moved to " + folder, err
	}
	// The library's own substitute for MOVE deletes even if the copy fails, and may expunge other messages.
	if _, err = s.Copy(uids, folder).Wait(); err == nil {
		err = s.flag(uids, imap.StoreFlagsAdd, imap.FlagDeleted)
	}
	if err != nil || !s.Caps().Has(imap.CapUIDPlus) {
		return "copied to " + folder + " and marked as deleted", err
	}
	return "moved to " + folder, s.UIDExpunge(uids).Close()
}
