package mail

import (
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/text/lazy"
)

// Filter narrows new mail. The zero Filter passes all of it.
//
// Each field holds words, which must all be there, in any case and order. Quotes hold a phrase together,
// and "or" stands between alternatives.
type Filter struct {
	// From is looked for in the sender's name and address, and About in the headers and text.
	From, About string
}

var term = lazy.Regexp(`"[^"]+"|[^\s"]+`)

// alternatives splits a field of a Filter into groups of words, of which one must match.
func alternatives(field string) (groups [][]string) {
	var group []string
	for _, word := range append(term().FindAllString(field, -1), "or") {
		switch {
		case strings.EqualFold(word, "and"):
		case !strings.EqualFold(word, "or"):
			group = append(group, strings.Trim(word, `"`))
		case group != nil:
			groups, group = append(groups, group), nil
		}
	}
	return groups
}

func fromAll(words []string) (criteria imap.SearchCriteria) {
	for _, word := range words {
		criteria.Header = append(criteria.Header, imap.SearchCriteriaHeaderField{Key: "From", Value: word})
	}
	return criteria
}

func aboutAll(words []string) imap.SearchCriteria { return imap.SearchCriteria{Text: words} }

// either matches what any of the groups does, or everything if there are none.
func either(groups [][]string, matching func([]string) imap.SearchCriteria) imap.SearchCriteria {
	switch len(groups) {
	case 0:
		return imap.SearchCriteria{}
	case 1:
		return matching(groups[0])
	}
	return imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{matching(groups[0]), either(groups[1:], matching)}}}
}

// passing has the server apply a filter to some messages, which are in ascending order.
func (s *session) passing(uids []imap.UID, filter Filter) ([]imap.UID, error) {
	if len(uids) == 0 || filter == (Filter{}) {
		return uids, nil
	}
	criteria, about := either(alternatives(filter.From), fromAll), either(alternatives(filter.About), aboutAll)
	criteria.And(&about)
	criteria.UID = []imap.UIDSet{{{Start: uids[0], Stop: uids[len(uids)-1]}}}
	found, err := s.find(criteria)
	return slices.DeleteFunc(found, func(uid imap.UID) bool {
		_, wasAsked := slices.BinarySearch(uids, uid)
		return !wasAsked
	}), err
}
