package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/undo"
)

func undoCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "undo [ID [all]]", Short: "Put back what a run changed (default: the latest in the terminal's chat)",
		Args: cobra.MaximumNArgs(2),
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
			var target undo.Target
			target.ID, target.All = strings.CutSuffix(strings.Join(args, " "), " "+undo.Confirmation)
			if dryRun, _ := cmd.Flags().GetBool("dry-run"); dryRun {
				_, err := show(cmd, home, changes.PreviewUndo.With(target))
				return err
			}
			if _, err := config.Load(home); err != nil { // Without a home there is nothing to undo, or to set up.
				return err
			}
			// An undo is a run, so like a question it needs a daemon for as long as it takes.
			var answer strings.Builder
			cmd.SetOut(io.MultiWriter(cmd.OutOrStdout(), &answer))
			err := ask(cmd, home, []string{"/undo", target.String()})
			if err == nil && undo.FellShort(answer.String()) {
				return errShown
			}
			return err
		}),
	}
	command.Flags().Bool("dry-run", false, "only say what would be put back, and what left")
	return command
}
