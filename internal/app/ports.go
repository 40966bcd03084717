package app

import (
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/api/setup"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/page"
	"github.com/vigil/vigil/internal/schedule/trigger"
	"github.com/vigil/vigil/internal/store"
)

// newPorts returns the ports that are to be open, under their keys in the config.
// A port outlives any change but that of its address, since its service reads the config at each request.
func (d *Daemon) newPorts(cfg *config.Config, old *parts) map[string]*Port {
	ports := map[string]*Port{}
	add := func(key, address, off string, service Service) {
		switch {
		case address == "" || d.options.TerminalOnly:
		case old != nil && old.ports[key] != nil && old.ports[key].Address == address:
			ports[key] = old.ports[key]
		default:
			ports[key] = &Port{
				Address: address,
				Service: service,
				Log:     d.log,
				Report:  func(problem error) { d.reportPort(key, off, problem) },
			}
		}
	}
	add("webhooks", cfg.Webhooks.Address(), "Webhooks are off",
		&trigger.Webhook{Config: d.config, Accept: d.scheduler.Accept, Log: d.log})
	add("api", cfg.API.Address(), "The OpenAI-compatible endpoint is off", d.endpoint)
	add("dashboard", cfg.Dashboard.Listen, "The page is off", page.Site{Sessions: d.sessions, Daemon: page.Daemon{
		Client: d.api.Do, Follow: d.follower().Follow, Chat: d.webChat.Handler(),
		Setup: setup.Client(d.options.Home, d.reloadNow),
	}})
	return ports
}

// servingPage says why a sign-in link would lead nowhere.
func (d *Daemon) servingPage() error {
	page := d.parts.Load().ports["dashboard"]
	switch {
	case d.config().Dashboard.Listen == "":
		return errors.New(`the daemon serves no page; add "dashboard": {"listen": "127.0.0.1:8780"} to config.json, ` +
			"or run `vigil dashboard` on its machine")
	case page == nil || d.started.IsZero():
		return control.ErrNotRunning
	}
	return page.Problem()
}

func (d *Daemon) reportPort(key, off string, problem error) {
	if problem != nil {
		d.log.Error("a port cannot be opened", zap.String("for", key), zap.Error(problem))
	}
	_ = d.store.Write(func(tx *store.Tx) error { // A store that fails stops the daemon.
		if problem == nil {
			return d.outbox.Recovered(tx, outbox.ToOwner, key, key)
		}
		notice := fmt.Sprintf("⚠️ %s: %v. Free the port, or change %s.listen in config.json.", off, problem, key)
		return d.outbox.Fault(tx, outbox.ToOwner, key, key, notice)
	})
}
