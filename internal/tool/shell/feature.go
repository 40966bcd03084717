package shell

import (
	"context"
	"path/filepath"

	"github.com/vigil/vigil/internal/run"
)

// Feature offers exec. network returns the way out for a run's commands.
func Feature(network func(*run.Handle) Network) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		cfg, grant := run.Setup.Config, run.As.Grant
		guarded := run.Sandbox.Protects()
		host := Host{
			Cache:             CacheFor(filepath.Join(cfg.Home.State(), "cache"), grant, guarded),
			Start:             run.StartProcess,
			BackgroundTimeout: cfg.Tools.Background.Timeout,
		}
		run.Offer(host.Tool(run.Sandbox, grant, network(run.Handle)))
		return nil
	}
}
