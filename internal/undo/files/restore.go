package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

var (
	errWouldLose = errors.New("there is no copy of what it holds now")
	errNotEmpty  = errors.New("it holds files that stay")
)

// restoral is what an undo does to one path.
type restoral struct {
	From, To Version
	// Changes are those that it puts back, newest first.
	Changes []store.Change
	// MoveFrom is set if the file comes back by a rename, as there is no copy. MovesAway is set at that other path.
	MoveFrom  string
	MovesAway bool
}

func (k *Keeper) restore(ctx context.Context, u *undo.Undoing, changes []store.Change) error {
	allowed := u.Files.Replaceable()
	changes = slices.DeleteFunc(slices.Clone(changes), func(c store.Change) bool {
		if !allowed(c.Subject) {
			u.Leave(c, undo.ErrNotAllowed)
		}
		return !allowed(c.Subject)
	})
	if u.DryRun {
		k.putBack(nil, changes, u.Leave)
		return nil
	}
	k.putBack(new(u.Author(ctx)), changes, u.Leave)
	return k.deliver()
}

// putBack undoes changes, which come newest first, and calls leave for those that it cannot.
// Without an author it changes nothing. After a crash it can be called again, and does the rest.
func (k *Keeper) putBack(by *store.Change, changes []store.Change, leave func(store.Change, error)) {
	k.lock()
	defer k.mu.Unlock()
	s := k.prepare(changes, leave)
	if by == nil || len(s.Restores) == 0 {
		return
	}
	s.By = *by
	k.begin(s)
	defer k.end(s)
	actions := k.actions(s.Restores, leave)
	k.mu.Unlock() // They may take long, and each makes sure that its path is as it was planned for.
	defer k.mu.Lock()
	for _, action := range actions {
		action()
	}
}

// prepare looks at the paths of some changes, and returns the span that undoes them.
func (k *Keeper) prepare(changes []store.Change, leave func(store.Change, error)) *span {
	var subjects []string
	for _, c := range changes {
		subjects = append(subjects, c.Subject)
	}
	s := &span{Precision: exact, Paths: withFolders(subjects), yields: true}
	k.commit(k.compare(s))
	s.yields = false
	s.Restores = k.plan(changes, leave)
	return s
}

// actions returns the changes to the disk that carry out a plan, each of which is atomic.
// What is in a folder goes before the folder does, and comes back after it.
func (k *Keeper) actions(plan map[string]restoral, leave func(store.Change, error)) []func() {
	failed := map[string]bool{}
	action := func(path string, expected entry, change func(dir *os.Root, name string) error) func() {
		return func() {
			if failed[path] {
				return
			}
			if err := inFolderOf(path, expected, change); err != nil {
				failed[path] = true
				for _, c := range plan[path].Changes {
					leave(c, err)
				}
			}
		}
	}
	var holders []string
	for _, r := range plan {
		holders = append(holders, cmp.Or(r.MoveFrom, "/"))
	}
	holding := withFolders(holders)
	var removals, writes, lateRemovals []func()
	for _, path := range slices.Sorted(maps.Keys(plan)) {
		now, to := k.index.get(path), plan[path].To
		switch from := plan[path].MoveFrom; {
		case from != "":
			writes = append(writes, action(path, now, moveFrom(from, k.index.get(from))))
			continue
		case plan[path].MovesAway:
			continue
		case holding[path] && now.Exists && !to.Exists:
			lateRemovals = append(lateRemovals, action(path, now, (*os.Root).Remove))
			continue
		}
		if now.Exists && isReplaced(now.Version, to) {
			removals = append(removals, action(path, now, (*os.Root).Remove))
			now = entry{}
		}
		if to.Exists && !same(now.Version, to) {
			write := func(dir *os.Root, name string) error { return k.write(dir, name, now.Version, to) }
			writes = append(writes, action(path, now, write))
		}
	}
	slices.Reverse(removals)
	slices.Reverse(lateRemovals)
	return slices.Concat(removals, writes, lateRemovals)
}

// moveFrom returns the change that brings a file from another path, if it is still there.
func moveFrom(path string, expected entry) func(dir *os.Root, name string) error {
	return func(dir *os.Root, name string) error {
		return inFolderOf(path, expected, func(source *os.Root, sourceName string) error {
			from, err := source.Open(".")
			if err != nil {
				return err
			}
			defer from.Close()
			to, err := dir.Open(".")
			if err != nil {
				return err
			}
			defer to.Close()
			return unix.Renameat(int(from.Fd()), sourceName, int(to.Fd()), name)
		})
	}
}

// planMoves plans a rename for each file that has no copy, and was only moved from a path that is still free.
func (k *Keeper) planMoves(byPath map[string][]store.Change) map[string]restoral {
	plan := map[string]restoral{}
	arrived := map[Version]string{}
	for path, history := range byPath {
		first, _, _ := undo.Decode[Version](history[len(history)-1])
		if now := k.index.get(path).Version; !first.Exists && !k.contents.has(now) {
			arrived[identity(now)] = path
		}
	}
	for path, history := range byPath {
		first, _, _ := undo.Decode[Version](history[len(history)-1])
		holder, found := arrived[identity(first)]
		if now := k.index.get(holder).Version; found && same(now, first) && !k.index.get(path).Exists {
			delete(arrived, identity(first))
			plan[path] = restoral{To: first, Changes: history, MoveFrom: holder}
			plan[holder] = restoral{From: now, Changes: byPath[holder], MovesAway: true}
		}
	}
	return plan
}

// isReplaced reports whether what is at a path has to be removed before another version can take its place.
func isReplaced(now, to Version) bool { return !to.Exists || now.Mode.IsDir() != to.Mode.IsDir() }

// plan says what to do to each path, and calls leave for the changes that stay.
func (k *Keeper) plan(changes []store.Change, leave func(store.Change, error)) map[string]restoral {
	byPath := map[string][]store.Change{}
	for _, c := range changes {
		byPath[c.Subject] = append(byPath[c.Subject], c)
	}
	plan := k.planMoves(byPath)
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(byPath))) {
		if _, moves := plan[path]; moves {
			continue
		}
		now, history := k.index.get(path).Version, byPath[path]
		r, why := k.planPath(path, now, history, plan)
		for _, c := range history[len(r.Changes):] {
			leave(c, why)
		}
		if len(r.Changes) > 0 {
			plan[path] = r
		}
	}
	return plan
}

// planPath follows a path's changes back for as long as each ended where the next began, and says why it stops.
func (k *Keeper) planPath(
	path string, now Version, history []store.Change, plan map[string]restoral,
) (r restoral, why error) {
	at := now
	_, last, _ := undo.Decode[Version](history[0])
	first, _, _ := undo.Decode[Version](history[len(history)-1])
	if !now.Exists && first.Exists && isReplaced(last, first) { // An undo was cut off between its two steps.
		at = last
	}
	for i, c := range history {
		before, after, err := undo.Decode[Version](c)
		if err != nil || !same(at, after) && !same(at, before) {
			return r, cmp.Or(why, err, undo.ErrChangedSince)
		}
		at = before
		if why = k.obstacle(path, now, at, plan); why == nil {
			r = restoral{From: now, To: at, Changes: history[:i+1]}
		}
	}
	return r, why
}

// obstacle says why a path cannot go from one version to another, given the plan for all that lies beneath it.
func (k *Keeper) obstacle(path string, now, to Version, plan map[string]restoral) error {
	switch {
	case sameContent(now, to):
		return nil
	case !k.contents.has(to):
		return errNoCopy
	case !k.contents.has(now):
		return errWouldLose
	case !now.Mode.IsDir():
		return nil
	}
	inside, _ := os.ReadDir(path) // If it cannot be listed, removing it fails unless it is empty.
	for _, item := range inside {
		if r, ok := plan[filepath.Join(path, item.Name())]; !ok || r.To.Exists {
			return errNotEmpty
		}
	}
	return nil
}

// restored returns the opposites of the changes that an undo has put back, going by the index with newer entries.
func (s *span) restored(x *index, newer map[string]entry) (opposites []store.Change) {
	for _, path := range slices.Sorted(maps.Keys(s.Restores)) {
		now, ok := newer[path]
		if !ok {
			now = x.get(path)
		}
		if r := s.Restores[path]; same(now.Version, r.To) {
			before := r.From.encode() // What was really there, which an undo of this undo brings back.
			for _, c := range r.Changes {
				opposite := c.Opposite()
				opposite.Before, before = before, opposite.After
				opposites = append(opposites, opposite)
			}
		}
	}
	return opposites
}

// inFolderOf calls change with a path's folder, if the path still holds what is expected. It follows no link, makes
// the folder if that has gone, and opens a read-only one for the moment.
func inFolderOf(path string, expected entry, change func(dir *os.Root, name string) error) (err error) {
	dir, err := sandbox.OpenDirExactly(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer dir.Close()
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	name := filepath.Base(path)
	now, err := look(int(folder.Fd()), name)
	if err != nil {
		return err
	}
	now.Changed = expected.Changed // Removing one name of a file changes this for its others.
	if !now.sameStat(expected) {
		return undo.ErrChangedSince
	}
	if info, err := folder.Stat(); err == nil && info.Mode()&unix.S_IWUSR == 0 {
		_ = folder.Chmod(info.Mode() | unix.S_IWUSR) // If that is refused, so is the change.
		defer folder.Chmod(info.Mode())              //nolint:errcheck // The walk after enters a mode that has changed.
	}
	return change(dir, name)
}

// write puts a version in place in one step, over nothing or over a version that needs no removing.
func (k *Keeper) write(dir *os.Root, name string, now, to Version) error {
	if sameContent(now, to) {
		return dir.Chmod(name, to.Mode)
	}
	if isFile(to) {
		return disk.Replace(dir, name, 0o600, func(file *os.File) error {
			err := k.contents.copyTo(file, to.Hash)
			_ = file.Chmod(to.Mode) // Some file systems have no modes.
			// A file that was deleted gets its date back. One that was edited has to look new to a build.
			if err == nil && !now.Exists {
				err = dir.Chtimes(filepath.Base(file.Name()), time.Time{}, time.Unix(0, to.Modified))
			}
			return err
		})
	}
	temp := disk.TempPrefix + rand.Text()
	defer dir.Remove(temp) //nolint:errcheck // Gone already, unless something failed.
	var err error
	if to.Mode.Type() == fs.ModeSymlink {
		err = dir.Symlink(string(to.Link), temp)
	} else if err = dir.Mkdir(temp, 0o700); err == nil {
		_ = dir.Chmod(temp, to.Mode)
	}
	if err != nil {
		return err
	}
	return dir.Rename(temp, name)
}
