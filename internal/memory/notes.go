package memory

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/memory/words"
	"github.com/vigil/vigil/pkg/sandbox"
)

const (
	maxNoteBytes = 32 << 20
	maxDepth     = 8
)

// notes is one search through the memory folder. The files are read anew each time, under the run's grant,
// so there is no index to go stale after an edit, or to show one grant what only another may read.
type notes struct {
	files *sandbox.Files
	terms []string
	// places counts the lines that hold each term.
	places  []int
	hits    []hit
	read    int
	skipped []string
}

type hit struct {
	path, text string
	line       int
	// terms has a bit for each that the line holds.
	terms uint32
	score float64
}

func searchNotes(ctx context.Context, files *sandbox.Files, terms []string) *notes {
	n := &notes{files: files, terms: terms, places: make([]int, len(terms))}
	n.walk(ctx, folder, 0)
	return n
}

// walk goes backwards by name, so MEMORY.md comes first and then the latest notes. What cannot be read is not there.
func (n *notes) walk(ctx context.Context, dir string, depth int) {
	entries, _ := n.files.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		switch name := path.Join(dir, entry.Name()); {
		case ctx.Err() != nil, strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && depth < maxDepth:
			n.walk(ctx, name, depth+1)
		case strings.EqualFold(path.Ext(name), ".md"):
			n.search(name)
		}
	}
}

func (n *notes) search(name string) {
	data, err := n.files.ReadFile(name, int64(min(maxFile, maxNoteBytes-n.read)))
	if errors.Is(err, sandbox.ErrTooLarge) {
		n.skipped = append(n.skipped, name)
	}
	n.read += len(data)
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	for i, line := range slices.Backward(strings.Split(string(data), "\n")) {
		found := hit{path: name, text: line, line: i + 1}
		for _, term := range words.Terms(line) {
			if t := slices.Index(n.terms, term); t >= 0 && found.terms&(1<<t) == 0 {
				found.terms |= 1 << t
				n.places[t]++
			}
		}
		if found.terms != 0 {
			n.hits = append(n.hits, found)
		}
	}
}

// best returns the lines with the most and the rarest terms, newest first among equals.
func (n *notes) best() []hit {
	for t, places := range n.places {
		weight := words.Weight(places)
		for i := range n.hits {
			n.hits[i].score += weight * float64(n.hits[i].terms>>t&1)
		}
	}
	slices.SortStableFunc(n.hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return n.hits[:min(len(n.hits), maxHits)]
}
