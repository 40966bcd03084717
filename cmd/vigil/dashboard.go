package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/api/setup"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/page"
	"github.com/vigil/vigil/internal/routine"
)

// firstConfigPoll is how often the page of an empty home looks for a config.
const firstConfigPoll = 100 * time.Millisecond

func dashboardCommand() *cobra.Command {
	var port uint16
	serve := &cobra.Command{
		Use: "dashboard", Short: "Serve the page on this machine: set-up, chat, requests, standing orders and traces",
		Args: cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
			return serveDashboard(cmd, home, port)
		}),
	}
	serve.Flags().Uint16Var(&port, "port", 0, "the port on 127.0.0.1 (default: the last one, or any that is free)")
	serve.AddCommand(signInCommands()...)
	return serve
}

func serveDashboard(cmd *cobra.Command, home config.Home, port uint16) error {
	operations, client := app.Client(home), control.Client{Home: home}
	// ready is closed once the token is masked, and an empty home has its daemon.
	ready := make(chan struct{})
	apply := func(ctx context.Context) error {
		select {
		case <-ready:
			return reload(ctx, home)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	server, err := page.Listen(home, port, page.Daemon{
		Client: operations, Follow: client.Follow, Chat: client.Chat(), Setup: setup.Client(home, apply),
	})
	if err != nil {
		return err
	}
	if !connect.IsEmpty(home) {
		if err := server.Register(cmd.Context(), operations); err != nil {
			return err
		}
		close(ready)
		cmd.Println(server.URL)
		cmd.PrintErrln("Open that address, and keep it to yourself. Ctrl-C closes the dashboard.")
		return server.Serve(cmd.Context())
	}

	cmd.Println(server.URL + "#setup")
	cmd.PrintErrln("Open that address to set Vigil up, and keep it to yourself. Vigil then runs here until Ctrl-C.")
	group, ctx := errgroup.WithContext(cmd.Context())
	cmd.SetContext(ctx)
	group.Go(func() error { return server.Serve(ctx) })
	group.Go(func() error {
		for connect.IsEmpty(home) { // The page writes it, or `vigil init` in another terminal.
			if !routine.Sleep(ctx, firstConfigPoll) {
				return nil
			}
		}
		if err := server.Register(ctx, operations); err != nil {
			return err
		}
		d, err := app.Start(ctx, app.Options{Home: home, Log: cmd.ErrOrStderr(), Console: cmd.ErrOrStderr()})
		if err != nil && !errors.Is(err, app.ErrAlreadyRunning) {
			return err
		}
		close(ready)
		if d == nil {
			return nil
		}
		return d.Wait()
	})
	return group.Wait()
}

// reload returns once a daemon that is running has the config as it is now.
func reload(ctx context.Context, home config.Home) error {
	_, err := api.Reload.Call(ctx, control.Client{Home: home}.Do, api.None{})
	if errors.Is(err, control.ErrNotRunning) {
		return nil
	}
	return err
}
