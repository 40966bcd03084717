package memory

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/vigil/vigil/internal/text/words"
)

const (
	maxStems = 32
	// maxKnownTerms bounds what a query remembers of the texts that it has read.
	maxKnownTerms = 50_000
)

// query is what one recall looks for. Without stems, it takes everything.
type query struct {
	stems []string
	// meaning is nil if only words count.
	meaning vector
	// known holds the position in stems of each term met so far, or -1. Finding a stem is slow.
	known map[string]int
}

func newQuery(text string) *query {
	stems := words.Keywords(text)
	return &query{stems: stems[:min(len(stems), maxStems)], known: map[string]int{}}
}

// matches yields the offsets at which a text holds one of the stems, and which.
func (q *query) matches(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at, term := range words.Terms(text) {
			i, known := q.known[term]
			if !known {
				i = slices.Index(q.stems, words.Stem(term))
				if len(q.known) < maxKnownTerms {
					q.known[term] = i
				}
			}
			if i >= 0 && !yield(at, i) {
				return
			}
		}
	}
}

// rarity is the weight of a stem that holders of all texts contain. It is BM25's inverse document frequency, with more
// weight on rare stems.
func rarity(holders, all int) float64 {
	return math.Pow(math.Log(1+(float64(max(all-holders, 0))+0.5)/(float64(holders)+0.5)), 1.3)
}

// scores rates texts by their numbers, which grow with time.
type scores map[int64]float64

// best returns the numbers of the n best, newest first among equals.
func (s scores) best(n int) []int64 {
	ids := slices.SortedFunc(maps.Keys(s), func(a, b int64) int {
		return cmp.Or(cmp.Compare(s[b], s[a]), cmp.Compare(b, a))
	})
	return ids[:min(len(ids), n)]
}

// add adds other scores, scaled so that the best of them counts for weight.
func (s scores) add(others scores, weight float64) scores {
	top := 0.0
	for _, score := range others {
		top = max(top, score)
	}
	for id, score := range others {
		s[id] += weight * score / top
	}
	return s
}
