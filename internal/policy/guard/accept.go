package guard

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"github.com/vigil/vigil/internal/store"
)

// accept applies a proposal, unless a file has changed since.
func (p proposal) accept(db *store.Reader) error {
	todo, merged, err := p.rebase(db)
	if err != nil {
		return err
	}
	return apply(p.Workspace, todo, func(c store.FileChange) (data []byte, err error) {
		if data = merged[c.Path]; data == nil {
			data, err = db.Content(c.To.Hash)
		}
		return data, err
	})
}

// Obstacle says why a held change can no longer be accepted. It is nil if it can, and for any other request.
func Obstacle(db *store.Reader, request store.Request) error {
	if request.Kind != changeKind {
		return nil
	}
	p, err := proposalOf(request)
	if err == nil {
		_, _, err = p.rebase(db)
	}
	return err
}

// rebase returns the changes that a proposal makes to the files as they are now. Lines that it only adds to a file's
// end join whatever is there, and merged has the contents of such files. Any other change since is an error.
func (p proposal) rebase(db *store.Reader) (todo []store.FileChange, merged map[string][]byte, _ error) {
	now, err := read(p.Workspace, paths(p.Changes))
	if err != nil {
		return nil, nil, err
	}
	var stale []string
	merged = map[string][]byte{}
	removed := map[string]bool{}
	for _, c := range p.Changes {
		current := now.entries[c.Path]
		delete(now.entries, c.Path)
		if current == c.To {
			continue
		}
		if !c.From.Exists && current.Mode.IsDir() { // Such as memory/, which read passes through without listing it.
			c.From = current
		}
		if current != c.From {
			added, ok := appended(db, c)
			if !ok || !current.Exists || !current.Mode.IsRegular() {
				stale = append(stale, c.Path)
			}
			text := now.contents[current.Hash]
			if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
				added = append([]byte("\n"), added...)
			}
			merged[c.Path] = slices.Concat(text, added)
			c.From = current
			c.To.Mode = current.Mode
		}
		todo = append(todo, c)
		removed[c.Path] = c.From.Mode.IsDir() && !c.To.Mode.IsDir()
	}
	for _, name := range allPaths(now.entries, nil) {
		if removed[path.Dir(name)] {
			stale = append(stale, name)
		}
	}
	if len(stale) > 0 {
		return nil, nil, fmt.Errorf("%s changed after this was proposed", listed(stale))
	}
	return todo, merged, nil
}

// appended returns the lines that a change adds to the end of a file, if it does no more than that.
func appended(db *store.Reader, c store.FileChange) ([]byte, bool) {
	from, fromErr := db.Content(c.From.Hash)
	to, toErr := db.Content(c.To.Hash)
	added, ok := bytes.CutPrefix(to, from)
	sameFile := c.From.Hash != "" && c.From.Mode == c.To.Mode || !c.From.Exists && c.Path == memoryFile
	wholeLines := len(from) == 0 || bytes.HasSuffix(from, []byte("\n")) || bytes.HasPrefix(added, []byte("\n"))
	return added, fromErr == nil && toErr == nil && ok && len(added) > 0 && sameFile && wholeLines
}
