package app

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/mcp"
)

// signInChanged tells the owner once that a sign-in has lapsed, across restarts too, and once that it works again.
func (d *Daemon) signInChanged(server string, lapsed bool) {
	origin := "MCP server " + server
	err := d.store.Write(func(tx *store.Tx) error {
		if !lapsed {
			return d.outbox.Recovered(tx, outbox.ToOwner, origin, origin)
		}
		notice := fmt.Sprintf("⚠️ The sign-in to the %s has lapsed, so its tools do not work. "+
			"On Vigil's machine, run: %s", origin, mcp.LoginCommand(server))
		return d.outbox.Fault(tx, outbox.ToOwner, "sign-in to "+server, origin, notice)
	})
	if err != nil {
		d.log.Error("the state of a sign-in could not be stored", zap.Error(err))
	}
}
