package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/cli/setup"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/signin"
)

func keyCommand() *cobra.Command {
	var key config.Credential
	add := &cobra.Command{
		Use: "add NAME --host HOST", Short: "Save a key, or give one a new value",
		Long: "Save a key, or give one a new value. The value is read from a hidden prompt or from standard input.\n" +
			"Commands see $NAME as a placeholder, which becomes the key only in requests to its hosts.",
		Example: "  vigil key add TODOIST_TOKEN --host api.todoist.com\n" +
			"  gh auth token | vigil key add GH_TOKEN --host api.github.com,github.com",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the key's name alone; its value is asked for, " +
					"so that it stays out of your shell's history")
			}
			return nil
		},
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) (err error) {
			if key.CAFile != "" {
				if key.CAFile, err = filepath.Abs(key.CAFile); err != nil {
					return err
				}
			}
			return setup.AddKey(cmd.Context(), home, args[0], key, cmd.InOrStdin(), cmd.OutOrStdout())
		}),
	}
	add.Flags().StringSliceVar(&key.Hosts, "host", nil,
		"a `HOST` or HOST:PORT that may get the key; repeat it for more")
	add.Flags().BoolVar(&key.Plain, "plain", false,
		"hand commands the real value, for programs that sign requests themselves")
	add.Flags().StringVar(&key.Header, "header", "",
		"the `HEADER` in which web_fetch and watches send it, such as X-Api-Key or 'Authorization: Bearer'")
	add.Flags().StringVar(&key.CAFile, "ca-file", "", "a certificate `FILE` to trust for its hosts")

	command := &cobra.Command{
		Use:   "key",
		Short: "Give skills API keys that the model never sees",
		Args:  cobra.NoArgs,
		RunE:  inHome(listKeys),
	}
	command.AddCommand(add,
		&cobra.Command{
			Use:   "list",
			Short: "List the keys, without their values",
			Args:  cobra.NoArgs,
			RunE:  inHome(listKeys),
		},
		&cobra.Command{Use: "remove NAME", Short: "Remove a key", Args: cobra.ExactArgs(1),
			RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
				if err := setup.RemoveKey(home, args[0]); err != nil {
					return err
				}
				cmd.Printf("Removed %s. It works at its service until you revoke it there.\n", args[0])
				return nil
			})},
	)
	return command
}

func listKeys(cmd *cobra.Command, home config.Home, _ []string) error {
	cfg, err := config.Load(home)
	if err != nil {
		return err
	}
	if len(cfg.Credentials) == 0 {
		cmd.Println("No keys. Add one with `vigil key add NAME --host HOST`.")
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Credentials)) {
		printLines(cmd, name+": "+connect.DescribeKey(cfg, name))
	}
	return nil
}

func mcpCommand() *cobra.Command {
	var o setup.LoginOptions
	signIn := &cobra.Command{
		Use: "login NAME", Short: "Sign in to a remote MCP server, with a browser on any device",
		Args: cobra.ExactArgs(1),
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
			cfg, err := config.Load(home)
			if err != nil {
				return err
			}
			o.ClientSecret = os.Getenv("VIGIL_CLIENT_SECRET")
			return setup.Login(cmd.Context(), cfg, args[0], o, cmd.InOrStdin(), cmd.OutOrStdout())
		}),
	}
	signIn.Flags().StringVar(&o.ClientID, "client-id", "",
		"the `ID` of an app that you registered at the service; put any secret in $VIGIL_CLIENT_SECRET")
	signIn.Flags().IntVar(&o.Port, "port", 0,
		"the port of the redirect address, http://127.0.0.1:PORT/callback (default: a free one)")

	command := &cobra.Command{
		Use: "mcp", Short: "Sign in to remote MCP servers", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(signIn, &cobra.Command{Use: "logout NAME", Short: "Forget a sign-in", Args: cobra.ExactArgs(1),
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
			err := signin.Store{Home: home}.SignOut(cmd.Context(), signin.MCPServer(args[0]))
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("there is no sign-in to %q", args[0])
			}
			if err == nil {
				cmd.Printf("Forgot the sign-in to %s.\n", args[0])
			}
			return err
		})})
	return command
}
