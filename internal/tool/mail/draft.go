package mail

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
)

func (m *outgoing) saveDraft(ctx context.Context, ledger undo.Changes) (folder string, err error) {
	id := m.messageID(rand.Text())
	raw, err := m.encode(id, true)
	if err != nil {
		return "", err
	}
	err = m.account.forTransfer().visit(ctx, func(s *session) (err error) {
		if folder, err = s.specialFolder(imap.MailboxAttrDrafts); err != nil {
			return err
		}
		draft := placement{Account: m.account.key(), Folder: folder, identity: identity{MessageID: id}}
		changes := []store.Change{changeOf(nil, draft)}
		return m.account.record(ctx, ledger, changes, func() error {
			if err := s.put(folder, raw, imap.FlagDraft, imap.FlagSeen); err != nil {
				return err
			}
			// With the stored draft's digest, an undo can tell that the user has edited it.
			if stored, err := s.locate([]placement{draft}); err == nil && stored[0].uid != 0 {
				draft.identity = stored[0].identity
				changes[0] = changeOf(nil, draft)
			}
			return nil
		})
	})
	return folder, err
}

func (c *Client) draftTool(files attachable, ledger undo.Changes) agent.Tool {
	const description = "Save an email or a reply in Drafts, for the user to send."
	tool := agent.NewTool("mail_draft", description, func(ctx context.Context, args composeArgs) (agent.Result, error) {
		m, err := c.compose(ctx, args, files, account.mayWrite)
		if err != nil {
			return agent.Result{}, err
		}
		folder, err := m.saveDraft(ctx, ledger)
		if err != nil {
			return agent.Result{}, err
		}
		text := fmt.Sprintf("Saved %q in %s of %s. It has not been sent.", m.subject, folder, m.account.label())
		return agent.Text(text), nil
	})
	tool.Forms = draftForms
	tool.Traits = agent.TraitsFrom(func(args composeArgs) agent.Traits {
		var answers *messageID
		if id, err := c.parseID(args.InReplyTo); err == nil {
			answers = &id
		}
		a, err := c.author(args.Account, answers, account.mayWrite)
		if err != nil { // The call will be refused.
			return agent.Traits{}
		}
		return agent.Traits{Outward: true, Undoable: true, Destination: a.destination(), Outside: answers != nil}
	})
	return tool
}
