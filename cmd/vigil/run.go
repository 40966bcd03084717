package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/cli/demo"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/workspace"
)

var errNoModel = errors.New(`no model was found. Any one of these adds it:
  - set ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, GEMINI_API_KEY or another provider's usual variable
  - start Ollama, or llama.cpp's llama-server, on its usual port
  - run "vigil init"`)

// firstRun is `vigil` alone.
func firstRun(cmd *cobra.Command, home config.Home, _ []string) error {
	err := ensureHome(cmd, home)
	if errors.Is(err, errNoModel) {
		cmd.Printf("Vigil's home is %s, but %s\n\nUntil then, here is a tour.\n\n", home, err)
		return demo.Run(cmd.Context(), cmd.OutOrStdout())
	}
	if err != nil {
		return err
	}
	return openChat(cmd, home, nil)
}

// ensureHome writes a first config around whichever model it can find.
func ensureHome(cmd *cobra.Command, home config.Home) error {
	if !connect.IsEmpty(home) {
		return nil
	}
	if err := workspace.Create(home.Workspace()); err != nil {
		return err
	}
	m, found := model.Discover(cmd.Context())
	if !found {
		return errNoModel
	}
	if model.IsLocal(m) && !m.Guided {
		cmd.PrintErrf("Trying %s with one call.\n", m.Model)
		var err error
		if m.Guided, err = connect.CheckModel(cmd.Context(), m); err != nil {
			cmd.PrintErrf("The trial failed: %v. `vigil doctor` repeats it.\n", err)
		}
	}
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if err := config.Save(home, &config.Config{Models: []config.Model{m}}); err != nil {
		return err
	}
	cmd.PrintErrf("Found a model at %s, and wrote %s.\n", m.Provider, home.ConfigFile())
	return nil
}

// gcPercent halves the collector's usual headroom. It counts the stacks of waiting runs, which make no garbage.
const gcPercent = 50

func runDaemon(cmd *cobra.Command, home config.Home, _ []string) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if err := ensureHome(cmd, home); err != nil {
		return err
	}
	d, err := app.Start(cmd.Context(), app.Options{Home: home, Log: cmd.ErrOrStderr(), Console: cmd.OutOrStdout()})
	if err != nil {
		return err
	}
	return d.Wait()
}

// withDaemon calls use with the home's daemon, which it runs itself for that long if none is running.
func withDaemon(cmd *cobra.Command, o app.Options, use func(context.Context, control.Client) error) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	client := control.Client{Home: o.Home}
	if client.IsRunning(ctx) {
		return use(ctx, client)
	}
	if err := errors.Join(ensureHome(cmd, o.Home), os.MkdirAll(o.Home.State(), 0o700)); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(o.Home.State(), "terminal.log")) // The screen belongs to the chat.
	if err != nil {
		return fmt.Errorf("open the log: %w", err)
	}
	defer log.Close()
	o.Log, o.Console = log, cmd.ErrOrStderr()
	d, err := app.Start(ctx, o)
	if errors.Is(err, app.ErrAlreadyRunning) {
		return use(ctx, client)
	}
	if err != nil {
		return err
	}
	err = use(ctx, client)
	stop()
	return cmp.Or(d.Wait(), err)
}
