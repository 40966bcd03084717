package sandbox

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Names is a set of tool or agent names. In its patterns, * stands for any text.
// Patterns are kept rather than expanded, because some tools appear only later.
// The zero value is empty, and no method changes its receiver.
type Names struct{ terms []term }

// A term holds the names that fit every pattern in Match and none in Except.
type term struct {
	Match  []string `json:"match"`
	Except []string `json:"except,omitempty"`
}

// NamesOf returns the names that fit any of the patterns.
func NamesOf(patterns ...string) Names {
	var terms []term
	for _, pattern := range patterns {
		terms = append(terms, term{Match: []string{pattern}})
	}
	return unionOf(terms)
}

// Has reports whether name is in the set.
func (n Names) Has(name string) bool {
	return slices.ContainsFunc(n.terms, func(t term) bool {
		return all(t.Match, func(p string) bool { return fits(name, p) }) &&
			all(t.Except, func(p string) bool { return !fits(name, p) })
	})
}

// Union returns the names that are in either set.
func (n Names) Union(other Names) Names {
	if n.covers(other) {
		return n
	}
	return unionOf(slices.Concat(n.terms, other.terms))
}

// Intersect returns the names that are in both sets.
func (n Names) Intersect(other Names) Names {
	if other.covers(n) { // As it does whenever a run's rights are worked out again under the same config.
		return n
	}
	var terms []term
	for _, a := range n.terms {
		for _, b := range other.terms {
			terms = append(terms, term{slices.Concat(a.Match, b.Match), slices.Concat(a.Except, b.Except)})
		}
	}
	return unionOf(terms)
}

// Without returns the set without the names that fit any of the patterns.
func (n Names) Without(patterns ...string) Names {
	return n.Intersect(Names{[]term{{Match: []string{"*"}, Except: patterns}}})
}

// MarshalJSON writes a sorted list of {"match": [...], "except": [...]}.
func (n Names) MarshalJSON() ([]byte, error) { return json.Marshal(append([]term{}, n.terms...)) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (n *Names) UnmarshalJSON(data []byte) error {
	var terms []term
	err := json.Unmarshal(data, &terms)
	if err == nil {
		*n = unionOf(terms)
	}
	return err
}

// covers is true only if every name of other is in n.
func (n Names) covers(other Names) bool {
	return all(other.terms, func(t term) bool { return slices.ContainsFunc(n.terms, t.within) })
}

// unionOf drops redundant terms and patterns, so that sets stay small however often they are combined.
func unionOf(terms []term) Names {
	terms = slices.DeleteFunc(terms, term.empty)
	for i, t := range terms {
		t.Match = widest(t.Match, strings.Compare, func(a, b string) bool { return fits(b, a) })
		t.Except = slices.DeleteFunc(slices.Clone(t.Except), t.avoids)
		terms[i] = term{t.Match, widest(t.Except, strings.Compare, fits)}
	}
	return Names{widest(terms, func(a, b term) int {
		return cmp.Or(slices.Compare(a.Match, b.Match), slices.Compare(a.Except, b.Except))
	}, term.within)}
}

func (t term) empty() bool {
	return len(t.Match) == 0 || slices.ContainsFunc(t.Match, t.avoids) || slices.ContainsFunc(t.Except, t.implies)
}

func (t term) within(other term) bool {
	return all(other.Match, t.implies) && all(other.Except, func(pattern string) bool {
		return t.avoids(pattern) || slices.ContainsFunc(t.Except, func(e string) bool { return fits(pattern, e) })
	})
}

// implies is true only if all of t's names fit the pattern.
func (t term) implies(pattern string) bool {
	return slices.ContainsFunc(t.Match, func(m string) bool { return fits(m, pattern) })
}

// avoids is true only if none of t's names fits the pattern.
func (t term) avoids(pattern string) bool {
	return slices.ContainsFunc(t.Match, func(m string) bool { return !overlap(m, pattern) })
}

// fits reports whether name matches the pattern. If name is itself a pattern, all that it matches must match.
func fits(name, pattern string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, head)
	if !ok || !starred {
		return ok && name == ""
	}
	for {
		head, pattern, starred = strings.Cut(pattern, "*")
		if !starred {
			return strings.HasSuffix(name, head)
		}
		if _, name, ok = strings.Cut(name, head); !ok {
			return false
		}
	}
}

// overlap reports whether some name fits both patterns. Where both have a star, only their ends can clash.
func overlap(a, b string) bool {
	i, j := strings.Index(a, "*"), strings.Index(b, "*")
	if i < 0 || j < 0 {
		return fits(a, b) || fits(b, a)
	}
	endA, endB := a[strings.LastIndex(a, "*")+1:], b[strings.LastIndex(b, "*")+1:]
	return a[:min(i, j)] == b[:min(i, j)] && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// widest sorts the items, and drops each one that another covers.
func widest[T any](items []T, compare func(a, b T) int, within func(inner, outer T) bool) []T {
	if len(items) == 0 {
		return nil
	}
	items = slices.Clone(items)
	slices.SortFunc(items, compare)
	kept := items[:0]
	for _, item := range items {
		if !slices.ContainsFunc(kept, func(k T) bool { return within(item, k) }) {
			kept = append(slices.DeleteFunc(kept, func(k T) bool { return within(k, item) }), item)
		}
	}
	return kept
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
