package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/cli/console"
	"github.com/vigil/vigil/internal/cli/demo"
	"github.com/vigil/vigil/internal/config"
)

func talkCommands() []*cobra.Command {
	askCommand := &cobra.Command{
		Use: "ask TEXT", Short: "Ask one thing, and wait for the answer and for its subagents (- reads standard input)",
		Args: cobra.MinimumNArgs(1), RunE: inHome(ask),
	}
	askCommand.Flags().Bool("json", false, "print the turn's events as JSON lines")
	askCommand.Flags().String("to", "",
		"do not wait: print the run's id, and send the answer to this chat, such as telegram:1001")
	askCommand.MarkFlagsMutuallyExclusive("json", "to")
	notifyCommand := &cobra.Command{
		Use: "notify TEXT", Short: "Send a message as it is, with no model (- reads standard input)",
		Args: cobra.MinimumNArgs(1),
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
			return sendToChat(cmd, home, api.Notify.With, args)
		}),
	}
	notifyCommand.Flags().String("to", "",
		"a person's name, or a chat such as telegram:1001 (default: where the heartbeat reports)")
	return []*cobra.Command{
		{Use: "run", Short: "Run the daemon", Args: cobra.NoArgs, RunE: inHome(runDaemon)},
		{Use: "chat", Short: "Chat in the terminal", Args: cobra.NoArgs, RunE: inHome(openChat)},
		askCommand,
		notifyCommand,
		{Use: "demo", Short: "Take a short tour, with a scripted model", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), cmd.OutOrStdout()) }},
	}
}

func newConsole(cmd *cobra.Command, client control.Client) console.Console {
	return console.Console{Client: client, In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Aside: cmd.ErrOrStderr()}
}

func openChat(cmd *cobra.Command, home config.Home, _ []string) error {
	return withDaemon(cmd, app.Options{Home: home}, func(ctx context.Context, client control.Client) error {
		if _, err := api.ReportHere.Call(ctx, client.Do, api.None{}); err != nil {
			return err
		}
		return newConsole(cmd, client).Chat(ctx)
	})
}

// textOf joins the arguments, or reads standard input for "-". It reads just past the limit, so that more is
// refused and not cut.
func textOf(cmd *cobra.Command, args []string) (string, error) {
	if text := strings.Join(args, " "); text != "-" {
		return text, nil
	}
	text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), inbox.MaxText+1))
	return string(text), err
}

// sendToChat returns once the message or its run is on disk.
func sendToChat(cmd *cobra.Command, home config.Home, request func(api.ScriptText) api.Request, args []string) error {
	var m api.ScriptText
	var err error
	if to := cmd.Flags().Lookup("to"); to.Changed {
		text := strings.TrimSpace(to.Value.String())
		if err := m.To.UnmarshalText([]byte(text)); err != nil {
			if text == "" || strings.Contains(text, ":") {
				return err
			}
			m.Name = text
		}
	}
	if m.Text, err = textOf(cmd, args); err != nil {
		return err
	}
	answer, err := app.Client(home)(cmd.Context(), request(m))
	if err != nil {
		return err
	}
	if answer.Text != "" {
		cmd.Println(answer.Text)
	}
	if !(control.Client{Home: home}).IsRunning(cmd.Context()) {
		cmd.PrintErrln("No daemon is running, so this waits for the next `vigil run`.")
	}
	return nil
}

func ask(cmd *cobra.Command, home config.Home, args []string) error {
	if cmd.Flags().Changed("to") {
		return sendToChat(cmd, home, api.AskTo.With, args)
	}
	question, err := textOf(cmd, args)
	if err != nil {
		return err
	}
	asJSON, _ := cmd.Flags().GetBool("json")
	c := newConsole(cmd, control.Client{Home: home})
	return c.Queue(cmd.Context(), question, func() error {
		options := app.Options{Home: home, TerminalOnly: true}
		return withDaemon(cmd, options, func(ctx context.Context, _ control.Client) error {
			failed, err := c.Ask(ctx, question, asJSON)
			if failed {
				return errShown
			}
			return err
		})
	})
}
