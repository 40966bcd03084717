package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/cli/doctor"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store/backup"
)

func careCommands() []*cobra.Command {
	restore := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in place, keeping what it replaces",
		Args:  cobra.ExactArgs(1),
		RunE:  inHome(restoreBackup),
	}
	restore.Flags().Bool("resume", false,
		"keep the runs and messages that were open; for a backup made after Vigil last stopped")
	return []*cobra.Command{
		initCommand(), connectCommand(), importCommand(), serviceCommand(), keyCommand(), mcpCommand(),
		skillsCommand(), restore,
		{
			Use:   "backup [FILE]",
			Short: "Save the config, database and workspaces in one file",
			Args:  cobra.MaximumNArgs(1),
			RunE:  inHome(makeBackup),
		},
		{
			Use:   "doctor",
			Short: "Check the set-up, and exit with 1 if there is a problem",
			Args:  cobra.NoArgs,
			RunE:  inHome(examine),
		},
		{Use: "version", Short: "Show the version", Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
			cmd.Printf("vigil version %s (%s, %s/%s)\n", app.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		}},
	}
}

// printLines prints text that may come from files or servers.
func printLines(cmd *cobra.Command, lines ...string) {
	for _, line := range lines {
		cmd.Println(terminal.Printable(line))
	}
}

func examine(cmd *cobra.Command, home config.Home, _ []string) error {
	problems := 0
	for _, f := range doctor.Examine(cmd.Context(), home, app.Version()) {
		printLines(cmd, fmt.Sprintf("%-8s %s: %s", f.Level, f.Subject, strings.ReplaceAll(f.Text, "\n", "\n         ")))
		if f.Level == doctor.Problem {
			problems++
		}
	}
	if problems > 0 {
		cmd.Printf("\nProblems: %d.\n", problems)
		return errShown
	}
	cmd.Println("\nNo problems.")
	return nil
}

func makeBackup(cmd *cobra.Command, home config.Home, args []string) error {
	file := append(args, backup.DefaultFile(home))[0]
	notes, err := backup.Create(cmd.Context(), home, file)
	if err != nil {
		return err
	}
	for _, note := range notes {
		cmd.PrintErrln(terminal.Printable(note))
	}
	cmd.Printf("Wrote %s. It holds your keys and chats, so keep it private.\n", file)
	return nil
}

func restoreBackup(cmd *cobra.Command, home config.Home, args []string) error {
	stopRuns := func(ctx context.Context, staged config.Home) error {
		_, err := api.Stop.Call(ctx, app.Client(staged), api.ByID{ID: "all"})
		return err
	}
	if resume, _ := cmd.Flags().GetBool("resume"); resume {
		stopRuns = nil
	}
	report, err := backup.Restore(cmd.Context(), home, args[0], stopRuns)
	printLines(cmd, report...)
	return err
}
