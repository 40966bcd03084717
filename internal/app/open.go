package app

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"path/filepath"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/endpoint"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/channel/webchat"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/memory"
	"github.com/vigil/vigil/internal/memory/history"
	"github.com/vigil/vigil/internal/page"
	"github.com/vigil/vigil/internal/policy"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/browser"
	"github.com/vigil/vigil/internal/tool/calendar"
	"github.com/vigil/vigil/internal/tool/mail"
	"github.com/vigil/vigil/internal/tool/settings"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/internal/tool/web"
	"github.com/vigil/vigil/internal/trace"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/internal/undo/files"
	"github.com/vigil/vigil/pkg/chat"
)

// open builds every part and starts none.
func open(o Options, cfg *config.Config) (_ *Daemon, err error) {
	o.Host = cmp.Or(o.Host, &Host{})
	d := &Daemon{options: o, level: zap.NewAtomicLevel(), terminal: terminal.NewChannel(), done: make(chan struct{})}
	d.log = d.newLog()
	if d.store, err = store.Open(o.Home.State()); err != nil {
		return nil, err
	}
	d.wireDelivery()
	d.wireEngine()
	d.wirePolicy()
	d.wireRecords()
	d.wireScheduler()
	d.inbox = &inbox.Inbox{Engine: d.engine, Store: d.store, Outbox: d.outbox, Log: d.log, Config: d.config}
	d.endpoint = &endpoint.Channel{
		Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, TerminalAttached: d.terminal.Attached,
	}
	d.wireCommands()
	if err := errors.Join(d.configure(cfg), d.sessions.MaskAddresses(d.store.Reader)); err != nil {
		d.store.Close()
		return nil, err
	}
	return d, nil
}

// newLog returns a logger that masks secrets, or a silent one if the options name no log.
func (d *Daemon) newLog() *zap.Logger {
	if d.options.Log == nil {
		return zap.NewNop()
	}
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	masked := zapcore.Lock(zapcore.AddSync(d.secrets.Writer(d.options.Log)))
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(format), masked, d.level))
}

// wireDelivery builds the outbox, and the page's chat and sessions.
func (d *Daemon) wireDelivery() {
	d.outbox = outbox.New(outbox.Options{
		Store:   d.store,
		Secrets: &d.secrets,
		Log:     d.log,
		Channel: d.channel,
		Owner:   func(db *store.Reader) (chat.Address, error) { return access.OwnerChat(d.config(), db) },
	})
	d.webChat = webchat.New(webchat.Options{
		Store: d.store, Folder: d.options.Home.State(), Secrets: &d.secrets, Changed: d.shown.Fire,
		Reports: &webchat.Reports{Outbox: d.outbox, Config: d.config, TerminalAttached: d.terminal.Attached},
	})
	d.sessions = &page.Sessions{Store: d.store, Secrets: &d.secrets, Config: d.config, Serving: d.servingPage}
}

// wireEngine builds the engine, and the parts of tools that outlive a reload.
func (d *Daemon) wireEngine() {
	d.engine = run.New(run.Options{Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log})
	d.engine.SetWork(store.Compact, history.Compact)
	d.engine.SetWork(store.Interpret, run.OneRequest(interpret.Request))
	d.browsers = browser.NewPool(filepath.Join(d.options.Home.State(), "browser"))
	d.engine.OnTreeEnd(mail.SettleCursor)
	d.engine.OnTreeEnd(mail.ForgetAttempts)
}

// wirePolicy builds the guard and the policy, which decide what runs may do.
func (d *Daemon) wirePolicy() {
	d.ledger = undo.NewLedger(d.store)
	d.ledger.Add(undo.Acts)
	d.ledger.Add(calendar.Kind(func() *calendar.Client { return d.parts.Load().calendar }))
	d.ledger.Add(mail.Kind(func() *mail.Client { return d.parts.Load().mail }))
	d.fileUndo = files.New(files.Options{
		Home:   d.options.Home,
		Store:  d.store,
		Outbox: d.outbox,
		Ledger: d.ledger,
		Limits: func() files.Limits { return files.LimitsOf(d.config()) },
	})
	d.guard = guard.New(guard.Options{
		Engine:  d.engine,
		Store:   d.store,
		Outbox:  d.outbox,
		Secrets: &d.secrets,
		Log:     d.log,
		Track:   d.fileUndo.Track,
	})
	d.outside = policy.New(policy.Options{
		Engine: d.engine, Secrets: &d.secrets, Guard: d.guard,
		IsPrivate: func(ctx context.Context, as access.Identity, host string, dialled netip.Addr) bool {
			return d.parts.Load().web.For(as).Refuses(ctx, host, dialled)
		},
	})
	d.engine.SetPolicy(d.fileUndo.Around(d.outside))
}

// wireRecords builds the keepers of memory and traces, and what undoes changes.
func (d *Daemon) wireRecords() {
	d.memory = memory.NewKeeper(memory.Options{
		Engine:  d.engine,
		Store:   d.store,
		Outbox:  d.outbox,
		Secrets: &d.secrets,
		Log:     d.log,
		Track:   d.fileUndo.Track,
	})
	d.traces = trace.New(trace.Options{Store: d.store, Log: d.log, Config: d.config})
	d.engine.OnTreeEnd(d.traces.TreeEnded)
	d.engine.OnSpeechEnd(d.traces.SpeechEnded)
	d.undoer = &undo.Undoer{Ledger: d.ledger, Engine: d.engine, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log}
	d.undoer.Register()
	d.ledger.Add(settings.Changes(d.options.Home))
}

// wireScheduler builds the scheduler. Its callbacks load the parts at each call, so they follow a reload.
func (d *Daemon) wireScheduler() {
	d.scheduler = schedule.New(schedule.Options{
		Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log, Setup: d.engine.Setup,
		Ledger: d.ledger, Reading: d.guard.Reading, Watch: d.heartbeatFile.Watch,
		Fetch: func(ctx context.Context, url string, as access.Identity) (web.Document, error) {
			return d.parts.Load().web.For(as).Fetch(ctx, url)
		},
		Network: func(as access.Identity) shell.Network { return d.parts.Load().keys.Network(as.Grant) },
		NewMail: func(ctx context.Context, position string, filter mail.Filter) (string, string, error) {
			return d.parts.Load().mail.Matching(ctx, position, filter)
		},
		AwaitMail: func(ctx context.Context, arrived func(), failed func(error)) {
			d.parts.Load().mail.Await(ctx, arrived, failed)
		},
	})
}

func (d *Daemon) config() *config.Config { return d.engine.Setup().Config }
