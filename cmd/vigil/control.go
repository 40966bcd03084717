package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/agent"
)

func controlCommands() []*cobra.Command {
	outbox := operation("outbox", "Show messages that wait to be sent, or discard a chat's", cobra.NoArgs,
		noArgs(api.ListOutbox))
	outbox.AddCommand(operation("drop CHAT", "Discard the messages that wait for a chat, such as telegram:1001",
		cobra.ExactArgs(1), anAddress(api.DropOutbox)))
	return []*cobra.Command{
		operation("runs [ID]", "Show what is running", cobra.MaximumNArgs(1), anID(api.ShowRuns)),
		operation("stop ID|all", "Stop one run, or all", cobra.ExactArgs(1), anID(api.Stop)),
		operation("steer ID TEXT", "Tell a run something", cobra.MinimumNArgs(2), idAndText(api.Steer)),
		undoCommand(),
		outbox,
		{
			Use: "events", Short: "Follow the events of all runs, as JSON lines",
			Args: cobra.NoArgs, RunE: inHome(followEvents),
		},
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
	invite := func(owner bool) parser {
		return func([]string) (api.Request, error) { return api.Pair.With(api.Invitation{Owner: owner}), nil }
	}
	pair := operation("pair", "Make a one-time code that lets somebody in, or list and revoke users", cobra.NoArgs,
		invite(false))
	pair.AddCommand(
		operation("owner", "Make a code for another owner", cobra.NoArgs, invite(true)),
		operation("list", "List who is let in", cobra.NoArgs, noArgs(api.ListUsers)),
		operation("cancel", "End the codes that have not been used", cobra.NoArgs, noArgs(api.CancelCodes)),
		operation("revoke USER", "Shut a paired user out, such as telegram:1002", cobra.ExactArgs(1),
			anAddress(api.Revoke)),
	)
	return pair
}

func approvalsCommand() *cobra.Command {
	approvals := operation("approvals", "List and answer what waits for you", cobra.NoArgs, noArgs(api.ListRequests))
	approvals.Flags().Bool("json", false, "print JSON")
	approvals.AddCommand(
		decision("allow", "Allow a command once", run.Allow),
		decision("always", "Allow a command from now on", run.Always),
		decision("deny", "Deny a command", run.Deny),
		operation("answer ID TEXT", "Answer a question", cobra.MinimumNArgs(2), idAndText(api.AnswerQuestion)),
		operation("forget ID", "Take back an \"always\"", cobra.ExactArgs(1), anID(api.Forget)),
	)
	return approvals
}

func changesCommand() *cobra.Command {
	parse := func(args []string) (api.Request, error) {
		args = append(args, "", "")
		return changes.Show(args[0], args[1])
	}
	list := operation("changes [ID [PAGE]]", "List, read and answer held changes to instruction files",
		cobra.MaximumNArgs(2), parse)
	list.AddCommand(
		decision("accept", "Apply a change", run.Allow),
		decision("reject", "Refuse a change", run.Deny),
	)
	return list
}

func statusCommand() *cobra.Command {
	status := &cobra.Command{
		Use: "status", Short: "Show the daemon's health, and exit with 1 unless it is running and well",
		Args: cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
			answer, err := show(cmd, home, api.ShowStatus.With(api.None{}))
			if err != nil {
				return err
			}
			var status api.Status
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
