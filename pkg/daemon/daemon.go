// Package daemon wires Vigil's parts together, and starts and stops them.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/attachments"
	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/control"
	"github.com/vigil/vigil/internal/diskspace"
	"github.com/vigil/vigil/internal/feature/calendarundo"
	"github.com/vigil/vigil/internal/feature/dashboard"
	"github.com/vigil/vigil/internal/feature/guard"
	"github.com/vigil/vigil/internal/feature/mailcursor"
	"github.com/vigil/vigil/internal/feature/mailsend"
	"github.com/vigil/vigil/internal/feature/memory"
	"github.com/vigil/vigil/internal/feature/outside"
	"github.com/vigil/vigil/internal/feature/scheduler"
	"github.com/vigil/vigil/internal/feature/settings"
	"github.com/vigil/vigil/internal/feature/trace"
	"github.com/vigil/vigil/internal/feature/webchat"
	"github.com/vigil/vigil/internal/inbox"
	"github.com/vigil/vigil/internal/outbox"
	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tempdir"
	"github.com/vigil/vigil/internal/terminal"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tools/browser"
	"github.com/vigil/vigil/internal/tools/calendar"
	"github.com/vigil/vigil/internal/tools/shell"
	"github.com/vigil/vigil/internal/tools/web"
	"github.com/vigil/vigil/internal/wake"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/config"
)

// ErrAlreadyRunning is returned when another daemon holds the home.
var ErrAlreadyRunning = errors.New("another Vigil is running in this home; stop it first, or talk to it with `vigil chat`")

// Options say where and how a daemon runs.
type Options struct {
	Home config.Home
	// Log receives the log, with secrets masked. Nil discards it.
	Log io.Writer
	// Console receives what the person at the machine must see, such as a pairing code. Nil discards it.
	Console io.Writer
	// TerminalOnly leaves the heartbeat, jobs and listening to the platforms off, for a daemon that serves one question.
	TerminalOnly bool
	// Host, if set, adds a program's own tools, channels and models.
	Host *Host
}

// Daemon is a running Vigil.
type Daemon struct {
	options Options
	level   zap.AtomicLevel
	log     *zap.Logger
	secrets secret.Masker

	store     *store.Store
	outbox    *outbox.Outbox
	engine    *runs.Engine
	inbox     *inbox.Inbox
	guard     *guard.Guard
	memory    *memory.Keeper
	outside   *outside.Rules
	scheduler *scheduler.Scheduler
	traces    *trace.Keeper
	terminal  *terminal.Channel
	webChat   *webchat.Channel
	sessions  *dashboard.Sessions
	browsers  *browser.Pool
	// parts follow the config, and are replaced when it changes.
	parts       atomic.Pointer[parts]
	configError atomic.Pointer[string]
	// shown is fired when something that open pages show has changed outside the store.
	shown wake.Signal

	// started is zero in a daemon that was opened only to run a command.
	started time.Time
	done    chan struct{}
	err     error

	calendarReceipts *calendarundo.Keeper
}

// Start loads the home's config, resumes unfinished work and serves until ctx ends.
// It returns once the control socket accepts connections.
func Start(ctx context.Context, o Options) (_ *Daemon, err error) {
	var cleanup []func() error
	closeAll := func() (err error) {
		for _, f := range slices.Backward(cleanup) {
			err = errors.Join(err, f())
		}
		return err
	}
	defer func() {
		if err != nil {
			_ = closeAll()
		}
	}()

	loaded := configVersion(o.Home) // Before it is loaded, so that no edit slips between the two.
	cfg, err := config.Load(o.Home)
	if err != nil {
		return nil, err
	}
	lock, err := lockHome(ctx, o.Home)
	if err != nil {
		return nil, err
	}
	cleanup = append(cleanup, lock.Close)
	tempdir.Clean(o.Home)
	d, err := open(o, cfg)
	if err != nil {
		return nil, err
	}
	cleanup = append(cleanup, d.store.Close, func() error { d.browsers.Close(); return nil })
	// A full disk has to show before anything is sent, or every restart would send the same message and fail to record it.
	if err := d.store.Write(func(tx *store.Tx) error { return tx.SetNote("started", time.Now().Format(time.RFC3339Nano)) }); err != nil {
		return nil, err
	}
	if err := errors.Join(d.guard.Recover(), d.offerPairing(cfg)); err != nil {
		return nil, err
	}
	socket, err := control.Listen(o.Home)
	if err != nil {
		return nil, err
	}
	// Until now `vigil dashboard` could only leave its token in the store.
	if err := d.sessions.MaskAddresses(d.store.Reader); err != nil {
		return nil, errors.Join(err, socket.Close())
	}

	d.started = time.Now()
	server := control.Server{Command: d.command, Say: d.say, Subscribe: d.engine.Subscribe, Follow: d.follow, Attach: d.terminal.Attach, Chat: d.webChat.Handler()}
	loops := []func(context.Context) error{
		d.store.Watch, d.engine.Serve, d.outbox.Serve, d.traces.Serve, d.calendarReceipts.Serve,
		attachments.Pruner{Store: d.store, Log: d.log, Config: d.config}.Serve,
		func(ctx context.Context) error { return server.Serve(ctx, socket) },
		func(ctx context.Context) error { return d.terminal.Listen(ctx, &link{Inbox: d.inbox}) },
		func(ctx context.Context) error { return d.webChat.Listen(ctx, &link{Inbox: d.inbox}) },
		func(ctx context.Context) error { return d.followConfig(ctx, loaded) },
	}
	if !o.TerminalOnly {
		loops = append(loops, d.scheduler.Serve, d.memory.Serve, diskspace.Watcher{Store: d.store, Outbox: d.outbox, Config: d.config, Measure: diskspace.Measure}.Serve)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range loops {
		group.Go(func() error { return loop(ctx) })
	}
	d.log.Info("started", zap.String("version", Version()), zap.String("home", string(o.Home)))
	go func() {
		d.err = errors.Join(group.Wait(), closeAll())
		d.log.Info("stopped")
		close(d.done)
	}()
	return d, nil
}

// Wait returns once the daemon has stopped: nil if its context ended, or else why it could not go on.
// Unfinished work stays in the store for the next start.
func (d *Daemon) Wait() error {
	<-d.done
	return d.err
}

// lockHome waits a moment, for a daemon that is on its way out.
func lockHome(ctx context.Context, home config.Home) (*flock.Flock, error) {
	if err := os.MkdirAll(home.State(), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lock := flock.New(filepath.Join(home.State(), "lock"))
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s: %w", home, ErrAlreadyRunning)
	}
	return lock, err
}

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
	d.sessions = &dashboard.Sessions{Store: d.store, Secrets: &d.secrets, Config: d.config, Serving: d.servingPage}
	d.engine = runs.New(runs.Options{Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log})
	d.browsers = browser.NewPool(filepath.Join(o.Home.State(), "browser"))
	d.engine.OnTreeEnd(mailcursor.Settle)
	mailsend.Register(d.engine)
	d.calendarReceipts = calendarundo.New(calendarundo.Options{Store: d.store, Outbox: d.outbox, Calendar: func() *calendar.Client { return d.parts.Load().calendar }})
	d.engine.AddKind(settings.Kind)
	d.guard = guard.New(guard.Options{Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log,
		Rescheduled: func() { d.scheduler.Wake() }})
	d.outside = outside.New(outside.Options{Engine: d.engine, Secrets: &d.secrets, Named: d.guard.Named})
	d.memory = memory.NewKeeper(memory.Options{Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log})
	d.traces = trace.New(trace.Options{Store: d.store, Log: d.log, Config: d.config})
	d.engine.OnTreeEnd(d.traces.TreeEnded)
	d.scheduler = scheduler.New(scheduler.Options{
		Engine: d.engine, Store: d.store, Outbox: d.outbox, Secrets: &d.secrets, Log: d.log, Setup: d.engine.Setup,
		Fetch: func(ctx context.Context, url string, as access.Identity) (web.Document, error) {
			return d.parts.Load().webFor(as).Fetch(ctx, url)
		},
		Network: func(as access.Identity) shell.Network { return d.parts.Load().keys.Network(as.Grant) },
		NewMail: func(ctx context.Context, position string) (string, string, error) {
			return d.parts.Load().mail.Since(ctx, position)
		},
	})
	d.inbox = &inbox.Inbox{Engine: d.engine, Store: d.store, Outbox: d.outbox, Log: d.log, Config: d.config}
	d.inbox.Table = slices.Concat(d.engine.Commands(), d.ownCommands(), d.needsCommands(), d.scriptCommands(), d.scheduler.Commands(), d.traces.Commands(),
		d.engine.RequestCommands(), d.guard.Commands(), d.editorCommands(), d.sessions.Commands(),
		command.Table{d.inbox.PairCommand(), d.calendarReceipts.Command()})
	if err := errors.Join(d.configure(cfg), d.sessions.MaskAddresses(d.store.Reader)); err != nil {
		d.store.Close()
		return nil, err
	}
	return d, nil
}

func (d *Daemon) config() *config.Config { return d.engine.Setup().Config }
