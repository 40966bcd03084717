package main

import (
	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/trace"
)

func traceCommands() []*cobra.Command {
	return []*cobra.Command{traceCommand(), usageCommand(), dashboardCommand()}
}

func traceCommand() *cobra.Command {
	var full bool
	run := inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
		req := api.ListTraces.With(api.None{})
		if len(args) > 0 {
			req = api.ShowTrace.With(api.TraceRequest{ID: args[0], Full: full})
		}
		_, err := show(cmd, home, req)
		return err
	})
	traces := &cobra.Command{
		Use:   "trace [ID]",
		Short: "List recent traces, or show one",
		Args:  cobra.MaximumNArgs(1),
		RunE:  run,
	}
	traces.PersistentFlags().Bool("json", false, "print JSON")
	traces.PersistentFlags().BoolVar(&full, "full", false, "add the instructions and outputs")
	traces.AddCommand(
		&cobra.Command{Use: "list", Short: "List recent traces", Args: cobra.NoArgs, RunE: run},
		&cobra.Command{
			Use:   "view ID",
			Short: "Draw the tree that a run belongs to",
			Args:  cobra.ExactArgs(1),
			RunE:  run,
		})
	return traces
}

func usageCommand() *cobra.Command {
	var days int
	usage := &cobra.Command{
		Use: "usage", Short: "Show tokens and cost by day, agent and task", Args: cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
			_, err := show(cmd, home, api.ShowUsage.With(api.Period{Days: days}))
			return err
		}),
	}
	usage.Flags().IntVar(&days, "days", trace.DefaultDays, "how many days to cover, today included")
	usage.Flags().Bool("json", false, "print JSON")
	return usage
}
