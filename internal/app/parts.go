package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/memory"
	"github.com/vigil/vigil/internal/memory/history"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/policy"
	"github.com/vigil/vigil/internal/policy/credentials"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/prompt/skills"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool/browser"
	"github.com/vigil/vigil/internal/tool/calendar"
	"github.com/vigil/vigil/internal/tool/files"
	"github.com/vigil/vigil/internal/tool/mail"
	"github.com/vigil/vigil/internal/tool/manual"
	"github.com/vigil/vigil/internal/tool/mcp"
	"github.com/vigil/vigil/internal/tool/settings"
	"github.com/vigil/vigil/internal/tool/web"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/workspace"
)

// parts are the clients that one version of the config calls for.
type parts struct {
	cfg       *config.Config
	links     map[string]*link
	hostTools []agent.Tool
	models    *model.Set
	mcp       *mcp.Hub
	ports     map[string]*Port
	// guestWeb reaches no private address, whatever the owner's may.
	web, guestWeb *web.Client
	mail          *mail.Client
	// sharedCalendar lacks the private calendars, and is nil if there are no others.
	calendar, sharedCalendar *calendar.Client
	secrets                  *secret.Masker
	proxy                    *proxy.Proxy
	browsers                 *browser.Pool
	keys                     *credentials.Keyring
	outside                  *policy.Rules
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
	if p.models, err = model.NewWith(cfg.Models, d.options.Host.Models, d.log); err != nil {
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
	d.engine.Configure(&run.Setup{
		Config: cfg, Models: p.models, Sandbox: NewSandbox(cfg.Home), Guard: d.guard.Sandbox, Read: d.inbox.Read, Compact: history.Compact,
		Interpret: interpret.Request,
		Features: []run.Feature{d.guard.OutsideFeature, prompt.Feature, manual.Feature, prompt.People, settings.Feature, files.Proofread(p.fileChecks),
			p.listSkills, p.keys.Feature, memory.Feature, p.offerTools, d.mailAndCalendarActions(p), d.scheduler.Feature, d.guard.Feature, d.outside.Feature, run.FallbackNotices(d.outbox), history.Feature},
	})
	return nil
}

// NewSandbox returns the sandbox of a home, in which no grant reaches its config, keys or state.
func NewSandbox(home config.Home) *sandbox.Sandbox {
	return access.NewSandbox(home)
}

func (p *parts) listSkills(_ context.Context, run *run.Active) error {
	if run.Kind != store.Explore && run.As.Grant.Tools.Has("read_file") {
		found, _ := p.skillsOf(run) // `vigil skills` shows the problems.
		run.Instruct(skills.Prompt(found))
	}
	return nil
}

func (p *parts) offerTools(ctx context.Context, run *run.Active) error {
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
		run.Offer(p.mail.Tool(mail.CursorOf(run)))
	}
	if len(p.cfg.Tools.Calendars) > 0 {
		run.Offer(p.calendar.Tool())
	}
	if len(p.cfg.MCPServers) > 0 && run.Kind != store.Explore {
		p.mcp.Ready(ctx)
		p.mcp.Offer(run, grant.Tools.Has, run.Approve)
	}
	return nil
}
