package attachments

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
)

// Pruner removes the files that have outlived retention.attachments, once it has announced them.
type Pruner struct {
	Store  *store.Store
	Log    *zap.Logger
	Notify Notify
	// Config returns the config in force.
	Config func() *config.Config
}

// Serve prunes at once, and then hourly or four times in the retention, until ctx ends.
func (p Pruner) Serve(ctx context.Context) error {
	var pruned time.Time
	for {
		retention := p.Config().Retention.Attachments
		interval := min(max(retention/4, time.Second), time.Hour)
		if time.Since(pruned) >= interval {
			if err := p.prune(ctx, retention); err != nil {
				p.Log.Warn("cannot remove old attachments", zap.Error(err))
			}
			pruned = time.Now()
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(interval, routine.UntilIdleLook())): // So that a shorter retention soon takes effect.
		}
	}
}

// prune also forgets the files that somebody else has removed, which frees their part of the quota.
func (p Pruner) prune(ctx context.Context, retention time.Duration) error {
	if believed, err := p.Store.BelievesClock(time.Now()); !believed {
		return err
	}
	notice := noticePeriod(retention)
	isEarly := func(a store.Attachment) bool {
		return a.At.IsZero() || !a.Announced.IsZero() || time.Since(a.At) < retention-notice
	}
	all, err := p.Store.Attachments()
	if slices.ContainsFunc(all, func(a store.Attachment) bool { return !isEarly(a) }) {
		err = p.Store.Write(func(tx *store.Tx) error {
			current, err := tx.Attachments() // One may have arrived again meanwhile.
			when := "in " + inWords(notice) + " (retention.attachments)"
			return errors.Join(err, p.Notify.announce(tx, slices.DeleteFunc(current, isEarly), when))
		})
	}
	for _, a := range all {
		if ctx.Err() != nil {
			break
		}
		_, missing := os.Lstat(filepath.Join(a.Workspace, a.Path))
		age := time.Since(a.At)
		expired := age >= retention && announcedFor(a, notice)
		if a.At.IsZero() || expired || age >= inUse && errors.Is(missing, fs.ErrNotExist) {
			err = errors.Join(err, remove(p.Store, a))
		}
	}
	return err
}

// remove forgets a file, and deletes it if it is still as it arrived.
// It goes through a Root, because an agent may have put links in its workspace.
func remove(db *store.Store, a store.Attachment) error {
	root, err := os.OpenRoot(a.Workspace)
	if err == nil {
		defer root.Close()
	}
	ours := err == nil && isAsSaved(root, a)
	// The file is deleted inside the write, so that this cannot race with the same file arriving again.
	return db.Write(func(tx *store.Tx) error {
		if removed, err := tx.RemoveAttachment(a); err != nil || !removed || !ours {
			return err
		}
		return root.Remove(a.Path)
	})
}

func isAsSaved(root *os.Root, a store.Attachment) bool {
	if info, err := root.Lstat(a.Path); err != nil || !info.Mode().IsRegular() || info.Size() != a.Size {
		return false
	}
	file, err := root.OpenFile(a.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, a.Size+1))
	return err == nil && unchanged(a.Path, content)
}
