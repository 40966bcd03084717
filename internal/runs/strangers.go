package runs

import (
	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/config"
)

// stopStrangers stops the runs of users whom the config no longer lets in.
// A channel that is left out altogether has shut out nobody in particular, and may come back.
func (e *Engine) stopStrangers(cfg *config.Config) error {
	channels := map[string]bool{}
	for name := range cfg.Channels.All() {
		channels[name] = true
	}
	return e.Store.Write(func(tx *store.Tx) error {
		people, err := access.Load(cfg, tx.Reader)
		if err != nil {
			return err
		}
		open, err := tx.OpenRuns()
		for _, run := range open {
			if user := run.Rights.User; err == nil && channels[user.Channel] && !people.Admits(user) {
				err = e.Stop(tx, run)
			}
		}
		return err
	})
}
