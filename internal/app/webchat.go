package app

import (
	"github.com/vigil/vigil/internal/channel/webchat"
)

func (d *Daemon) newWebChat() *webchat.Channel {
	return webchat.New(webchat.Options{Store: d.store, Folder: d.options.Home.State(),
		Secrets: &d.secrets, Changed: d.shown.Fire,
		Reports: &webchat.Reports{Outbox: d.outbox, Config: d.config, TerminalAttached: d.terminal.Attached}})
}
