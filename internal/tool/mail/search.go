package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxQueryBytes   = 500
	maxSummaryBytes = 600
	// listedBytes is how much of a message is fetched for its line in a list.
	listedBytes = 64 << 10
	maxMatches  = 2_000_000
	timeLayout  = "Mon 2006-01-02 15:04 -0700"
)

func (c *Client) search(ctx context.Context, args arguments) (agent.Result, error) {
	criteria, err := criteriaOf(args)
	if err != nil {
		return agent.Result{}, err
	}
	// The same for every account, so that one offset serves all.
	size := min(max((c.room()-2*maxScopeBytes)/maxSummaryBytes, 1), 20)
	var partial atomic.Bool
	text, failures := c.each(ctx, func(_ account, s *session) (string, error) {
		text, err := s.search(criteria, args, size)
		partial.CompareAndSwap(false, s.listedPart)
		return text, err
	})
	if len(failures) == len(c.accounts) && failures != nil {
		return agent.Result{}, errors.Join(failures...)
	}
	return agent.Result{Text: mention(text, failures), Partial: partial.Load() || failures != nil}, nil
}

// search lists a page of the matches, folder by folder and in each the newest first, and says where it has looked.
func (s *session) search(criteria imap.SearchCriteria, args arguments, size int) (string, error) {
	where, err := s.scope(args.Folder)
	if err != nil {
		return "", err
	}
	var text string
	var total int
	listed := map[string]bool{}
	for _, folder := range where.folders {
		var uids []imap.UID
		err := s.examine(folder)
		if err == nil {
			uids, err = s.find(criteria)
		}
		if refusal, ok := errors.AsType[*imap.Error](err); ok && len(where.folders) > 1 {
			where.skipped = append(where.skipped, folder+" ("+line(refusal.Text, 60)+")")
			s.listedPart = true
			continue
		} else if err != nil {
			return "", err
		}
		where.count(folder, len(uids))
		slices.Reverse(uids)
		from, to := args.Offset-total, args.Offset-total+size
		page := uids[min(max(from, 0), len(uids)):min(max(to, 0), len(uids))]
		total += len(uids)
		lines, err := s.summaries(page)
		if err != nil {
			return "", err
		}
		for _, uid := range page {
			_, about, _ := strings.Cut(lines[uid], " | ")
			if folder != where.all || !listed[about] {
				text += lines[uid]
			}
			listed[about] = listed[about] || folder != where.all
		}
	}
	if total == 0 {
		text = "No mail matches.\n"
	} else if more := total - size - args.Offset; more > 0 {
		text += fmt.Sprintf("[%d more matches; repeat with offset %d.]\n", more, args.Offset+size)
		s.listedPart = true
	}
	return text + where.String(), nil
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
	start := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: listedBytes}}
	found, err := s.fetch(uids, start)
	lines := map[imap.UID]string{}
	for uid, m := range found {
		about := "the server cannot hand this message over; open it in a mail program"
		if m.refusal == nil {
			about = strings.Join([]string{
				formatTime(s.account.zone, m.arrived, m.sent()),
				cmp.Or(m.state, "read or not"),
				m.people("From", 110),
				line(cmp.Or(m.subject(), "(no subject)"), 200),
				cmp.Or(m.snippet(), "(no preview)"),
			}, " | ")
		}
		lines[uid] = fmt.Sprintf("id %s | %s\n", messageID{account: s.account, validity: s.validity, uid: uid}, about)
	}
	return lines, err
}

// line keeps a sender's text on one line, so that it cannot pass for another entry.
func line(text string, limit int) string {
	return clip.Line(strings.ToValidUTF8(text, "\uFFFD"), limit)
}
