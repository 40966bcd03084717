package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/cli/console"
	"github.com/vigil/vigil/internal/cli/demo"
	"github.com/vigil/vigil/internal/control"
	"github.com/vigil/vigil/internal/inbox"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/daemon"
)

func talkCommands() []*cobra.Command {
	askCommand := &cobra.Command{
		Use: "ask TEXT", Short: "Ask one thing, and wait for the answer and for its subagents (- reads standard input)",
		Args: cobra.MinimumNArgs(1), RunE: inHome(ask),
	}
	askCommand.Flags().Bool("json", false, "print the turn's events as JSON lines")
	return []*cobra.Command{
		{Use: "run", Short: "Run the daemon", Args: cobra.NoArgs, RunE: inHome(runDaemon)},
		{Use: "chat", Short: "Chat in the terminal", Args: cobra.NoArgs, RunE: inHome(chat)},
		askCommand,
		{Use: "demo", Short: "Take a short tour, with a scripted model", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), cmd.OutOrStdout()) }},
	}
}

func newConsole(cmd *cobra.Command, client control.Client) console.Console {
	return console.Console{Client: client, In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Aside: cmd.ErrOrStderr()}
}

func chat(cmd *cobra.Command, home config.Home, _ []string) error {
	return withDaemon(cmd, daemon.Options{Home: home}, func(ctx context.Context, client control.Client) error {
		return newConsole(cmd, client).Chat(ctx)
	})
}

func ask(cmd *cobra.Command, home config.Home, args []string) error {
	question := strings.Join(args, " ")
	if question == "-" {
		text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), inbox.MaxText+1))
		if err != nil {
			return err
		}
		question = string(text)
	}
	asJSON, _ := cmd.Flags().GetBool("json")
	c := newConsole(cmd, control.Client{Home: home})
	return c.Queue(cmd.Context(), question, func() error {
		return withDaemon(cmd, daemon.Options{Home: home, TerminalOnly: true}, func(ctx context.Context, _ control.Client) error {
			failed, err := c.Ask(ctx, question, asJSON)
			if failed {
				return errShown
			}
			return err
		})
	})
}
