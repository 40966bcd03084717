package store

import (
	"cmp"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/text/words"
)

// shortestPrefix keeps a search quick: a letter or two would stand for much of the index.
const shortestPrefix = 3

// TraceFilter narrows the list of traces. Its zero value matches all.
type TraceFilter struct {
	// Text holds words that must all be in a trace. The last may be the start of one.
	Text string
	// Kind is the root's, and Agent that of any run.
	Kind    Kind
	Agent   string
	Outcome Status
	// Below matches the traces whose root has a lower Seq, and Before those that began earlier.
	Below  int64
	Before time.Time
}

// facet is a term for a property, so that one index answers any mix of words and filters.
// It starts with §, so it cannot be a word.
func facet(name, value string) string { return "§" + name + hex.EncodeToString([]byte(value)) }

// match returns the filter as a query of trace_terms, or "" if it needs none.
func (f TraceFilter) match() string {
	var parts []string
	terms := words.Query(f.Text)
	for i, term := range terms {
		parts = append(parts, `"`+term+`"`)
		if i == len(terms)-1 && utf8.RuneCountInString(term) >= shortestPrefix {
			parts[i] += "*"
		}
	}
	if len(terms) == 0 && strings.TrimSpace(f.Text) != "" { // Punctuation alone, which finds nothing.
		parts = append(parts, `"§"`)
	}
	for _, property := range [][2]string{{"kind", string(f.Kind)}, {"agent", f.Agent}, {"outcome", string(f.Outcome)}} {
		if property[1] != "" {
			parts = append(parts, `"`+facet(property[0], property[1])+`"`)
		}
	}
	return strings.Join(parts, " ")
}

// EndedRoots returns the roots of the ended traces that pass a filter, newest first.
// Words and properties find only those that IndexTrace has been given.
func (r *Reader) EndedRoots(f TraceFilter, limit int) ([]Run, error) {
	below := cmp.Or(f.Below, math.MaxInt64)
	if !f.Before.IsZero() {
		last, err := oneOrZero[int64](r, `SELECT seq FROM runs INDEXED BY roots_by_start
			WHERE parent = '' AND created < ? ORDER BY created DESC, seq DESC LIMIT 1`, f.Before)
		if err != nil {
			return nil, err
		}
		below = min(below, last+1)
	}
	const open = `(SELECT root FROM runs INDEXED BY open_runs WHERE ended = 0)`
	if f.match() == "" {
		return all[Run](r, selectRuns+`NOT INDEXED
			WHERE seq < ? AND parent = '' AND id NOT IN `+open+` ORDER BY seq DESC LIMIT ?`, below, limit)
	}
	return all[Run](r, selectRuns+`WHERE seq IN (SELECT rowid FROM trace_terms WHERE trace_terms MATCH ? AND rowid < ?
		AND rowid NOT IN (SELECT seq FROM runs WHERE id IN `+open+`) ORDER BY rowid DESC LIMIT ?) ORDER BY seq DESC`,
		f.match(), below, limit)
}

// OpenRoots returns the roots of the traces with a run that has yet to end: first those that wait for a person,
// and then the newest.
func (r *Reader) OpenRoots(limit int) ([]Run, error) {
	return all[Run](r, selectRuns+`JOIN (SELECT root AS tree, max(status = 'waiting') AS waits
		FROM runs INDEXED BY open_runs WHERE ended = 0 GROUP BY root)
		ON id = tree ORDER BY waits DESC, seq DESC LIMIT ?`, limit)
}

// CountOpenTraces counts what OpenRoots lists.
func (r *Reader) CountOpenTraces() (int, error) {
	return one[int](r, `SELECT count(DISTINCT root) FROM runs INDEXED BY open_runs WHERE ended = 0`)
}

// QueueForIndex notes that a root's tree has ended.
func (tx *Tx) QueueForIndex(root Run) error {
	return tx.exec(`INSERT OR IGNORE INTO unindexed_traces SELECT seq FROM runs WHERE id = ?`, root.ID)
}

// UnindexedRoots returns roots that wait for IndexTrace, newest first.
func (r *Reader) UnindexedRoots(limit int) ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE seq IN (SELECT seq FROM unindexed_traces ORDER BY seq DESC LIMIT ?)
		ORDER BY seq DESC`, limit)
}

// CountUnindexed counts the traces that a search cannot find yet.
func (r *Reader) CountUnindexed() (int, error) {
	return one[int](r, `SELECT count(*) FROM unindexed_traces`)
}

// TraceEntry is a trace as the index takes it.
type TraceEntry struct {
	root  Run
	sums  TreeSums
	terms string
}

// NewTraceEntry splits a trace's texts. That is the slow part of indexing, and so is done outside the write.
func NewTraceEntry(root Run, sums TreeSums, agents, texts []string) TraceEntry {
	terms := []string{facet("kind", string(root.Kind)), facet("outcome", string(sums.Outcome()))}
	if sums.FailedCalls > 0 { // Also if the tree was then stopped.
		terms = append(terms, facet("outcome", string(Failed)))
	}
	for _, agent := range agents {
		terms = append(terms, facet("agent", agent))
	}
	seen := map[string]bool{}
	for _, text := range texts {
		for _, term := range words.Terms(text) {
			if !seen[term] {
				seen[term] = true
				terms = append(terms, term)
			}
		}
	}
	return TraceEntry{root, sums, strings.Join(terms, " ")}
}

// IndexTrace makes a trace searchable. It ignores an entry whose trace has gone on or been removed since it was read.
func (tx *Tx) IndexTrace(e TraceEntry) error {
	now, err := tx.TreeSums(e.root.ID)
	if errors.Is(err, ErrNotFound) || err == nil && !now.LastEnded.Equal(e.sums.LastEnded) {
		return nil
	}
	return errors.Join(err,
		tx.exec(`INSERT OR REPLACE INTO trace_terms (rowid, terms) VALUES (?, ?)`, e.root.Seq, e.terms),
		tx.exec(`DELETE FROM unindexed_traces WHERE seq = ?`, e.root.Seq))
}
