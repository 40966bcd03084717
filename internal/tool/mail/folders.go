package mail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
)

// usualNames are what the special folders are called on servers that do not mark them. The first is for a new one.
var usualNames = map[imap.MailboxAttr][]string{
	imap.MailboxAttrSent:    {"Sent", "Sent Items", "Sent Messages", "Sent Mail"},
	imap.MailboxAttrDrafts:  {"Drafts", "Draft"},
	imap.MailboxAttrArchive: {"Archive", "Archives"},
	imap.MailboxAttrTrash:   {"Trash", "Deleted Items", "Deleted Messages"},
	imap.MailboxAttrJunk:    {"Junk", "Spam"},
}

// folders lists those that can hold mail.
func (s *session) folders() ([]*imap.ListData, error) {
	caps := s.Caps()
	all, err := s.List("", "*", &imap.ListOptions{
		ReturnSpecialUse: caps.Has(imap.CapSpecialUse) && caps.Has(imap.CapListExtended),
	}).Collect()
	if err != nil {
		return nil, fmt.Errorf("list the folders: %w", err)
	}
	return slices.DeleteFunc(all, func(f *imap.ListData) bool {
		return slices.Contains(f.Attrs, imap.MailboxAttrNoSelect) ||
			slices.Contains(f.Attrs, imap.MailboxAttrNonExistent)
	}), nil
}

// called finds a folder by its name in any letter case, also on servers that keep all below INBOX.
func called(folders []*imap.ListData, name string) string {
	var alike string
	for _, f := range folders {
		if f.Mailbox == name {
			return name
		}
		if strings.EqualFold(f.Mailbox, name) || strings.EqualFold(f.Mailbox, "INBOX"+string(f.Delim)+name) {
			alike = cmp.Or(alike, f.Mailbox)
		}
	}
	return alike
}

// usedAs finds the folder that the server marks for a use, or else one that has a usual name for it.
func usedAs(folders []*imap.ListData, use imap.MailboxAttr) (name string) {
	if i := slices.IndexFunc(folders, func(f *imap.ListData) bool { return slices.Contains(f.Attrs, use) }); i >= 0 {
		return folders[i].Mailbox
	}
	for _, usual := range usualNames[use] {
		name = cmp.Or(name, called(folders, usual))
	}
	return name
}

// specialFolder creates the folder if there is none.
func (s *session) specialFolder(use imap.MailboxAttr) (string, error) {
	folders, err := s.folders()
	if err != nil {
		return "", err
	}
	name := usedAs(folders, use)
	if use == imap.MailboxAttrArchive && s.Caps().Has("X-GM-EXT-1") { // Gmail archives by a move to All Mail.
		name = cmp.Or(usedAs(folders, imap.MailboxAttrAll), name)
	}
	if name != "" {
		return name, nil
	}
	name = usualNames[use][0]
	if s.Caps().Has(imap.CapNamespace) {
		if spaces, err := s.Namespace().Wait(); err == nil && len(spaces.Personal) > 0 {
			name = spaces.Personal[0].Prefix + name
		}
	}
	if err := s.Create(name, nil).Wait(); err != nil {
		return "", fmt.Errorf("there is no folder %s, and it cannot be created: %w", name, err)
	}
	_ = s.Subscribe(name).Wait() // It only makes some mail programs show the folder.
	return name, nil
}

// namedFolder finds a folder that exists. "Trash" and the like also stand for the folder with that use.
func (s *session) namedFolder(name string) (string, error) {
	folders, err := s.folders()
	if err != nil {
		return "", err
	}
	found := called(folders, name)
	for use, names := range usualNames {
		if slices.ContainsFunc(names, func(usual string) bool { return strings.EqualFold(usual, name) }) {
			found = cmp.Or(found, usedAs(folders, use))
		}
	}
	if found != "" {
		return found, nil
	}
	var names []string
	for _, f := range folders {
		names = append(names, f.Mailbox)
	}
	return "", fmt.Errorf("there is no folder %q; there are: %s", line(name, 60), strings.Join(names, ", "))
}

// examine opens a folder for reading, in place of the one that is open.
func (s *session) examine(folder string) error {
	opened, err := s.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return fmt.Errorf("open %s: %w", folder, err)
	}
	s.account, s.validity, s.messages = s.account.in(folder), opened.UIDValidity, opened.NumMessages
	return nil
}

// holds reports whether a folder has the message with a Message-ID. It leaves that folder open.
func (s *session) holds(folder, id string) (bool, error) {
	if err := s.examine(folder); err != nil {
		return false, err
	}
	uids, err := s.find(withMessageID(id))
	return len(uids) > 0, err
}

func withMessageID(id string) imap.SearchCriteria {
	return imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: id}}}
}

func (s *session) put(folder string, raw []byte, flags ...imap.Flag) error {
	command := s.Append(folder, int64(len(raw)), &imap.AppendOptions{Flags: flags})
	_, writeErr := command.Write(raw)
	closeErr := command.Close()
	if _, err := command.Wait(); cmp.Or(err, writeErr, closeErr) != nil {
		return fmt.Errorf("save in %s: %w", folder, cmp.Or(err, writeErr, closeErr))
	}
	return nil
}
