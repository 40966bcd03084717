package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxQueryBytes   = 500
	maxSummaryBytes = 400
	maxMatches      = 2_000_000
	timeLayout      = "Mon 2006-01-02 15:04 -0700"
)

func (c *Client) search(ctx context.Context, args arguments) (agent.Result, error) {
	criteria, err := criteriaOf(args)
	if err != nil {
		return agent.Result{}, err
	}
	size := min(max(c.room()/maxSummaryBytes, 1), 20) // The same for every account, so that one offset serves all.
	text, failures := c.each(ctx, func(_ account, s *session) (text string, err error) {
		uids, err := s.find(criteria)
		if err != nil {
			return "", err
		}
		slices.Reverse(uids)
		uids = uids[min(args.Offset, len(uids)):]
		page := uids[:min(size, len(uids))]
		lines, err := s.summaries(page)
		for _, uid := range page {
			text += lines[uid]
		}
		if len(uids) > size {
			text += fmt.Sprintf("[%d older matches; repeat with offset %d.]\n", len(uids)-size, args.Offset+size)
		}
		return text, err
	})
	if len(failures) == len(c.accounts) && failures != nil {
		return agent.Result{}, errors.Join(failures...)
	}
	return agent.Text(mention(cmp.Or(text, "No mail matches.\n"), failures)), nil
}

func criteriaOf(args arguments) (criteria imap.SearchCriteria, err error) {
	if len(args.Query)+len(args.From) > maxQueryBytes {
		return criteria, fmt.Errorf("the search is longer than %d bytes; use a few words", maxQueryBytes)
	}
	for i, part := range strings.Split(args.Query, `"`) {
		if i%2 == 0 {
			criteria.Text = append(criteria.Text, strings.Fields(part)...)
		} else if part != "" {
			criteria.Text = append(criteria.Text, part)
		}
	}
	if args.From != "" {
		criteria.Header = []imap.SearchCriteriaHeaderField{{Key: "From", Value: args.From}}
	}
	if args.Unread {
		criteria.NotFlag = []imap.Flag{imap.FlagSeen}
	}
	if args.Since != "" {
		if criteria.Since, err = time.Parse(time.DateOnly, clip.Head(args.Since, len(time.DateOnly))); err != nil {
			return criteria, fmt.Errorf("since %q is not a date like 2026-03-31", clip.Line(args.Since, 40))
		}
	}
	return criteria, nil
}

// find returns the matching messages, oldest first.
func (s *session) find(criteria imap.SearchCriteria) ([]imap.UID, error) {
	if s.messages == 0 { // Some servers refuse "*" in an empty folder.
		return nil, nil
	}
	found, err := s.UIDSearch(&criteria, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	ranges, _ := found.All.(imap.UIDSet)
	var uids []imap.UID
	for _, r := range ranges {
		if uint64(len(uids))+uint64(r.Stop-r.Start) > maxMatches {
			return nil, fmt.Errorf("more than %d messages match; narrow the search", maxMatches)
		}
		for n := range r.Stop - r.Start + 1 {
			uids = append(uids, r.Start+n)
		}
	}
	slices.Sort(uids)
	return uids, nil
}

// summaries is one line for each message that still exists, of at most maxSummaryBytes.
func (s *session) summaries(uids []imap.UID) (map[imap.UID]string, error) {
	found, err := s.fetch(uids, &imap.FetchItemBodySection{
		Peek: true, Specifier: imap.PartSpecifierHeader, HeaderFields: []string{"From", "Subject", "Date"},
		Partial: &imap.SectionPartial{Size: maxFieldBytes},
	})
	lines := map[imap.UID]string{}
	for uid, m := range found {
		about := "the server cannot hand this message over; open it in a mail program"
		if m.refusal == nil {
			about = strings.Join([]string{
				formatTime(m.arrived, m.sent()),
				cmp.Or(m.state, "read or not"),
				m.people("From", 110),
				line(cmp.Or(m.subject(), "(no subject)"), 200),
			}, " | ")
		}
		lines[uid] = fmt.Sprintf("id %d.%d.%d | %s\n", s.number, s.validity, uid, about)
	}
	return lines, err
}

// line keeps a sender's text on one line, so that it cannot pass for another entry.
func line(text string, limit int) string {
	return clip.Line(strings.ToValidUTF8(text, "\uFFFD"), limit)
}
