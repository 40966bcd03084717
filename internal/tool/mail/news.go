package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/pkg/agent"
)

const (
	firstLookDays = 3
	maxListed     = 100
)

// A mark is how far one account has been listed.
type mark struct {
	Validity uint32   `json:"validity"`
	Listed   imap.UID `json:"listed"`
	// Mail up to Old was there at the first look, and counts only if it is unread and from Recent on.
	Old    imap.UID  `json:"old,omitempty"`
	Recent time.Time `json:"recent,omitzero"`
}

// Matching lists the mail that has arrived after a position and passes a filter, oldest first. It returns the position
// after it, which moves past the other mail too. From an empty position it lists recent unread mail.
// What does not fit is left for the next call.
//
// The listing is empty when nothing is new. An account that fails keeps its place; it is mentioned in
// the listing if there is one, and is otherwise the error. next is good to store in every case.
func (c *Client) Matching(ctx context.Context, position string, filter Filter) (listing, next string, err error) {
	listing, next, _, failures := c.since(ctx, position, filter)
	if listing == "" {
		return "", next, errors.Join(failures...)
	}
	return mention(listing, failures), next, nil
}

func (c *Client) listNew(ctx context.Context, cursor Cursor) (agent.Result, error) {
	position, err := cursor.Load(ctx)
	if err != nil {
		return agent.Result{}, fmt.Errorf("load the mail position: %w", err)
	}
	listing, next, more, failures := c.since(ctx, position, Filter{})
	if len(failures) == len(c.accounts) && failures != nil {
		return agent.Result{}, errors.Join(failures...)
	}
	text := mention(cmp.Or(listing, NoNews), failures)
	return agent.Result{Text: text, Partial: more || failures != nil, Effect: cursor.Effect(next)}, nil
}

func (c *Client) since(
	ctx context.Context, position string, filter Filter,
) (listing, next string, more bool, failures []error) {
	var stored map[string]mark
	if json.Unmarshal([]byte(position), &stored) != nil {
		stored = nil // A first look.
	}
	marks := map[string]mark{}
	moved := make([]mark, len(c.accounts))
	var partial atomic.Bool
	listing, failures = c.each(ctx, func(a account, s *session) (string, error) {
		text, m, err := s.news(stored[a.key()], filter, c.room())
		partial.CompareAndSwap(false, s.listedPart)
		if err == nil {
			moved[a.number-1] = m
		}
		return text, err
	})
	for i, a := range c.accounts {
		marks[a.key()] = cmp.Or(moved[i], stored[a.key()])
	}
	encoded, _ := json.Marshal(marks) // Numbers and a present-day time always encode.
	return listing, string(encoded), partial.Load(), failures
}

func (s *session) news(m mark, filter Filter, room int) (text string, next mark, err error) {
	if m.Validity != s.validity { // A first look, or the server has renumbered the folder.
		m = mark{Validity: s.validity, Recent: time.Now().UTC().AddDate(0, 0, -firstLookDays).Truncate(24 * time.Hour)}
		if m.Old, err = s.newest(); err != nil {
			return "", m, err
		}
	}
	uids, err := s.waiting(m)
	if err != nil {
		return "", m, err
	}
	end := slices.Max(append(uids, m.Listed, m.Old))
	if uids, err = s.passing(uids, filter); err != nil {
		return "", m, err
	}
	lines, err := s.summaries(uids[:min(len(uids), maxListed)])
	if err != nil {
		return "", m, err
	}
	for i, uid := range uids {
		if i == maxListed || i > 0 && len(text)+len(lines[uid]) > room {
			s.listedPart = true
			return text + fmt.Sprintf("[%d more are waiting; the next look lists them.]\n", len(uids)-i), m, nil
		}
		text, m.Listed = text+lines[uid], uid
	}
	return text, mark{Validity: m.Validity, Listed: end}, nil
}

func (s *session) newest() (imap.UID, error) {
	uids, err := s.find(imap.SearchCriteria{UID: []imap.UIDSet{{{Start: 0, Stop: 0}}}}) // UID *
	if len(uids) == 0 {
		return 0, err
	}
	return uids[len(uids)-1], err
}

// waiting is the mail that m has not listed yet.
func (s *session) waiting(m mark) (old []imap.UID, err error) {
	if m.Listed < m.Old {
		old, err = s.find(imap.SearchCriteria{
			UID:     []imap.UIDSet{{{Start: m.Listed + 1, Stop: m.Old}}},
			Since:   m.Recent,
			NotFlag: []imap.Flag{imap.FlagSeen},
		})
		if err != nil {
			return nil, err
		}
	}
	known := max(m.Listed, m.Old)
	arrived, err := s.find(imap.SearchCriteria{UID: []imap.UIDSet{{{Start: known + 1, Stop: 0}}}})
	// The range "n:*" holds the newest message even when that is below n.
	return append(old, slices.DeleteFunc(arrived, func(uid imap.UID) bool { return uid <= known })...), err
}

// NoNews is the result of a look that finds nothing since the last.
const NoNews = "No new mail.\n"
