package app

import (
	"github.com/vigil/vigil/internal/channel/endpoint"
)

// endpoint returns the channel "api". It is there without a port too, since orders
// that were made through it go on reporting.
func (d *Daemon) endpoint() *endpoint.Channel {
	d.apiChannel.CompareAndSwap(nil, &endpoint.Channel{
		Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, TerminalAttached: d.terminal.Attached,
	})
	return d.apiChannel.Load()
}
