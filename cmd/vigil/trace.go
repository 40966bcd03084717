package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/trace"
	"github.com/vigil/vigil/pkg/config"
)

func traceCommands() []*cobra.Command { return []*cobra.Command{traceCommand(), usageCommand()} }

func traceCommand() *cobra.Command {
	var full bool
	view := &cobra.Command{
		Use: "view ID", Short: "Draw the tree that a run belongs to", Args: cobra.ExactArgs(1),
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
			if full {
				args[0] += " full"
			}
			_, err := show(cmd, home, "trace", args[0])
			return err
		}),
	}
	view.Flags().BoolVar(&full, "full", false, "add the instructions and outputs")
	traces := relay("trace [ID]", "List recent traces, or show one", cobra.MaximumNArgs(1), "trace")
	traces.PersistentFlags().Bool("json", false, "print JSON")
	traces.AddCommand(relay("list", "List recent traces", cobra.NoArgs, "trace"), view)
	return traces
}

func usageCommand() *cobra.Command {
	var days int
	usage := &cobra.Command{
		Use: "usage", Short: "Show tokens and cost by day, agent and task", Args: cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
			_, err := show(cmd, home, "usage", strconv.Itoa(days))
			return err
		}),
	}
	usage.Flags().IntVar(&days, "days", trace.DefaultDays, "how many days to cover, today included")
	usage.Flags().Bool("json", false, "print JSON")
	return usage
}
