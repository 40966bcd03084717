package app

import (
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/memory"
	"github.com/vigil/vigil/internal/memory/history"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/policy/credentials"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/prompt/skills"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/tool/browser"
	"github.com/vigil/vigil/internal/tool/calendar"
	"github.com/vigil/vigil/internal/tool/files"
	"github.com/vigil/vigil/internal/tool/mail"
	"github.com/vigil/vigil/internal/tool/manual"
	"github.com/vigil/vigil/internal/tool/mcp"
	"github.com/vigil/vigil/internal/tool/settings"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/internal/tool/web"
	"github.com/vigil/vigil/workspace"
)

// parts are the clients that one version of the config calls for.
type parts struct {
	cfg      *config.Config
	links    map[string]*link
	models   *model.Set
	mcp      *mcp.Hub
	ports    map[string]*Port
	web      *web.Clients
	mail     *mail.Client
	calendar *calendar.Client
	proxy    *proxy.Proxy
	keys     *credentials.Keyring
	skills   skills.Cache
}

// configure puts a config in force, or changes nothing. Connections whose settings are the same are kept.
func (d *Daemon) configure(cfg *config.Config) (err error) {
	d.secrets.Add(cfg.Secrets()...)
	old := d.parts.Load()
	p := &parts{
		cfg:      cfg,
		mail:     mail.New(cfg.Tools.Mail).WithSignIns(d.signIns(cfg)).In(cfg.Location()),
		calendar: calendar.New(cfg.Tools.Calendars, cfg.Location()).WithSignIns(d.signIns(cfg)),
		proxy:    proxy.New(proxy.Options{}),
	}
	if p.links, err = d.newLinks(cfg, old); err != nil {
		return err
	}
	if old != nil {
		p.mcp = old.mcp.With(cfg.MCPServers)
	} else {
		p.mcp = mcp.New(cfg.MCPServers, d.signIns(cfg), d.log)
	}
	if p.web, err = web.NewClients(cfg.Tools.Web); err != nil {
		return err
	}
	if p.keys, err = credentials.New(cfg, d.store, p.proxy, p.web.Owners.AllowsPrivate); err != nil {
		return err
	}
	if p.models, err = model.New(cfg.Models, d.options.Host.Models, d.log); err != nil {
		return err
	}
	p.models.WithSignIns(d.signIns(cfg)).PriceEmbeddings(cfg.Embeddings)
	p.models.PriceSpeech(cfg.Speech)
	if err := workspace.Create(cfg.DefaultAgent().Workspace); err != nil {
		return fmt.Errorf("create the workspace: %w", err)
	}
	if err := d.level.UnmarshalText([]byte(cfg.LogLevel)); err != nil {
		return err
	}
	p.ports = d.newPorts(cfg, old)
	d.browsers.Configure(browser.Settings{
		Program: browser.Find(cfg.Tools.Browser.Program), Idle: cfg.Tools.Browser.IdleTimeout, Guard: p.web.Owners,
	})
	p.web.Keys = p.keys.Keys
	if d.browsers.Available() {
		p.web.Renderer = d.browsers.Render
	}
	d.parts.Store(p)
	d.engine.Configure(&run.Setup{
		Config: cfg, Models: p.models, Sandbox: access.NewSandbox(cfg), Features: d.features(p),
	})
	return nil
}

// features lists what equips each run. The prompt's sections come in this order.
func (d *Daemon) features(p *parts) []run.Feature {
	network := func(run *run.Handle) shell.Network {
		network := d.outside.Supervise(run, p.keys.Network(run.As.Grant))
		if network.Hooks != nil || len(network.Keys) > 0 { // Otherwise its commands use no proxy.
			network.Hooks = d.ledger.For(run).RecordRequests(network.Hooks)
		}
		return network
	}
	return []run.Feature{
		prompt.Feature,
		manual.Feature,
		prompt.People,
		settings.Feature(d.ledger),
		d.undoer.Feature,
		files.Proofread(schedule.FileCheck, p.skills.FileCheck),
		p.skills.Feature,
		p.keys.Feature,
		memory.Feature,
		shell.Feature(network),
		p.web.Feature,
		run.HostTools(d.options.Host.Tools),
		d.browsers.Feature(p.keys.Keys, &d.secrets),
		p.mcp.Feature,
		p.mail.Feature(d.store, &d.secrets, d.ledger),
		d.ledger.RecordActs,
		p.calendar.Feature(p.cfg, d.ledger),
		d.scheduler.Feature,
		run.FallbackNotices(d.outbox),
		history.Feature,
		files.Feature(&d.secrets),
	}
}
