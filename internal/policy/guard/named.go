package guard

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
)

// observation is a workspace's instruction files as they stood before the calls that may now be changing them.
type observation struct {
	calls  int
	before reading
}

// readInstructions reads a workspace's instruction files, and those of its files that they are linked to.
// With an error, it returns what it has read up to there.
func readInstructions(dir string) (reading, error) {
	var names []string
	for _, guarded := range guardedPaths(dir) {
		if name, err := filepath.Rel(disk.RealPath(dir), guarded); err == nil && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return read(dir, names)
}

// Named returns the addresses in a workspace's instruction files, but for any that a call is adding at this moment.
// They include those that an exposed run added earlier, which the store lists so that callers can leave them out.
func (g *Guard) Named(dir string) (named []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if o := g.observed[dir]; o != nil {
		return o.before.addresses()
	}
	files, _ := readInstructions(dir) // What cannot be read names nothing.
	return files.addresses()
}

// addresses returns the addresses in the Markdown files. A skill's scripts and data are not the owner's words.
func (r reading) addresses() (found []string) {
	for name, entry := range r.entries {
		if strings.EqualFold(path.Ext(name), ".md") {
			found = append(found, address.Find(string(r.contents[entry.Hash]))...)
		}
	}
	return found
}

// addedAddresses returns the addresses that some changes add to those that were named.
func addedAddresses(changes []store.FileChange, contents map[string][]byte, named []string) (added []string) {
	slices.Sort(named)
	for _, c := range changes {
		for _, found := range address.Find(string(contents[c.To.Hash])) {
			if _, known := slices.BinarySearch(named, found); !known {
				added = append(added, found)
			}
		}
	}
	return added
}

// beginCall reads the instruction files ahead of a call that may change them. Until endCall, Named keeps to
// them as they are now.
func (g *Guard) beginCall(dir string) *snapshot {
	g.mu.Lock()
	defer g.mu.Unlock()
	files, _ := readInstructions(dir) // Past a limit, what was read up to there is compared.
	if g.observed[dir] == nil {
		g.observed[dir] = &observation{before: reading{maps.Clone(files.entries), maps.Clone(files.contents)}}
	}
	g.observed[dir].calls++
	return g.keep(dir, files)
}

func (g *Guard) endCall(dir string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.observed[dir].calls--
	if g.observed[dir].calls == 0 {
		delete(g.observed, dir)
	}
}

// watchFiles is for a call that may write anywhere. The function that it returns sends a receipt if the run
// is exposed by then, and instruction files have changed.
func (e exposedRun) watchFiles() (report func()) {
	before := map[string]*snapshot{}
	for _, dir := range e.dirs() {
		if !slices.Contains(e.narrower(), dir) {
			before[dir] = e.beginCall(dir)
		}
	}
	return func() {
		for dir, was := range before {
			if e.run.ExposedBy() == "" {
				e.discard(was)
			} else if err := e.reportChanges(dir, was); err != nil {
				e.warn(fmt.Sprintf("Run %s may have changed the instruction files in %s after it had read "+
					"outside content, and they could not be compared: %v. Please check them.", e.run.ID, dir, err))
			}
			e.endCall(dir)
		}
	}
}

func (e exposedRun) reportChanges(dir string, was *snapshot) (err error) {
	changes, now, readErr := e.release(was, readInstructions)
	if len(changes) == 0 {
		return nil
	}
	contents := map[string][]byte{}
	for _, c := range changes {
		contents[c.From.Hash] = was.contents[c.From.Hash]
		contents[c.To.Hash] = now.contents[c.To.Hash]
	}
	delete(contents, "")
	to := e.run.Address
	if !e.attended {
		if to, err = access.OwnerChat(e.run.Setup.Config, e.run.DB); err != nil {
			return err
		}
	}
	p := proposal{Workspace: dir, Authors: []store.Author{e.author()}, Changes: changes, Exposure: e.run.ExposedBy()}
	if err := e.fileReceipt(to, p, contents, was.addresses()); err != nil {
		return err
	}
	return readErr
}
