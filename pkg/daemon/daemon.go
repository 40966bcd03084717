// Package daemon runs the whole of Vigil inside another program, which may add its own tools, channels and models.
package daemon

import (
	"context"
	"io"

	"github.com/vigil/vigil/internal/app"
	settings "github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/llm"
)

// Options say where and how a daemon runs.
type Options struct {
	Home config.Home
	// Log receives the log, with secrets masked. Nil discards it.
	Log io.Writer
	// Host, if set, adds a program's own tools, channels and models.
	Host *Host
}

// Host is what a program that embeds Vigil adds to it. The config still decides who may use each part.
type Host struct {
	// Tools are offered to the runs whose grant allows them, and never to guests.
	// A list of tools in the config can name one once host.tools declares it.
	Tools []agent.Tool
	// Channels are keyed by the first part of their addresses.
	// Each serves while host.channels lists it, with its users.
	Channels map[string]chat.Channel
	// Models answer in place of the config's models of the same names,
	// which still give the window, price and fallbacks.
	Models map[string]llm.Model
}

// Daemon is a running Vigil.
type Daemon struct{ running *app.Daemon }

// Start loads the home's config, resumes unfinished work and serves until ctx ends.
// It returns once the command line can reach the daemon.
func Start(ctx context.Context, o Options) (*Daemon, error) {
	running, err := app.Start(ctx, app.Options{Home: settings.Home(o.Home), Log: o.Log, Host: (*app.Host)(o.Host)})
	if err != nil {
		return nil, err
	}
	return &Daemon{running}, nil
}

// Wait returns once the daemon has stopped: nil if its context ended, or else why it could not go on.
// Unfinished work stays in the store for the next start.
func (d *Daemon) Wait() error { return d.running.Wait() }
