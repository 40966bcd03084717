package app

import (
	"context"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
)

// availableTools names the tools that are set up for an identity, whatever its grant.
func (d *Daemon) availableTools(as access.Identity) []string {
	names, err := d.engine.AvailableTools(context.Background(), as)
	if err != nil {
		d.log.Error("an agent's tools could not be listed", zap.Error(err))
	}
	return names
}
