package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/config"
)

// portIsFree says why a daemon could not open a port. One that is running says so itself.
func portIsFree(ctx context.Context, cfg *config.Config, key, address string) error {
	if _, err := Status(ctx, cfg.Home); address == "" || !errors.Is(err, control.ErrNotRunning) {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; free the port, or change %s.listen in config.json", err, key)
	}
	return listener.Close()
}

// takenPorts leaves out the endpoint's port, which has a check of its own.
func takenPorts(ctx context.Context, cfg *config.Config) (findings []Finding) {
	for _, port := range []struct{ key, address string }{
		{"dashboard", cfg.Dashboard.Listen}, {"webhooks", cfg.Webhooks.Address()},
	} {
		if err := portIsFree(ctx, cfg, port.key, port.address); err != nil {
			findings = append(findings, Problem.of(port.key, "%v", err))
		}
	}
	return findings
}
