package app

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/prompt/skills"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/mcp"
	"github.com/vigil/vigil/internal/tool/web"
)

// webFor returns the client for an identity's fetches and watches, with its keys.
func (p *parts) webFor(as access.Identity) *web.Client {
	if as.Visitor() {
		return p.guestWeb
	}
	client := p.web.With(p.keys.Keys(as.Grant))
	if p.browsers.Available() && as.Grant.Tools.Has("browser") {
		return client.Rendering(p.browsers.Render)
	}
	return client
}

func (p *parts) skillsOf(run *run.Active) ([]skills.Skill, []skills.Problem) {
	grant := run.As.Grant
	return p.skills.Load(grant, run.Setup.Trusted(grant), skills.Keys{Configured: run.Setup.Config.Credentials, Granted: grant.Credentials})
}

// signInChanged tells the owner once that a sign-in has lapsed, across restarts too, and once that it works again.
func (d *Daemon) signInChanged(server string, lapsed bool) {
	origin := "MCP server " + server
	err := d.store.Write(func(tx *store.Tx) error {
		if !lapsed {
			return d.outbox.Recovered(tx, outbox.ToOwner, origin, origin)
		}
		return d.outbox.Fault(tx, outbox.ToOwner, "sign-in to "+server, origin,
			fmt.Sprintf("⚠️ The sign-in to the %s has lapsed, so its tools do not work. On Vigil's machine, run: %s", origin, mcp.LoginCommand(server)))
	})
	if err != nil {
		d.log.Error("the state of a sign-in could not be stored", zap.Error(err))
	}
}
