package app

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/chat"
)

// Client runs operations through the home's daemon if one is running, and else on the store itself.
func Client(home config.Home) api.Client {
	return func(ctx context.Context, req api.Request) (api.Response, error) {
		response, err := control.Client{Home: home}.Do(ctx, req)
		if errors.Is(err, control.ErrNotRunning) {
			return doAtRest(ctx, home, req)
		}
		return response, err
	}
}

func doAtRest(ctx context.Context, home config.Home, req api.Request) (api.Response, error) {
	cfg, err := config.Load(home)
	if err != nil {
		return api.Response{}, err
	}
	d, err := open(Options{Home: home}, cfg)
	if err != nil {
		return api.Response{}, err
	}
	response, err := d.doAlone(ctx, req)
	return response, errors.Join(err, d.store.Close())
}

// doAlone runs an operation in a daemon that was not started. One that uses undo's journal holds the home's lock,
// as the journal has one writer, and first enters what a crash has left in it.
func (d *Daemon) doAlone(ctx context.Context, req api.Request) (api.Response, error) {
	if req.Op == changes.PreviewUndo.Name || req.Op == api.Decide.Name {
		lock, err := lockHome(ctx, d.options.Home)
		if err != nil {
			return api.Response{}, err
		}
		defer lock.Close()
		if err := d.fileUndo.Recover(); err != nil {
			return api.Response{}, err
		}
	}
	return d.api.Do(ctx, req)
}

func (d *Daemon) say(text string) (run string, err error) {
	m := chat.Incoming{Key: rand.Text(), Address: chat.Terminal, From: chat.User{ID: chat.Terminal.Chat}, Text: text}
	if err := d.inbox.Receive(context.Background(), m); err != nil {
		return "", err
	}
	return d.store.SeenRun(inbox.Key(m))
}
