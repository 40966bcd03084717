package store

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/words"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// maxIndexed is how much of a message can be found, in bytes.
	maxIndexed = 256 << 10
	// placesPerTerm bounds a search however common its words are.
	placesPerTerm = 300
)

// Said returns what a person read or wrote of a step, which leaves out tool traffic.
func (s Step) Said() string {
	text := s.Details.Said
	if text == "" && s.Message.Role != llm.ToolResult {
		text = s.Message.Text
	}
	return clip.Head(strings.TrimSpace(text), maxIndexed)
}

// chatTerm marks a chat's rows in the index. No word has its first character.
func chatTerm(in chat.Address) string { return "§" + hex.EncodeToString([]byte(in.String())) }

// indexLastStep makes the step that was just inserted searchable.
func (tx *Tx) indexLastStep(in chat.Address, said string) error {
	var terms strings.Builder
	for _, term := range words.Terms(said) {
		terms.WriteString(term)
		terms.WriteByte(' ')
	}
	if terms.Len() == 0 {
		return nil
	}
	return tx.exec(`INSERT INTO said (rowid, terms) VALUES (last_insert_rowid(), ?)`, terms.String()+chatTerm(in))
}

// Search returns the steps of a run's chat that hold the most and the rarest of some words.Query terms, newest first among equals.
// It leaves out the run's own steps and those of its root.
func (r *Reader) Search(by Run, terms []string, limit int) (found []Step, err error) {
	scores, err := r.score(by.Address, terms)
	if err != nil {
		return nil, err
	}
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	for _, id := range ids {
		if len(found) == limit {
			break
		}
		steps, err := all[Step](r, selectSteps+`WHERE id = ? AND chat = ? AND run NOT IN (?, ?)`, id, by.Address, by.ID, by.Root)
		if err != nil {
			return nil, err
		}
		found = append(found, steps...)
	}
	return found, nil
}

// score looks at each term's latest places, and at those that hold all terms, however old.
// FTS5's own ranking would read every match of a common word.
func (r *Reader) score(in chat.Address, terms []string) (map[int64]float64, error) {
	places := func(terms ...string) ([]int64, error) {
		match := `"` + chatTerm(in) + `" "` + strings.Join(terms, `" "`) + `"`
		return all[int64](r, `SELECT rowid FROM said WHERE said MATCH ? ORDER BY rowid DESC LIMIT ?`, match, placesPerTerm)
	}
	scores, full := map[int64]float64{}, 0.0
	for _, term := range terms {
		ids, err := places(term)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			scores[id] += words.Weight(len(ids))
		}
		full += words.Weight(len(ids))
	}
	if len(terms) < 2 {
		return scores, nil
	}
	ids, err := places(terms...)
	for _, id := range ids {
		scores[id] = full
	}
	return scores, err
}
