package app

import (
	"context"
	"errors"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
)

const (
	// configPoll is how often config.json is looked at while it is being edited, or cannot be watched.
	configPoll  = time.Second
	configFault = "config.json"
	// reloadPatience ends the wait for a daemon that is stopping.
	reloadPatience = 20 * time.Second
)

// fileVersion tells one state of a file from another. A missing file has the zero version.
type fileVersion struct{ size, modified int64 }

func configVersion(home config.Home) fileVersion {
	info, err := os.Stat(home.ConfigFile())
	if err != nil {
		return fileVersion{}
	}
	return fileVersion{info.Size(), info.ModTime().UnixNano()}
}

// followConfig keeps the configured connections going, and reloads config.json once an edit has stood for one poll.
func (d *Daemon) followConfig(ctx context.Context, loaded fileVersion) error {
	running := services{}
	defer running.keep(ctx, nil)
	var watcher disk.Watcher
	defer watcher.Close()
	for seen := loaded; ; {
		running.keep(ctx, d.wantedServices())
		edited, wait := watcher.Watch(d.options.Home.ConfigFile()), routine.UntilIdleLook()
		if edited == nil || seen != loaded || configVersion(d.options.Home) != loaded {
			edited, wait = nil, configPoll
		}
		var asked chan struct{}
		select {
		case <-ctx.Done():
			return nil
		case asked = <-d.reloads:
		case <-edited:
		case <-time.After(wait):
		}
		now := configVersion(d.options.Home)
		if (now == seen || asked != nil) && now != loaded {
			loaded = now
			if err := d.reload(); err != nil {
				return err
			}
		}
		if asked != nil {
			close(asked)
		}
		seen = now
	}
}

// reloadNow returns once the config as it is now is in force, or says why it is not.
func (d *Daemon) reloadNow(ctx context.Context) error {
	if d.started.IsZero() {
		return nil // It has just been loaded.
	}
	ctx, cancel := context.WithTimeout(ctx, reloadPatience)
	defer cancel()
	done := make(chan struct{})
	select {
	case d.reloads <- done:
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-ctx.Done():
		return errors.New("the daemon has not reloaded its config; see `vigil status`")
	}
	if problem := d.configError.Load(); problem != nil && *problem != "" {
		return errors.New(d.secrets.Mask(*problem))
	}
	return nil
}

// reload returns an error only if the store fails. A bad edit keeps the old config, and the owner is told.
func (d *Daemon) reload() error {
	cfg, problem := config.Load(d.options.Home)
	if problem == nil {
		problem = d.configure(cfg)
	}
	var text string
	if problem != nil {
		text = problem.Error()
		d.log.Error("config not reloaded", zap.Error(problem))
	} else {
		d.log.Info("config reloaded")
		d.shown.Fire()
		d.outbox.Retry()
		d.memory.Wake()
		d.scheduler.Wake()
		if err := d.offerPairing(cfg); err != nil {
			return err
		}
	}
	d.configError.Store(&text)
	return d.store.Write(func(tx *store.Tx) error {
		if problem == nil {
			return d.outbox.Recovered(tx, outbox.ToOwner, configFault, configFault)
		}
		return d.outbox.Problems(tx, configFault, "⚠️ I kept the old config, because the new one does not load.",
			outbox.Problem{Cause: d.secrets.Mask(text), Text: text})
	})
}

func (d *Daemon) wantedServices() map[any]func(context.Context) {
	p := d.parts.Load()
	wanted := p.mcp.Services()
	for _, l := range p.links {
		if !d.options.TerminalOnly {
			wanted[l] = func(ctx context.Context) { d.listen(ctx, l) }
		}
	}
	for _, port := range p.ports {
		wanted[port] = port.Serve
	}
	return wanted
}

// services are long-running connections, each with the function that stops it and waits.
type services map[any]func()

// keep stops what is no longer wanted before it starts what is new, so that a bot never has two pollers.
func (s services) keep(ctx context.Context, wanted map[any]func(context.Context)) {
	for key, stop := range s {
		if wanted[key] == nil {
			stop()
			delete(s, key)
		}
	}
	for key, run := range wanted {
		if s[key] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		done := make(chan struct{})
		go func() {
			defer close(done)
			run(ctx)
		}()
		s[key] = func() {
			cancel()
			<-done
		}
	}
}
