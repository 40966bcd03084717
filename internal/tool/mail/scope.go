package mail

import (
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
)

// maxScopeBytes bounds each list of folders in a result.
const maxScopeBytes = 600

// A scope is where a search looks, and what it has found there.
type scope struct {
	folders, skipped []string
	// all is the folder that shows every message again, as Gmail's does, if it is among folders.
	all string
	// matched are the folders with matches, each with their number, and empty is the others.
	matched, empty []string
	// confined is true if the account may read no other folder.
	confined bool
}

func (a account) errConfined() error {
	return fmt.Errorf(`only the folder %s may be read, as the owner has set "folder"`, a.home())
}

// scope returns the folder of a name, or without one all but Trash and Junk, the inbox first.
func (s *session) scope(name string) (scope, error) {
	home := s.account.home()
	switch {
	case s.account.confined() && name != "" && !strings.EqualFold(name, home):
		return scope{}, s.account.errConfined()
	case s.account.confined():
		return scope{folders: []string{home}, confined: true}, nil
	case name != "":
		folder, err := s.namedFolder(name)
		return scope{folders: []string{folder}}, err
	}
	folders, err := s.folders()
	if err != nil {
		return scope{}, err
	}
	where := scope{folders: []string{home}, all: usedAs(folders, imap.MailboxAttrAll)}
	discarded := []string{usedAs(folders, imap.MailboxAttrTrash), usedAs(folders, imap.MailboxAttrJunk)}
	for _, f := range folders {
		switch {
		case strings.EqualFold(f.Mailbox, home):
		case slices.Contains(discarded, f.Mailbox):
			where.skipped = append(where.skipped, f.Mailbox)
		case where.all == "" || f.Mailbox == where.all:
			where.folders = append(where.folders, f.Mailbox)
		}
	}
	slices.Sort(where.folders[1:]) // An offset needs the same order each time.
	slices.Sort(where.skipped)
	return where, nil
}

func (s *scope) count(folder string, matches int) {
	switch {
	case matches == 0:
		s.empty = append(s.empty, folder)
	case folder == s.all:
		s.matched = append(s.matched, fmt.Sprintf("%s (%d, with those of all other folders)", folder, matches))
	default:
		s.matched = append(s.matched, fmt.Sprintf("%s (%d)", folder, matches))
	}
}

func (s *scope) String() string {
	searched := strings.Join(slices.Concat(s.matched, s.empty), ", ")
	text := "[Searched, but for attached documents: " + line(searched, maxScopeBytes) + "."
	if s.confined {
		text += ` Only this folder was searched, not the inbox or any other, as the owner has set "folder".`
	}
	if s.skipped != nil {
		text += " Not searched, unless named as folder: " + line(strings.Join(s.skipped, ", "), maxScopeBytes) + "."
	}
	return text + "]\n"
}
