package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// StopRuns does `vigil stop all` in a home where no daemon is running.
type StopRuns func(ctx context.Context, home config.Home) error

// prepareDatabase checks the staged database, brings it up to date for its new home, and settles its open work.
func prepareDatabase(
	ctx context.Context, staged config.Home, oldHome string, home config.Home, stopRuns StopRuns,
) (report []string, err error) {
	err = store.Inspect(staged.State(), (*store.Reader).CheckIntegrity)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("its database is unsound, so try another backup: %w", err)
	}
	db, err := store.OpenCopy(staged.State(), oldHome, filepath.Join(string(staged), homeDir))
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, db.Close()) }()
	runs, runsErr := db.CountOpenRuns()
	messages, messagesErr := db.CountAllOutgoing()
	moveErr := db.Write(func(tx *store.Tx) error { return tx.MoveWorkspaces(oldHome, string(home)) })
	err = cmp.Or(runsErr, messagesErr, moveErr)
	fate := "They go on at the next start."
	if err == nil && stopRuns != nil {
		fate = "They were dropped, as they may have been done since; --resume keeps them."
		err = dropOpenWork(ctx, staged, db, stopRuns)
	}
	if runs+messages > 0 {
		report = append(report, fmt.Sprintf("Open runs: %d. Unsent messages: %d. %s", runs, messages, fate))
	}
	return append(report, "Jobs, paired users and approvals are as they were then: "+
		"see `vigil jobs`, `vigil pair list` and `vigil approvals`."), err
}

// dropOpenWork stops runs as `vigil stop all` does, so that the schedules which wait for them go on.
// The backup's own config may not load here, and any will do, since no model is called.
func dropOpenWork(ctx context.Context, staged config.Home, db *store.Store, stopRuns StopRuns) error {
	if err := config.Save(staged, &config.Config{Models: []config.Model{{Provider: "llama.cpp"}}}); err != nil {
		return err
	}
	if err := db.Write(dropWaiting); err != nil { // Or a stopped turn would hand its input to a new one.
		return err
	}
	if err := stopRuns(ctx, staged); err != nil {
		return err
	}
	return db.Write(dropWaiting)
}

// dropWaiting also notes the time, or what was answered since the backup would be read and answered again.
func dropWaiting(tx *store.Tx) error {
	err := tx.DropWaiting()
	for _, p := range channel.Platforms {
		if p.ReadsHistory {
			err = cmp.Or(err, store.RestoredAt.Set(tx, p.Name, time.Now()))
		}
	}
	return err
}
