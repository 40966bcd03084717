package app

import (
	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/channel/webchat"
)

func (d *Daemon) newWebChat() *webchat.Channel {
	return webchat.New(webchat.Options{Store: d.store, Folder: d.options.Home.State(), Secrets: &d.secrets, Changed: d.shown.Fire,
		Reports: &webchat.Reports{Outbox: d.outbox, Config: d.config, TerminalAttached: d.terminal.Attached}})
}

// reportHere is how `vigil chat` takes the reports back from the page.
func reportHere(c command.Call) (command.Answer, error) {
	return command.Answer{}, access.SetLocalChat(c.Tx, c.Caller.Chat)
}
