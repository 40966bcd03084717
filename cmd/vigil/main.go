// Vigil is a personal assistant daemon. Run `vigil help` for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
)

// errShown ends the program with status 1 when its output has said why already.
var errShown = errors.New("failed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if !errors.Is(err, errShown) {
			fmt.Fprintln(os.Stderr, "vigil:", terminal.Printable(err.Error()))
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "vigil",
		Short: "A personal assistant that you can leave running",
		Long: "Vigil is a personal assistant that you can leave running.\n\n" +
			"With no command it sets itself up if need be, and opens the terminal chat.\n" +
			"Its home is $VIGIL_HOME, or else ~/.vigil.",
		RunE:          inHome(firstRun),
		Version:       app.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(os.Stdout)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Talk:", talkCommands()},
		{"Tasks and jobs:", scheduleCommands()},
		{"Runs:", append(controlCommands(), traceCommands()...)},
		{"Set-up and care:",
			append(careCommands(), pairCommand(), approvalsCommand(), changesCommand(), statusCommand())},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	explainArguments(root)
	return root
}

// explainArguments has a command, and those beneath it, say how it is used when its arguments are wrong.
func explainArguments(command *cobra.Command) {
	if check := command.Args; check != nil {
		command.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w; use `%s`, or see `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
			}
			return nil
		}
	}
	for _, child := range command.Commands() {
		explainArguments(child)
	}
}

// inHome adapts a command that needs the home.
func inHome(run func(cmd *cobra.Command, home config.Home, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, err := config.FindHome()
		if err != nil {
			return err
		}
		return run(cmd, home, args)
	}
}
