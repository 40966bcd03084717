// This file enters sorted mail and drafts in the ledger, and puts them back.
//
// A message is known by its content and not by its UID, which changes with every move. A server need not tell the new
// one, and after a crash nobody has heard it.

package mail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/undo"
)

const kindName = "mail"

// placement is a message's state in the ledger. It holds nothing that a person or a model is shown but the folder.
type placement struct {
	// Account is the account's key.
	Account string `json:"account"`
	identity
	Folder string `json:"folder"`
	// Flag is the one that a change sets or clears, and Set says whether the message has it.
	Flag imap.Flag `json:"flag,omitempty"`
	Set  bool      `json:"set,omitempty"`
}

// identity is the same for a message in whichever folder it lies.
type identity struct {
	MessageID string `json:"message_id,omitempty"`
	Size      int64  `json:"size,omitempty"`
	// Digest is that of its header. It is empty for a draft that the server, which may rewrite it, has yet to store.
	Digest string `json:"digest,omitempty"`
}

// A copyOf is a message in the open folder.
type copyOf struct {
	identity
	uid   imap.UID
	flags []imap.Flag
}

func (m copyOf) has(flag imap.Flag) bool {
	return slices.ContainsFunc(m.flags, func(f imap.Flag) bool { return strings.EqualFold(string(f), string(flag)) })
}

func (m copyOf) isAt(p placement) bool {
	same := m.identity == p.identity || p.Digest == "" && m.MessageID == p.MessageID
	return same && !m.has(imap.FlagDeleted) && (p.Flag == "" || m.has(p.Flag) == p.Set)
}

// identify returns those of some messages that still exist.
func (s *session) identify(uids []imap.UID) (copies []copyOf, err error) {
	if len(uids) == 0 {
		return nil, nil
	}
	header := &imap.FetchItemBodySection{
		Specifier: imap.PartSpecifierHeader, Peek: true, Partial: &imap.SectionPartial{Size: 32 << 10},
	}
	messages, err := s.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{
		UID: true, Flags: true, RFC822Size: true, BodySection: []*imap.FetchItemBodySection{header},
	}).Collect()
	for _, m := range messages {
		if len(m.BodySection) == 0 { // This response only reports a changed flag.
			continue
		}
		raw := m.BodySection[0].Bytes
		id := identity{Size: m.RFC822Size, Digest: fmt.Sprintf("%x", sha256.Sum256(raw))}
		// A server could not be asked for an odd Message-ID.
		if given := parsePart(raw).field("Message-ID"); searchableID().MatchString(given) {
			id.MessageID = given
		}
		copies = append(copies, copyOf{id, m.UID, m.Flags})
	}
	return copies, err
}

var searchableID = lazy.Regexp(`^<[!-~]{1,250}>$`)

// locate opens the folder that some placements share, and returns the message at each. Its uid is 0 if there is none.
// Of identical messages it takes the latest to arrive, and each only once.
func (s *session) locate(wanted []placement) ([]copyOf, error) {
	opened, err := s.Select(wanted[0].Folder, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", wanted[0].Folder, err)
	}
	s.validity, s.messages = opened.UIDValidity, opened.NumMessages
	var uids []imap.UID
	for _, p := range wanted {
		alike := imap.SearchCriteria{Larger: p.Size - 1, Smaller: p.Size + 1}
		if p.MessageID != "" {
			alike = withMessageID(p.MessageID)
		}
		found, err := s.find(alike)
		if err != nil {
			return nil, err
		}
		uids = append(uids, found...)
	}
	candidates, err := s.identify(uids)
	slices.SortFunc(candidates, func(a, b copyOf) int { return cmp.Compare(b.uid, a.uid) })
	located := make([]copyOf, len(wanted))
	for i, p := range wanted {
		if j := slices.IndexFunc(candidates, func(m copyOf) bool { return m.isAt(p) }); j >= 0 {
			located[i] = candidates[j]
			candidates = slices.Delete(candidates, j, j+1)
		}
	}
	return located, err
}

// changeOf returns the change between two placements of a message. Without before, it is a new message.
func changeOf(before *placement, after placement) store.Change {
	c := store.Change{Kind: kindName, After: undo.Encode(after)}
	c.Subject = after.Account + "/" + cmp.Or(after.MessageID, after.Digest)
	if before != nil {
		c.Before = undo.Encode(before)
	}
	return c
}

// A step is a change with its states decoded.
type step struct {
	store.Change
	from, to placement
}

// batches splits changes into runs that one command can make, and keeps their order.
func batches(changes []store.Change) (all [][]step, err error) {
	route := func(s step) [2]placement {
		s.from.identity, s.to.identity = identity{}, identity{}
		return [2]placement{s.from, s.to}
	}
	for _, c := range changes {
		s := step{Change: c}
		if s.from, s.to, err = undo.Decode[placement](c); err != nil {
			return nil, err
		}
		if last := len(all) - 1; last >= 0 && len(all[last]) < maxSorted && route(all[last][0]) == route(s) {
			all[last] = append(all[last], s)
		} else {
			all = append(all, []step{s})
		}
	}
	return all, nil
}

func destinations(batch []step) (placements []placement) {
	for _, s := range batch {
		placements = append(placements, s.to)
	}
	return placements
}

// record enters changes, and then has act make them, which may also fill them in. If act fails, some may have been
// made all the same, so it asks the server which.
func (a account) record(ctx context.Context, ledger undo.Changes, changes []store.Change, act func() error) error {
	begun, err := ledger.Begin(ctx, changes...)
	if err != nil {
		return fmt.Errorf("nothing was changed, as it could not be recorded for undo: %w", err)
	}
	if err = act(); err != nil {
		if made, unknown := a.made(ctx, changes); unknown == nil {
			changes = made
		}
	}
	return errors.Join(err, ledger.Settle(begun, changes...))
}

// made returns those of some changes whose message is where they would have put it.
func (a account) made(ctx context.Context, changes []store.Change) (made []store.Change, err error) {
	all, err := batches(changes)
	if err != nil {
		return nil, err
	}
	err = a.forTransfer().visit(ctx, func(s *session) error {
		for _, batch := range all {
			located, err := s.locate(destinations(batch))
			if err != nil {
				return err
			}
			for i, m := range located {
				if m.uid != 0 {
					made = append(made, batch[i].Change)
				}
			}
		}
		return nil
	})
	return made, err
}

// Kind is the kind of change that mail_sort and mail_draft make. client returns that of the config in force.
func Kind(client func() *Client) undo.Kind {
	return undo.Kind{
		Name:     kindName,
		Describe: describeChange,
		Settle: func(ctx context.Context, begun store.Change) ([]store.Change, error) {
			_, after, err := undo.Decode[placement](begun)
			a, unknown := client().writable(after.Account)
			if err := cmp.Or(err, unknown); err != nil {
				return nil, err
			}
			return a.made(ctx, []store.Change{begun})
		},
		Restore: func(ctx context.Context, u *undo.Undoing, changes []store.Change) error {
			all, err := batches(changes)
			for _, batch := range all {
				if err := client().restore(ctx, u, batch); err != nil {
					return err
				}
			}
			return err
		},
	}
}

func describeChange(c store.Change) string {
	before, after, _ := undo.Decode[placement](c)
	if before.Folder == "" {
		return "saved a draft in " + after.Folder
	}
	for _, m := range markings {
		if m.flag == after.Flag && m.set == after.Set {
			return m.described + " in " + after.Folder
		}
	}
	return fmt.Sprintf("moved a mail from %s to %s", before.Folder, after.Folder)
}

func (c *Client) writable(key string) (account, error) {
	i := slices.IndexFunc(c.accounts, func(a account) bool { return a.Write && a.key() == key })
	if i < 0 {
		return account{}, errors.New("the config no longer allows changes to that mail account")
	}
	return c.accounts[i], nil
}

// restore puts one batch back. A draft goes to the trash, since the ledger has no copy of it.
func (c *Client) restore(ctx context.Context, u *undo.Undoing, batch []step) error {
	now, back := batch[0].to, batch[0].from
	a, err := c.writable(now.Account)
	tools := u.As.Grant.Tools
	mayChange := tools.Has("mail") && (tools.Has("mail_sort") || back.Folder == "" && tools.Has("mail_draft"))
	if !u.As.Owner && (u.As.Visitor() || !mayChange) {
		err = undo.ErrNotAllowed
	}
	if err != nil {
		for _, s := range batch {
			u.Leave(s.Change, err)
		}
		return nil
	}
	if u.DryRun {
		return nil
	}
	return a.forTransfer().visit(ctx, func(s *session) (err error) {
		if back.Folder == "" {
			back.Account = now.Account
			if back.Folder, err = s.specialFolder(imap.MailboxAttrTrash); err != nil {
				return err
			}
		}
		located, err := s.locate(destinations(batch))
		if err != nil {
			return err
		}
		var uids imap.UIDSet
		var opposites []store.Change
		for i, m := range located {
			if m.uid == 0 {
				u.Leave(batch[i].Change, undo.ErrChangedSince)
				continue
			}
			back.identity = m.identity
			opposite := batch[i].Opposite()
			opposite.After = undo.Encode(back)
			opposites = append(opposites, opposite)
			uids.AddNum(m.uid)
		}
		if opposites == nil {
			return nil
		}
		return a.record(ctx, u, opposites, func() error { return s.place(uids, back) })
	})
}
