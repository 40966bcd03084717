package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/config"
)

func undoCommand() *cobra.Command {
	undo := &cobra.Command{
		Use: "undo [ID]", Short: "Put back what a run changed (default: the latest in the terminal's chat)",
		Args: cobra.MaximumNArgs(1),
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
			id := strings.Join(args, "")
			if dryRun, _ := cmd.Flags().GetBool("dry-run"); dryRun {
				_, err := show(cmd, home, changes.PreviewUndo.With(api.ByID{ID: id}))
				return err
			}
			if _, err := config.Load(home); err != nil { // Without a home there is nothing to undo, or to set up.
				return err
			}
			// An undo is a run, so like a question it needs a daemon for as long as it takes.
			return ask(cmd, home, []string{"/undo", id})
		}),
	}
	undo.Flags().Bool("dry-run", false, "only say what would be put back, and what left")
	return undo
}
