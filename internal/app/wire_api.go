package app

import (
	"context"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/api/orders"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/store"
)

// wireCommands adds every operation. Their slash commands stand in the menu in this order.
func (d *Daemon) wireCommands() {
	s := &api.Service{Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Config: d.config}
	s.AddRuns()
	s.AddStatus(d.health)
	s.AddOutbox()
	orders.Add(s, d.scheduler)
	s.AddTraces()
	s.AddRequests()
	changes.AddUndo(s, d.undoer)
	changes.AddFiles(s, d.guard)
	s.AddSessions(d.sessions)
	s.AddPairing()
	s.AddScripts()
	s.AddTerminal()
	s.AddReload(func() error { return d.reloadNow(context.Background()) })
	s.AddNeeds(api.Sources{
		Health:   d.health,
		TryModel: func(ctx context.Context, name string) error { return d.parts.Load().models.Try(ctx, name) },
		ForPage:  guard.BesideDiff,
		Obstacle: guard.Obstacle,
		FailingOrders: func(c api.Call, faults []store.Fault) ([]api.Trouble, error) {
			return orders.Failing(d.scheduler, c, faults)
		},
	})
	s.AddEditor(api.Editor{Setup: d.engine.Setup, Secrets: &d.secrets, Saved: func(path string, before, after []byte) {
		d.guard.OwnerSaved(path, before, after)
		d.scheduler.Saved(after)
	}})
	s.AddAgents(d.engine.AvailableTools)
	d.api = s
	d.inbox.Slash = s
}

func (d *Daemon) follower() api.Follower {
	return api.Follower{Store: d.store, Shown: &d.shown, Config: d.config, Health: d.health, Engine: d.engine}
}
