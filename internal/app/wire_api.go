package app

import (
	"slices"

	"github.com/vigil/vigil/internal/api/command"
)

func (d *Daemon) wireCommands() {
	d.inbox.Table = slices.Concat(d.engine.Commands(), d.ownCommands(), d.needsCommands(), d.scriptCommands(), d.scheduler.Commands(), d.traces.Commands(),
		d.engine.RequestCommands(), d.guard.Commands(), d.editorCommands(), d.sessions.Commands(),
		command.Table{d.inbox.PairCommand(), d.calendarReceipts.Command()})
}
