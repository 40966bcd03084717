package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/cli/setup"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

func connectCommand() *cobra.Command {
	var account connect.Account
	var plan connect.Subscription
	command := &cobra.Command{
		Use: "connect ADDRESS|chatgpt", Short: "Connect an address's mail and calendar, or a ChatGPT plan",
		Long: "Connect an address's mail and calendar, or log it in again.\n\n" +
			"It finds the servers and shows them, says how to get a login, and saves nothing unless that works.",
		Example: "  vigil connect ann@example.com", Args: cobra.ExactArgs(1),
		RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) (err error) {
			if args[0] == config.ChatGPT {
				err = setup.ConnectChatGPT(cmd.Context(), home, plan, cmd.InOrStdin(), cmd.OutOrStdout())
			} else {
				account.Address = args[0]
				err = connectAccount(cmd, home, account)
			}
			if err != nil {
				return err
			}
			return reload(cmd.Context(), home)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&account.CAFile, "ca-file", "", "a certificate `FILE` to trust for its servers")
	flags.StringVar(&account.OAuth.AuthURL, "auth-url", "", "where the browser signs in (default: the provider's)")
	flags.StringVar(&account.OAuth.TokenURL, "token-url", "", "where tokens come from (default: the provider's)")
	flags.StringVar(&account.OAuth.GraphURL, "graph-url", "", "address of Microsoft Graph, as in a national cloud")
	flags.StringVar(&plan.Issuer, "issuer", "", "for chatgpt, where the sign-in happens (default: OpenAI's)")
	flags.StringVar(&plan.BaseURL, "base-url", "", "for chatgpt, the address of its API (default: OpenAI's)")
	return command
}

func connectAccount(cmd *cobra.Command, home config.Home, account connect.Account) (err error) {
	if account.CAFile != "" {
		if account.CAFile, err = filepath.Abs(account.CAFile); err != nil {
			return err
		}
	}
	if err := ensureHome(cmd, home); err != nil {
		return err
	}
	return setup.Connect(cmd.Context(), home, account, cmd.InOrStdin(), cmd.OutOrStdout())
}
