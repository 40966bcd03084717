package daemon

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/outbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/webhook"
	"github.com/vigil/vigil/pkg/config"
)

const webhooksFault = "webhooks"

// newWebhooks is nil if no port is to be open. A server outlives a change to its hooks, which it reads at each request.
func (d *Daemon) newWebhooks(cfg *config.Config, old *parts) *webhook.Server {
	switch address := cfg.Webhooks.Address(); {
	case address == "" || d.options.TerminalOnly:
		return nil
	case old != nil && old.webhooks != nil && old.webhooks.Address == address:
		return old.webhooks
	default:
		return &webhook.Server{Address: address, Report: d.reportWebhooks, Handler: &webhook.Handler{Config: d.config, Accept: d.scheduler.Accept, Log: d.log}}
	}
}

func (d *Daemon) reportWebhooks(problem error) {
	if problem != nil {
		d.log.Error("webhooks are off", zap.Error(problem))
	}
	_ = d.store.Write(func(tx *store.Tx) error { // A store that fails stops the daemon.
		if problem == nil {
			return d.outbox.Recovered(tx, outbox.ToOwner, webhooksFault, webhooksFault)
		}
		return d.outbox.Fault(tx, outbox.ToOwner, webhooksFault, webhooksFault,
			fmt.Sprintf("⚠️ Webhooks are off: %v. Free the port, or change webhooks.listen in config.json.", problem))
	})
}
