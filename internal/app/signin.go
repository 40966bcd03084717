package app

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/store"
)

func (d *Daemon) signIns(cfg *config.Config) signin.Store {
	return signin.Store{Home: cfg.Home, Secrets: &d.secrets, Changed: d.signInChanged}
}

// signInChanged tells the owner once that a sign-in has lapsed, across restarts too, and once that it works again.
func (d *Daemon) signInChanged(subject signin.Subject, lapsed bool) {
	origin := subject.String()
	err := d.store.Write(func(tx *store.Tx) error {
		if !lapsed {
			return d.outbox.Recovered(tx, outbox.ToOwner, origin, origin)
		}
		notice := fmt.Sprintf("⚠️ The sign-in to the %s has lapsed, so its tools do not work. "+
			"On Vigil's machine, run: %s", origin, subject.Command())
		return d.outbox.Fault(tx, outbox.ToOwner, "sign-in to "+subject.Name, origin, notice)
	})
	if err != nil {
		d.log.Error("the state of a sign-in could not be stored", zap.Error(err))
	}
}
