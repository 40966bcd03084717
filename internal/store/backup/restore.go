package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// Restore puts a backup in place, and returns what the owner should know. It changes nothing
// until the whole backup has been checked, and keeps what it replaces in the state folder.
//
// Work that was open at the time may have been done since, so it is dropped unless stopRuns is nil.
func Restore(ctx context.Context, home config.Home, file string, stopRuns StopRuns) (report []string, err error) {
	archive, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	if err := os.MkdirAll(home.State(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(home.LockFile()) // The daemon's, so none can start meanwhile.
	defer lock.Close()
	if held, err := lock.TryLock(); !held {
		return nil, cmp.Or(err,
			fmt.Errorf("nothing was restored, because Vigil is running in %s; stop it, and restore again", home))
	}
	scratch, err := workDirForRestore(home)
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	staged := scratch.Name()

	m, err := unpack(ctx, archive, staged)
	if err == nil {
		report, err = prepareDatabase(ctx, config.Home(staged), m.Home, home, stopRuns)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was restored from %s: %w", file, err)
	}
	kept, err := os.MkdirTemp(home.State(), "restore-"+time.Now().Format(stampLayout)+"-")
	if err != nil {
		return nil, err
	}
	syscall.Sync()
	if err := swap(home, staged, kept); err != nil {
		_ = os.Remove(kept) // It is empty, unless a move could not be undone.
		return nil, fmt.Errorf("nothing was restored from %s: %w", file, err)
	}
	if m.SizeLimit > 0 {
		report = append(report, keepLargeFiles(home, kept, m.SizeLimit))
	}
	syscall.Sync()
	return slices.Concat([]string{
		fmt.Sprintf("Restored %s as it was on %s.", home, m.Created.Format("2006-01-02 at 15:04 MST")),
		"What it replaced is kept in " + kept + ".",
	}, report, m.advice(home, kept)), nil
}

type move struct{ from, to string }

// swap moves what is in the way to kept, and the staged files into the home. If one move fails, it undoes the others.
func swap(home config.Home, staged, kept string) error {
	entries, err := os.ReadDir(filepath.Join(staged, homeDir))
	if err != nil {
		return err
	}
	var moves []move
	for _, suffix := range []string{"", "-wal", "-shm"} { // An old log must never meet the new database.
		name := store.FileName + suffix
		moves = append(moves, move{filepath.Join(home.State(), name), filepath.Join(kept, name)})
	}
	moves = append(moves, move{filepath.Join(staged, databaseName), filepath.Join(home.State(), store.FileName)})
	for _, entry := range entries {
		place := filepath.Join(string(home), entry.Name())
		moves = append(moves, move{place, filepath.Join(kept, entry.Name())},
			move{filepath.Join(staged, homeDir, entry.Name()), place})
	}
	if copies, _ := os.ReadDir(filepath.Join(staged, outsideDir)); len(copies) > 0 {
		moves = append(moves, move{filepath.Join(staged, outsideDir), filepath.Join(kept, "outside-workspaces")})
	}
	migrated, err := migratedContents(home, staged)
	if err != nil {
		return err
	}
	moves = append(moves, migrated...)
	var done []move
	for _, m := range moves {
		switch err := os.Rename(m.from, m.to); {
		case err == nil:
			done = append(done, m)
		case !errors.Is(err, fs.ErrNotExist):
			for _, m := range slices.Backward(done) {
				err = errors.Join(err, os.Rename(m.to, m.from))
			}
			return err
		}
	}
	return nil
}

// migratedContents returns the moves for the contents that a migration took out of an old backup's database for undo.
// They are named by their hashes, so they join those that the home has.
func migratedContents(home config.Home, staged string) (moves []move, _ error) {
	from := filepath.Join(filepath.Dir(filepath.Join(staged, databaseName)), "undo", "contents")
	to := filepath.Join(home.State(), "undo", "contents")
	contents, _ := os.ReadDir(from) // Most backups have none.
	if len(contents) == 0 {
		return nil, nil
	}
	for _, content := range contents {
		moves = append(moves, move{filepath.Join(from, content.Name()), filepath.Join(to, content.Name())})
	}
	return moves, os.MkdirAll(to, 0o700)
}

// keepLargeFiles moves back from kept the files that were too large for the backup, and returns a line for the report.
func keepLargeFiles(home config.Home, kept string, limit int64) string {
	line := fmt.Sprintf("The backup holds no file of %d bytes or more.", limit)
	root, err := os.OpenRoot(string(home)) // A link in the backup must not lead a file out of the home.
	if err != nil {
		return line
	}
	defer root.Close()
	from, _ := filepath.Rel(string(home), kept)
	moved := 0
	_ = fs.WalkDir(os.DirFS(kept), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasPrefix(name, store.FileName) || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // What cannot be moved stays in kept.
		}
		info, infoErr := entry.Info()
		_, placeErr := root.Lstat(name)
		if infoErr == nil && info.Size() >= limit && errors.Is(placeErr, fs.ErrNotExist) &&
			root.Rename(filepath.Join(from, name), name) == nil {
			moved++
		}
		return nil
	})
	return fmt.Sprintf("%s Such files that were here, and stay in their folders: %d.", line, moved)
}

// advice names what is left for the owner to do.
func (m manifest) advice(home config.Home, kept string) (lines []string) {
	for i, dir := range m.Outside {
		lines = append(lines, fmt.Sprintf(
			"The workspace %s lies outside the home, and was left alone. The backup's copy is in %s.",
			dir, filepath.Join(kept, "outside-workspaces", strconv.Itoa(i+1))))
	}
	if text, _ := os.ReadFile(home.ConfigFile()); m.Home != string(home) && bytes.Contains(text, []byte(m.Home+"/")) {
		lines = append(lines, fmt.Sprintf("config.json still names paths in the old home, %s; correct them.", m.Home))
	}
	if _, err := config.Load(home); err != nil {
		lines = append(lines, "The config does not load here yet: "+err.Error())
	}
	return lines
}
