package run

import (
	"errors"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// stopStrangers stops the runs of users whom the config no longer lets in, and withdraws what those have queued.
// Users of a channel that the config leaves out altogether keep their runs, since the channel may come back.
func (e *Engine) stopStrangers(cfg *config.Config) error {
	channels := map[string]bool{}
	for name := range cfg.AllChannels() {
		channels[name] = true
	}
	return e.Store.Write(func(tx *store.Tx) error {
		people, err := access.Load(cfg, tx.Reader)
		if err != nil {
			return err
		}
		shutOut := func(run store.Run) bool {
			return channels[run.Rights.User.Channel] && !people.Admits(run.Rights.User)
		}
		open, err := tx.OpenRuns()
		for _, run := range open {
			if err == nil && shutOut(run) {
				err = e.Stop(tx, run)
			}
		}
		if err != nil {
			return err
		}
		return e.withdrawMessages(tx, shutOut)
	})
}

// withdrawMessages drops what the chosen runs have queued, even if they have ended.
func (e *Engine) withdrawMessages(tx *store.Tx, chosen func(store.Run) bool) error {
	queue, err := tx.Queue()
	if err != nil {
		return err
	}
	for _, m := range queue {
		run, err := tx.Run(m.Run)
		if err == nil && chosen(run) {
			_, err = e.Outbox.Withdraw(tx, m.To, m.Key)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}
