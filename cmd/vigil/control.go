package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/agent"
)

// relay returns a command that runs a chat command: the words, followed by its own arguments.
func relay(use, short string, args cobra.PositionalArgs, words ...string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
		_, err := show(cmd, home, words[0], strings.Join(append(words[1:], args...), " "))
		return err
	})}
}

// show runs a chat command and prints its text, or its data if the command has a --json flag that is set.
func show(cmd *cobra.Command, home config.Home, name, args string) (app.Answer, error) {
	answer, err := app.Command(cmd.Context(), home, name, args)
	if err != nil {
		return answer, err
	}
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		cmd.Println(string(answer.Data))
	} else {
		cmd.Println(terminal.Printable(answer.Text))
	}
	return answer, nil
}

func controlCommands() []*cobra.Command {
	return []*cobra.Command{
		relay("runs [ID]", "Show what is running", cobra.MaximumNArgs(1), "runs"),
		relay("stop ID|all", "Stop one run, or all", cobra.ExactArgs(1), "stop"),
		relay("steer ID TEXT", "Tell a run something", cobra.MinimumNArgs(2), "steer"),
		relay("outbox [drop CHAT]", "Show messages that wait to be sent, or discard a chat's", cobra.MaximumNArgs(2), "outbox"),
		{Use: "events", Short: "Follow the events of all runs, as JSON lines", Args: cobra.NoArgs, RunE: inHome(followEvents)},
	}
}

func followEvents(cmd *cobra.Command, home config.Home, _ []string) error {
	stream, err := control.Client{Home: home}.Subscribe(cmd.Context())
	if err != nil {
		return err
	}
	defer stream.Close()
	out := json.NewEncoder(cmd.OutOrStdout())
	return stream.ReadEvents(func(e agent.Event) error { return out.Encode(e) })
}

func pairCommand() *cobra.Command {
	pair := relay("pair", "Make a one-time code that lets somebody in, or list and revoke users", cobra.NoArgs, "pair")
	pair.AddCommand(
		relay("owner", "Make a code for another owner", cobra.NoArgs, "pair", "owner"),
		relay("list", "List who is let in", cobra.NoArgs, "pair", "list"),
		relay("revoke USER", "Shut a paired user out, such as telegram:1002", cobra.ExactArgs(1), "pair", "revoke"),
	)
	return pair
}

func approvalsCommand() *cobra.Command {
	approvals := relay("approvals", "List and answer what waits for you", cobra.NoArgs, "approvals")
	approvals.Flags().Bool("json", false, "print JSON")
	approvals.AddCommand(
		relay("allow ID", "Allow a command once", cobra.ExactArgs(1), "allow"),
		relay("always ID", "Allow a command from now on", cobra.ExactArgs(1), "always"),
		relay("deny ID", "Deny a command", cobra.ExactArgs(1), "deny"),
		relay("answer ID TEXT", "Answer a question", cobra.MinimumNArgs(2), "answer"),
		relay("forget ID", "Take back an \"always\"", cobra.ExactArgs(1), "approvals", "forget"),
	)
	return approvals
}

func changesCommand() *cobra.Command {
	changes := relay("changes [ID [PAGE]]", "List, read and answer held changes to instruction files", cobra.MaximumNArgs(2), "changes")
	changes.AddCommand(
		relay("accept ID", "Apply a change", cobra.ExactArgs(1), "accept"),
		relay("reject ID", "Refuse a change", cobra.ExactArgs(1), "reject"),
	)
	return changes
}

func statusCommand() *cobra.Command {
	status := &cobra.Command{
		Use: "status", Short: "Show the daemon's health, and exit with 1 unless it is running and well", Args: cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
			answer, err := show(cmd, home, "status", "")
			if err != nil {
				return err
			}
			var status app.Status
			if err := json.Unmarshal(answer.Data, &status); err != nil {
				return fmt.Errorf("read the daemon's status: %w", err)
			}
			if !status.Healthy {
				return errShown
			}
			return nil
		}),
	}
	status.Flags().Bool("json", false, "print JSON")
	return status
}
