package mail

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
)

// A fetched message is as its sender wrote it. ENVELOPE and BODYSTRUCTURE are never asked for,
// because servers pass a sender's faults on in them, and the client then drops the connection.
type fetched struct {
	part
	size int
	// state is "read" or "unread", or empty if the server's flags could not be read.
	state   string
	arrived time.Time
	// refusal says why the server did not hand the message over.
	refusal error
}

// fetch returns a section of each message that still exists. If one message cannot be fetched, the others are still
// returned.
func (s *session) fetch(uids []imap.UID, section *imap.FetchItemBodySection) (map[imap.UID]fetched, error) {
	found := map[imap.UID]fetched{}
	if len(uids) == 0 {
		return found, nil
	}
	ask := func(withState bool, uids ...imap.UID) (refusal, err error) {
		messages, refusal := s.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{
			UID: true, Flags: withState, InternalDate: withState, BodySection: []*imap.FetchItemBodySection{section},
		}).Collect()
		answer, answered := errors.AsType[*imap.Error](refusal)
		if refusal != nil && !answered { // The last may be cut short.
			messages = messages[:max(len(messages)-1, 0)]
		}
		for _, m := range messages {
			// This response only reports a changed flag.
			if len(m.BodySection) == 0 {
				continue
			}
			raw := m.BodySection[0].Bytes
			f := fetched{part: parsePart(raw), size: len(raw), arrived: m.InternalDate}
			if slices.Contains(m.Flags, imap.FlagSeen) {
				f.state = "read"
			} else if withState {
				f.state = "unread"
			}
			found[m.UID] = f
		}
		switch {
		case refusal != nil && !answered:
			return refusal, s.reopen()
		case answered && (answer.Code == imap.ResponseCodeUnavailable || answer.Code == imap.ResponseCodeLimit):
			// The server is busy. That is temporary, and is not blamed on any message.
			return nil, fmt.Errorf("fetch: %w", refusal)
		}
		return refusal, nil
	}
	if refusal, err := ask(true, uids...); refusal == nil || err != nil {
		return found, err
	}
	for _, uid := range uids {
		for _, withState := range []bool{true, false} {
			if f, ok := found[uid]; ok && f.refusal == nil {
				break
			}
			delete(found, uid)
			refusal, err := ask(withState, uid)
			if err != nil {
				return nil, err
			}
			if _, ok := found[uid]; !ok && refusal != nil {
				found[uid] = fetched{refusal: refusal}
			}
		}
	}
	return found, nil
}

// namedZones are those that RFC 5322 defines. Go would take each for UTC, unless it is the machine's own.
var namedZones = strings.NewReplacer(" EDT", " -0400", " EST", " -0500", " CDT", " -0500", " CST", " -0600",
	" MDT", " -0600", " MST", " -0700", " PDT", " -0700", " PST", " -0800")

// sent is the time that the sender gave, which may be missing.
func (f fetched) sent() time.Time {
	t, _ := mail.ParseDate(namedZones.Replace(f.field("Date")))
	return t
}

func formatTime(zone *time.Location, times ...time.Time) string {
	if t := cmp.Or(times...); !t.IsZero() {
		return t.In(zone).Format(timeLayout)
	}
	return "no date"
}
