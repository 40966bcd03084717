// Package app wires Vigil's parts together, and starts and stops them.
package app

import (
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
	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/channel/endpoint"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/channel/webchat"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/memory"
	"github.com/vigil/vigil/internal/page"
	"github.com/vigil/vigil/internal/policy"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/store/backup"
	"github.com/vigil/vigil/internal/store/diskspace"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool/browser"
	"github.com/vigil/vigil/internal/trace"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/internal/undo/files"
)

// ErrAlreadyRunning is returned when another daemon holds the home.
var ErrAlreadyRunning = errors.New(
	"another Vigil is running in this home; stop it first, or talk to it with `vigil chat`")

// Options say where and how a daemon runs.
type Options struct {
	Home config.Home
	// Log receives the log, with secrets masked. Nil discards it.
	Log io.Writer
	// Console receives what the person at the machine must see, such as a pairing code. Nil discards it.
	Console io.Writer
	// TerminalOnly leaves the heartbeat, jobs and listening to the platforms off, for a daemon that serves one
	// question.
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
	engine    *run.Engine
	inbox     *inbox.Inbox
	api       *api.Service
	guard     *guard.Guard
	ledger    *undo.Ledger
	undoer    *undo.Undoer
	fileUndo  *files.Keeper
	memory    *memory.Keeper
	outside   *policy.Gate
	scheduler *schedule.Scheduler
	traces    *trace.Keeper
	terminal  *terminal.Channel
	webChat   *webchat.Channel
	sessions  *page.Sessions
	browsers  *browser.Pool
	// endpoint is the channel "api". It is there without a port too, since orders made through it go on reporting.
	endpoint *endpoint.Channel
	// heartbeatFile tells the scheduler of edits.
	heartbeatFile disk.Watcher
	// parts follow the config, and are replaced when it changes.
	parts       atomic.Pointer[parts]
	configError atomic.Pointer[string]
	// reloads takes requests to look at the config at once. Each is closed when that is done.
	reloads chan chan struct{}
	// shown is fired when something that open pages show has changed outside the store.
	shown routine.Signal

	// started is zero in a daemon that was opened only to run one operation.
	started time.Time
	done    chan struct{}
	err     error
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
	backup.CleanWorkDirs(o.Home)
	document.KeepCodeIn(filepath.Join(o.Home.State(), "pdfium"))
	d, err := open(o, cfg)
	if err != nil {
		return nil, err
	}
	cleanup = append(cleanup, d.store.Close, d.heartbeatFile.Close, func() error { d.browsers.Close(); return nil })
	// A full disk has to show before anything is sent, or every restart would send the same message and fail to
	// record it.
	if err := d.store.Write(func(tx *store.Tx) error { return store.LastStart.Set(tx, time.Now()) }); err != nil {
		return nil, err
	}
	if err := errors.Join(d.fileUndo.Recover(), d.ledger.Recover(ctx)); err != nil {
		return nil, err
	}
	if err := d.guard.Recover(cfg, d.fileUndo); err != nil {
		return nil, err
	}
	if err := d.offerPairing(cfg); err != nil {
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

	d.started, d.reloads = time.Now(), make(chan chan struct{})
	server := control.Server{
		Do: d.api.Do, Say: d.say, Subscribe: d.engine.Subscribe, Follow: d.follower().Follow,
		Attach: d.terminal.Attach, Chat: d.webChat.Handler(),
	}
	loops := []func(context.Context) error{
		d.store.Watch, d.engine.Serve, d.outbox.Serve, d.traces.Serve,
		d.undoer.Serve, d.fileUndo.Serve,
		attachments.Pruner{Store: d.store, Log: d.log, Config: d.config, Notify: d.outbox.Notify}.Serve,
		func(ctx context.Context) error { return server.Serve(ctx, socket) },
		func(ctx context.Context) error { return d.terminal.Listen(ctx, &link{Inbox: d.inbox}) },
		func(ctx context.Context) error { return d.webChat.Listen(ctx, &link{Inbox: d.inbox}) },
		func(ctx context.Context) error { return d.followConfig(ctx, loaded) },
	}
	if !o.TerminalOnly {
		space := diskspace.Watcher{Store: d.store, Outbox: d.outbox, Config: d.config, Measure: disk.Measure}
		backups := backup.Daily{Store: d.store, Outbox: d.outbox, Log: d.log, Config: d.config}
		loops = append(loops, d.scheduler.Serve, d.memory.Serve, space.Serve, backups.Serve)
		loops = append(loops, func(ctx context.Context) error { return routine.FollowClock(ctx, d.scheduler.Wake) })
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
	lock := flock.New(home.LockFile())
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s: %w", home, ErrAlreadyRunning)
	}
	return lock, err
}
