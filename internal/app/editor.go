package app

import (
	"context"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/command"
)

// editorCommands are behind the page's editor and its picture of the agents.
func (d *Daemon) editorCommands() command.Table {
	files := api.Editor{Setup: d.engine.Setup, Secrets: &d.secrets, Saved: func(path string, before, after []byte) {
		d.guard.OwnerSaved(path, before, after)
		d.scheduler.Reread()
	}}
	return append(files.Commands(), api.GrantsCommand(d.availableTools))
}

// availableTools names the tools that are set up for an identity, whatever its grant.
func (d *Daemon) availableTools(as access.Identity) []string {
	names, err := d.engine.AvailableTools(context.Background(), as)
	if err != nil {
		d.log.Error("an agent's tools could not be listed", zap.Error(err))
	}
	return names
}
