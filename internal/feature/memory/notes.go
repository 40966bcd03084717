package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/text/words"
	"github.com/vigil/vigil/pkg/sandbox"
)

const (
	maxNoteBytes = 32 << 20
	maxDepth     = 8
)

// notes is one search through the memory folder. It is listed anew each time, under the run's grant,
// so there is no index to go stale after an edit, or to show one grant what only another may read.
type notes struct {
	files *sandbox.Files
	// scope is the same for grants that may read the same notes.
	scope string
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

func searchNotes(ctx context.Context, run *runs.Active, terms []string) *notes {
	n := &notes{files: run.Files, terms: terms, places: make([]int, len(terms)), scope: fmt.Sprintf("%q%q", run.As.Grant.Workspace, run.As.Grant.DenyPaths)}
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
			n.search(name, entry)
		}
	}
}

func (n *notes) search(name string, entry fs.DirEntry) {
	text, err := unchanged.get(n.scope+name, entry, func() (string, error) {
		data, err := n.files.ReadFile(name, int64(max(min(maxFile, maxNoteBytes-n.read), 0)))
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		return string(data), err
	})
	if errors.Is(err, sandbox.ErrTooLarge) {
		n.skipped = append(n.skipped, name)
	}
	n.read += len(text)
	for i, line := range slices.Backward(strings.Split(text, "\n")) {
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
