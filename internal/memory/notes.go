package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

const (
	maxNoteBytes = 32 << 20
	// maxLines is how many lines of notes one search returns at most.
	maxLines = 40
)

// line is one line of a note.
type line struct {
	path, text string
	number     int
}

// notes is one pass through a memory folder. It is listed anew each time, under a grant,
// so there is no index to go stale after an edit, or to show one grant what only another may read.
type notes struct {
	files *sandbox.Files
	// scope is the same for grants that may read the same notes.
	scope string
	visit func(line)
	read  int
	// skipped lists the files that were too large.
	skipped []string
}

// eachLine visits the lines that are not blank: those of MEMORY.md first, and then the latest.
func eachLine(ctx context.Context, files *sandbox.Files, grant sandbox.Grant, visit func(line)) (skipped []string) {
	n := &notes{files: files, visit: visit, scope: fmt.Sprintf("%q%q", grant.Workspace, grant.DenyPaths)}
	for name, entry := range folder.Notes(files) {
		if ctx.Err() != nil {
			break
		}
		n.open(name, entry)
	}
	return n.skipped
}

func (n *notes) open(name string, entry fs.DirEntry) {
	text, err := unchanged.get(n.scope+name, entry, func() (string, error) {
		data, err := n.files.ReadFile(name, int64(max(min(maxFile, maxNoteBytes-n.read), 0)))
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		return string(data), err
	})
	if errors.Is(err, sandbox.ErrTooLarge) {
		n.skipped = append(n.skipped, name)
	}
	n.read += len(text)
	for i, text := range slices.Backward(strings.Split(text, "\n")) {
		if text = strings.TrimSpace(text); text != "" {
			n.visit(line{path: name, text: text, number: i + 1})
		}
	}
}

// dayOf reads the date at the start of a note's name, as Vigil or PicoClaw writes it.
func dayOf(name string, zone *time.Location) (day time.Time, dated bool) {
	digits := strings.ReplaceAll(path.Base(name), "-", "")
	day, err := time.ParseInLocation("20060102", digits[:min(len(digits), len("20060102"))], zone)
	return day, err == nil
}

// searchNotes returns the lines with the most and the rarest stems and the nearest meaning, newest first among equals.
func searchNotes(
	ctx context.Context, run *run.Handle, q *query, days period,
) (best []line, skipped []string, err error) {
	byHash := scores{}
	if q.meaning != nil {
		if err := run.DB.EachLineVectors(func(v store.Vectors) {
			byHash[v.Key], _ = q.meaning.closest(v.Data)
		}); err != nil {
			return nil, nil, err
		}
	}
	// The lines come newest first, so their numbers count down from 0.
	found := map[int64]line{}
	cosines := scores{}
	holders := make([][]int64, len(q.stems))
	var id int64
	skipped = eachLine(ctx, run.Files.Searching(), run.As.Grant, func(l line) {
		if days != (period{}) { // A note with no date may be about any day, so a query searches it too.
			day, dated := dayOf(l.path, run.Setup.Config.Location())
			if dated && !days.holds(day) || !dated && len(q.stems) == 0 {
				return
			}
		}
		id--
		if len(q.stems) == 0 && len(best) < maxLines {
			best = append(best, l)
		}
		for _, i := range q.matches(l.text) {
			if n := len(holders[i]); n == 0 || holders[i][n-1] != id {
				found[id] = l
				holders[i] = append(holders[i], id)
			}
		}
		if len(byHash) > 0 {
			if cosine := byHash[hashOf(l.text)]; cosine > 0 {
				found[id], cosines[id] = l, cosine
			}
		}
	})
	byWords, near := scores{}, outstanding(cosines)
	for _, ids := range holders {
		weight := rarity(len(ids), int(-id))
		for _, id := range ids {
			byWords[id] += weight
		}
	}
	for _, id := range (scores{}).add(byWords, 1).add(near, meaningWeight).best(maxLines) {
		if byWords[id] > 0 || near[id] >= clearlyNear {
			best = append(best, found[id])
		}
	}
	return best, skipped, nil
}
