package daemon

import (
	"context"
	"fmt"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/feature/credentials"
	"github.com/vigil/vigil/internal/feature/history"
	"github.com/vigil/vigil/internal/feature/interpret"
	"github.com/vigil/vigil/internal/feature/mailcursor"
	"github.com/vigil/vigil/internal/feature/manual"
	"github.com/vigil/vigil/internal/feature/memory"
	"github.com/vigil/vigil/internal/feature/outside"
	"github.com/vigil/vigil/internal/feature/people"
	"github.com/vigil/vigil/internal/feature/prompt"
	"github.com/vigil/vigil/internal/feature/proofread"
	"github.com/vigil/vigil/internal/feature/settings"
	"github.com/vigil/vigil/internal/feature/skills"
	"github.com/vigil/vigil/internal/feature/standin"
	"github.com/vigil/vigil/internal/models"
	"github.com/vigil/vigil/internal/port"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tools/browser"
	"github.com/vigil/vigil/internal/tools/calendar"
	"github.com/vigil/vigil/internal/tools/files"
	"github.com/vigil/vigil/internal/tools/mail"
	"github.com/vigil/vigil/internal/tools/mcp"
	"github.com/vigil/vigil/internal/tools/web"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/sandbox"
	"github.com/vigil/vigil/workspace"
)

// parts are the clients that one version of the config calls for.
type parts struct {
	cfg       *config.Config
	links     map[string]*link
	hostTools []agent.Tool
	models    *models.Set
	mcp       *mcp.Hub
	ports     map[string]*port.Port
	// guestWeb reaches no private address, whatever the owner's may.
	web, guestWeb *web.Client
	mail          *mail.Client
	// sharedCalendar lacks the private calendars, and is nil if there are no others.
	calendar, sharedCalendar *calendar.Client
	secrets                  *secret.Masker
	proxy                    *proxy.Proxy
	browsers                 *browser.Pool
	keys                     *credentials.Keyring
	outside                  *outside.Rules
	skills                   skills.Cache
}

// configure puts a config in force, or changes nothing. Connections whose settings are the same are kept.
func (d *Daemon) configure(cfg *config.Config) (err error) {
	d.secrets.Add(cfg.Secrets()...)
	old := d.parts.Load()
	p := &parts{cfg: cfg, hostTools: d.options.Host.Tools, secrets: &d.secrets, mail: mail.New(cfg.Tools.Mail), calendar: calendar.New(cfg.Tools.Calendars, cfg.Location())}
	p.proxy, p.outside = proxy.New(proxy.Options{}), d.outside
	if shared := slices.DeleteFunc(slices.Clone(cfg.Tools.Calendars), func(c config.Calendar) bool { return c.Private }); len(shared) > 0 {
		p.sharedCalendar = calendar.New(shared, cfg.Location())
	}
	if p.links, err = d.newLinks(cfg, old); err != nil {
		return err
	}
	if old != nil {
		p.mcp = old.mcp.With(cfg.MCPServers)
	} else {
		p.mcp = mcp.New(cfg.MCPServers, mcp.Logins{Home: cfg.Home, Secrets: &d.secrets, Changed: d.signInChanged}, d.log)
	}
	if p.web, err = web.New(cfg.Tools.Web); err != nil {
		return err
	}
	if p.guestWeb, err = web.New(config.Web{Search: cfg.Tools.Web.Search}); err != nil {
		return err
	}
	if p.keys, err = credentials.New(cfg, d.store, p.proxy, p.web.AllowsPrivate); err != nil {
		return err
	}
	if p.models, err = models.NewWith(cfg.Models, d.options.Host.Models, d.log); err != nil {
		return err
	}
	p.models.PriceEmbeddings(cfg.Embeddings)
	if err := workspace.Create(cfg.DefaultAgent().Workspace); err != nil {
		return fmt.Errorf("create the workspace: %w", err)
	}
	if err := d.level.UnmarshalText([]byte(cfg.LogLevel)); err != nil {
		return err
	}
	p.ports = d.newPorts(cfg, old)
	p.browsers = d.browsers
	p.browsers.Configure(browser.Settings{Program: browser.Find(cfg.Tools.Browser.Program), Idle: cfg.Tools.Browser.IdleTimeout, Guard: p.web})
	d.parts.Store(p)
	d.engine.Configure(&runs.Setup{
		Config: cfg, Models: p.models, Sandbox: NewSandbox(cfg.Home), Guard: d.guard.Sandbox, Read: d.inbox.Read, Compact: history.Compact,
		Interpret: interpret.Request,
		Features: []runs.Feature{d.guard.OutsideFeature, prompt.Feature, manual.Feature, people.Feature, settings.Feature, proofread.Feature(p.fileChecks),
			p.listSkills, p.keys.Feature, memory.Feature, p.offerTools, d.mailAndCalendarActions(p), d.scheduler.Feature, d.guard.Feature, d.outside.Feature, standin.Feature(d.outbox), history.Feature},
	})
	return nil
}

// NewSandbox returns the sandbox of a home, in which no grant reaches its config, keys or state.
func NewSandbox(home config.Home) *sandbox.Sandbox {
	return access.NewSandbox(home)
}

func (p *parts) listSkills(_ context.Context, run *runs.Active) error {
	if run.Kind != store.Task && run.As.Grant.Tools.Has("read_file") {
		found, _ := p.skillsOf(run) // `vigil skills` shows the problems.
		run.Instruct(skills.Prompt(found))
	}
	return nil
}

func (p *parts) offerTools(ctx context.Context, run *runs.Active) error {
	grant := run.As.Grant
	run.Offer(files.Tools(run.Files, p.secrets)...)
	run.Offer(p.execTool(run))
	if run.As.Shared && p.sharedCalendar != nil {
		run.Offer(p.sharedCalendar.Tool())
	}
	if run.As.Visitor() {
		run.Offer(p.guestWeb.Tools()...)
		return nil
	}
	run.Offer(p.webFor(run.As).Tools()...)
	run.Offer(p.hostTools...)
	p.offerBrowser(run)
	if len(p.cfg.Tools.Mail) > 0 {
		run.Offer(p.mail.Tool(mailcursor.Of(run)))
	}
	if len(p.cfg.Tools.Calendars) > 0 {
		run.Offer(p.calendar.Tool())
	}
	if len(p.cfg.MCPServers) > 0 && run.Kind != store.Task {
		p.mcp.Ready(ctx)
		p.mcp.Offer(run, grant.Tools.Has, run.Approve)
	}
	return nil
}
