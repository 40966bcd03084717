// Package attachments keeps the files that people send in chats. Each is stored once, in the workspace,
// within a quota and for a limited time. None is removed before its chat has been told.
//
// A file's name begins with a hash of its content, and the store lists the files that were saved. Only a listed
// file that is unchanged is ever removed, so whatever a person or a model made of it, or put beside it, stays.
package attachments

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	folder        = "attachments"
	maxNameLength = 100
	day           = 24 * time.Hour
	// inUse is how long a file cannot be pushed out by another once it is announced. Its turn may still need it.
	inUse = 10 * time.Minute
)

// ErrNoRoom is returned for a file that would leave the database too little of the disk.
var ErrNoRoom = errors.New("the disk is nearly full")

// measure is replaced in tests.
var measure = disk.Measure

// Folder is the attachments of one workspace.
type Folder struct {
	Store     *store.Store
	Files     *sandbox.Files
	Workspace string
	// Guest makes it share one quota with all other guests' workspaces.
	Guest     bool
	Retention config.Retention
	// Chat sends the files, and is told through Notify before any is removed.
	Chat   chat.Address
	Notify Notify
	// CanMove is set if the model has a command with which to keep a file.
	CanMove bool
}

// Save stores a file, and returns its path in the workspace. Older files make room for it if the quota is used up.
// Saving the same file again, as after a crash, only renews it.
func (f Folder) Save(name string, data []byte) (saved string, err error) {
	file := store.Attachment{Workspace: f.Workspace, Path: path.Join(folder, safeName(name, data)), Guest: f.Guest,
		Size: int64(len(data)), At: time.Now(), Chat: f.Chat}
	if space, err := measure(f.Workspace); err == nil && !space.CanSpare(file.Size) {
		return "", ErrNoRoom
	}
	quota, setting := int64(f.Retention.AttachmentsMiB)<<20, "retention.attachments_mib"
	if f.Guest {
		quota, setting = int64(f.Retention.GuestAttachmentsMiB)<<20, "retention.guest_attachments_mib"
	}
	if file.Size > quota {
		return "", fmt.Errorf("it is larger than the %d MiB that %s allows", quota>>20, setting)
	}
	// The record comes first, so that a crash leaves no file that is never removed.
	var evicted []store.Attachment
	var fits bool
	err = f.Store.Write(func(tx *store.Tx) error {
		all, err := tx.Attachments()
		if err != nil {
			return err
		}
		// Files are announced while a quarter of the room is left, so that they can go when it is needed.
		next, _ := makeRoom(all, file, quota/4*3)
		if err := f.Notify.announce(tx, next, "when new ones need their room ("+setting+")"); err != nil {
			return err
		}
		evicted, fits = makeRoom(all, file, quota)
		tooSoon := func(a store.Attachment) bool { return !announcedFor(a, inUse) }
		if !fits || slices.ContainsFunc(evicted, tooSoon) {
			fits = false
			return nil
		}
		for i := range evicted {
			evicted[i].At = time.Time{}
			err = errors.Join(err, tx.SetAttachment(evicted[i]))
		}
		return errors.Join(err, tx.SetAttachment(file))
	})
	if err != nil {
		return "", err
	}
	if !fits {
		return "", fmt.Errorf("the %d MiB that %s allows are taken by files that have just arrived or been announced; "+
			"send it again in ten minutes", quota>>20, setting)
	}
	for _, old := range evicted {
		_ = remove(f.Store, old) // Prune tries again, and logs a failure.
	}
	return file.Path, f.Files.WriteFile(file.Path, data)
}

// makeRoom returns the files that have to go for a new one to fit a quota, and whether it then does. It takes the
// oldest of whichever workspace holds the most, so that one guest cannot push out the files of the others.
func makeRoom(all []store.Attachment, file store.Attachment, quota int64) (evicted []store.Attachment, fits bool) {
	total, held := file.Size, map[string]int64{file.Workspace: file.Size}
	evictable := map[string][]store.Attachment{}
	for _, a := range all {
		sameQuota := a.Guest == file.Guest && (file.Guest || a.Workspace == file.Workspace)
		sameFile := a.Workspace == file.Workspace && a.Path == file.Path
		if a.At.IsZero() || !sameQuota || sameFile {
			continue
		}
		total += a.Size
		held[a.Workspace] += a.Size
		evictable[a.Workspace] = append(evictable[a.Workspace], a)
	}
	for total > quota {
		fullest := file.Workspace
		for workspace, size := range held {
			if size > held[fullest] {
				fullest = workspace
			}
		}
		if len(evictable[fullest]) == 0 {
			return evicted, false
		}
		oldest := evictable[fullest][0]
		evictable[fullest] = evictable[fullest][1:]
		total -= oldest.Size
		held[fullest] -= oldest.Size
		evicted = append(evicted, oldest)
	}
	return evicted, true
}

// lifetime tells a model how long a file stays, and what to do if the user wants it for longer.
func (f Folder) lifetime() string {
	text := "[Files in " + folder + "/ are removed after " + inWords(f.Retention.Attachments) + ". "
	if f.CanMove {
		return text + "If the user wants one kept, move it out of there with exec (mv).]"
	}
	return text + "You cannot keep one for longer, so say that if the user wants it kept.]"
}

// safeName makes a sender's file name harmless in a path and a shell.
// The hash in front keeps one file from replacing another.
func safeName(name string, content []byte) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, path.Base(strings.ReplaceAll(name, `\`, "/")))
	return hashPrefix(content) + clip.Tail(name, maxNameLength)
}

func hashPrefix(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%x-", sum[:4])
}

// unchanged reports whether a saved file still has the content that it was named for.
func unchanged(saved string, content []byte) bool {
	return strings.HasPrefix(path.Base(saved), hashPrefix(content))
}
