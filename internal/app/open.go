package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/channel/terminal"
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
	"github.com/vigil/vigil/pkg/chat"
)

// open builds every part and starts none.
func open(o Options, cfg *config.Config) (_ *Daemon, err error) {
	o.Host = cmp.Or(o.Host, &Host{})
	d := &Daemon{options: o, level: zap.NewAtomicLevel(), log: zap.NewNop(), terminal: terminal.NewChannel(), done: make(chan struct{})}
	if o.Log != nil {
		format := zap.NewProductionEncoderConfig()
		format.EncodeTime = zapcore.ISO8601TimeEncoder
		d.log = zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(format), zapcore.Lock(zapcore.AddSync(d.secrets.Writer(o.Log))), d.level))
	}
	if d.store, err = store.Open(o.Home.State()); err != nil {
		return nil, err
	}
	d.outbox = outbox.New(outbox.Options{Store: d.store, Secrets: &d.secrets, Log: d.log, Channel: d.channel,
		Owner: func(db *store.Reader) (chat.Address, error) { return access.OwnerChat(d.config(), db) }})
	d.webChat = d.newWebChat()
	d.sessions = &page.Sessions{Store: d.store, Secrets: &d.secrets, Config: d.config, Serving: d.servingPage}
	d.engine = run.New(run.Options{Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log})
	d.engine.SetWork(store.Compact, history.Compact)
	d.engine.SetWork(store.Interpret, run.OneRequest(interpret.Request))
	d.browsers = browser.NewPool(filepath.Join(o.Home.State(), "browser"))
	d.engine.OnTreeEnd(mail.SettleCursor)
	mail.Register(d.engine)
	d.calendarReceipts = undo.New(undo.Options{Store: d.store, Outbox: d.outbox, Calendar: func() *calendar.Client { return d.parts.Load().calendar }})
	d.engine.AddKind(settings.Kind)
	d.guard = guard.New(guard.Options{Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log,
		Rescheduled: func() { d.scheduler.Wake() }})
	d.outside = policy.New(policy.Options{Engine: d.engine, Secrets: &d.secrets, Guard: d.guard})
	d.engine.SetPolicy(d.outside)
	d.memory = memory.NewKeeper(memory.Options{Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log})
	d.traces = trace.New(trace.Options{Store: d.store, Log: d.log, Config: d.config})
	d.engine.OnTreeEnd(d.traces.TreeEnded)
	d.scheduler = schedule.New(schedule.Options{
		Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log, Setup: d.engine.Setup,
		Fetch: func(ctx context.Context, url string, as access.Identity) (web.Document, error) {
			return d.parts.Load().web.For(as).Fetch(ctx, url)
		},
		Network: func(as access.Identity) shell.Network { return d.parts.Load().keys.Network(as.Grant) },
		NewMail: func(ctx context.Context, position string) (string, string, error) {
			return d.parts.Load().mail.Since(ctx, position)
		},
	})
	d.inbox = &inbox.Inbox{Engine: d.engine, Store: d.store, Outbox: d.outbox, Log: d.log, Config: d.config}
	d.wireCommands()
	if err := errors.Join(d.configure(cfg), d.sessions.MaskAddresses(d.store.Reader)); err != nil {
		d.store.Close()
		return nil, err
	}
	return d, nil
}

func (d *Daemon) config() *config.Config { return d.engine.Setup().Config }
