package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/chat"
)

// parser makes an operation's request from a command's arguments.
type parser func(args []string) (api.Request, error)

// operation returns a command that runs an operation and shows its result.
func operation(use, short string, valid cobra.PositionalArgs, parse parser) *cobra.Command {
	run := inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
		req, err := parse(args)
		if err == nil {
			_, err = show(cmd, home, req)
		}
		return err
	})
	return &cobra.Command{Use: use, Short: short, Args: valid, RunE: run}
}

// show runs an operation and prints its text, or its data if the command has a --json flag that is set.
func show(cmd *cobra.Command, home config.Home, req api.Request) (api.Response, error) {
	response, err := app.Client(home)(cmd.Context(), req)
	if err != nil {
		return response, err
	}
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		cmd.Println(string(response.Data))
	} else {
		cmd.Println(terminal.Printable(response.Text))
	}
	return response, nil
}

// noArgs is the parser of an operation that takes nothing.
func noArgs[Res any](op api.Op[api.None, Res]) parser {
	return func([]string) (api.Request, error) { return op.With(api.None{}), nil }
}

// anID takes all the arguments as one id, since some things can be named by their words.
func anID[Res any](op api.Op[api.ByID, Res]) parser {
	return func(args []string) (api.Request, error) { return op.With(api.ByID{ID: strings.Join(args, " ")}), nil }
}

func idAndText[Res any](op api.Op[api.TextFor, Res]) parser {
	return func(args []string) (api.Request, error) {
		return op.With(api.TextFor{ID: args[0], Text: strings.Join(args[1:], " ")}), nil
	}
}

func anAddress[Res any](op api.Op[api.ByAddress, Res]) parser {
	return func(args []string) (api.Request, error) {
		address, err := chat.ParseAddress(args[0])
		return op.With(api.ByAddress{Address: address}), err
	}
}

// decision returns the command that says one thing to a request.
func decision(name, short string, d run.Decision) *cobra.Command {
	return operation(name+" ID", short, cobra.ExactArgs(1), func(args []string) (api.Request, error) {
		return api.Decide.With(api.Verdict{ID: args[0], Decision: d}), nil
	})
}
