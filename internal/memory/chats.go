package memory

import (
	"slices"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

const (
	// holdersPerStem and messagesCounted bound a search, however common its words are and however long the history is.
	holdersPerStem  = 1000
	messagesCounted = 5000
	// maxCompared is how many of the latest messages are searched by meaning.
	maxCompared = 100_000
	// maxSeeds is how many of the best matches bring their neighbours along.
	maxSeeds = 60
	// pause is the silence that ends a conversation.
	pause = time.Hour

	reach = 3
)

// nearby is how much a match counts for the messages from reach before it to reach after it.
// An answer seldom repeats the words of its question, so the next one gets the most.
var nearby = [2*reach + 1]float64{0.3, 0.4, 0.4, 1, 0.85, 0.5, 0.35}

// messages is one search through the chats.
type messages struct {
	past store.Past
	// ranked holds the ids of steps, best first.
	ranked []int64
	// matched holds those that were found for their own sake, and not only as another's neighbour.
	matched map[int64]bool
	// around holds the conversation around each seed.
	around map[int64][]int64
}

func searchChats(run *run.Handle, q *query, days period) (*messages, error) {
	chats, err := run.As.PastChats(run.Setup.Config, run.DB)
	if err != nil {
		return nil, err
	}
	m := &messages{matched: map[int64]bool{}, around: map[int64][]int64{}}
	if m.past, err = run.DB.Past(run.Run, chats, days.from, days.before); err != nil {
		return nil, err
	}
	if len(q.stems) == 0 {
		if m.ranked, err = m.past.Latest(holdersPerStem); err != nil {
			return nil, err
		}
		for _, id := range m.ranked {
			m.matched[id] = true
		}
		return m, m.lookAround(m.ranked[:min(len(m.ranked), 2*maxSeeds)])
	}
	byWords, err := m.byWords(q.stems)
	if err != nil {
		return nil, err
	}
	byMeaning, err := m.byMeaning(q.meaning)
	m.ranked = scores{}.add(byWords, 1).add(byMeaning, meaningWeight).best(holdersPerStem)
	return m, err
}

// byWords scores each message by the stems that it or a neighbouring message contains. Rare stems count for more.
func (m *messages) byWords(stems []string) (scores, error) {
	all, err := m.past.Latest(messagesCounted)
	if err != nil {
		return nil, err
	}
	var complete []int64 // Those that hold every stem are found however old they are.
	if len(stems) > 1 {
		if complete, err = m.past.Latest(holdersPerStem, stems...); err != nil {
			return nil, err
		}
	}
	own, perStem := scores{}, make([]scores, len(stems))
	for i, stem := range stems {
		holders, err := m.past.Latest(holdersPerStem, stem)
		if err != nil {
			return nil, err
		}
		weight := rarity(len(holders), len(all))
		perStem[i] = scores{}
		for _, id := range slices.Concat(holders, complete) {
			perStem[i][id] = weight
		}
		for id := range perStem[i] {
			own[id], m.matched[id] = own[id]+weight, true
		}
	}
	if err := m.lookAround(own.best(maxSeeds)); err != nil {
		return nil, err
	}
	total := scores{}
	for _, direct := range perStem {
		for id, score := range m.spread(direct) {
			total[id] += score
		}
	}
	return total, nil
}

func (m *messages) byMeaning(meaning vector) (scores, error) {
	if meaning == nil {
		return nil, nil
	}
	similar := scores{}
	if err := m.past.EachVectors(maxCompared, func(v store.Vectors) {
		similar[v.Key], _ = meaning.closest(v.Data)
	}); err != nil {
		return nil, err
	}
	near := outstanding(similar)
	for id, score := range near {
		m.matched[id] = m.matched[id] || score >= clearlyNear
	}
	err := m.lookAround(near.best(maxSeeds / 2))
	return m.spread(near), err
}

func (m *messages) lookAround(seeds []int64) (err error) {
	for _, id := range seeds {
		if m.around[id] == nil {
			if m.around[id], err = m.past.Around(id, reach, pause); err != nil {
				return err
			}
		}
	}
	return nil
}

// spread passes a share of each score to the neighbouring messages. A message keeps the highest score that it gets.
func (m *messages) spread(direct scores) scores {
	spread := scores{}
	for id, score := range direct {
		spread[id] = max(spread[id], score)
		at := slices.Index(m.around[id], id)
		for i, neighbour := range m.around[id] {
			spread[neighbour] = max(spread[neighbour], score*nearby[reach+i-at])
		}
	}
	return spread
}

// previous maps messages to the one just before them, as far as that is known.
func (m *messages) previous() map[int64]int64 {
	previous := map[int64]int64{}
	for _, ids := range m.around {
		for i := 1; i < len(ids); i++ {
			previous[ids[i]] = ids[i-1]
		}
	}
	return previous
}
