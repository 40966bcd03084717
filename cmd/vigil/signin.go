package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/page"
)

// signInCommands are for the page that the daemon serves with dashboard.listen.
func signInCommands() []*cobra.Command {
	sessions := &cobra.Command{Use: "sessions", Short: "List the browsers that are signed in", Args: cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
			_, err := show(cmd, home, "dashboard", "sessions")
			return err
		})}
	sessions.Flags().Bool("json", false, "print JSON")
	return []*cobra.Command{
		{Use: "link", Short: "Print a link that signs one browser in to the daemon's own page", Args: cobra.NoArgs, RunE: inHome(printSignInLink)},
		sessions,
		{Use: "signout N|all", Short: "Sign a browser out, or all of them", Args: cobra.ExactArgs(1),
			RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
				_, err := show(cmd, home, "dashboard", "signout "+args[0])
				return err
			})},
	}
}

func printSignInLink(cmd *cobra.Command, home config.Home, _ []string) error {
	var link page.Link
	answer, err := app.Command(cmd.Context(), home, "dashboard", "link")
	if err == nil {
		err = json.Unmarshal(answer.Data, &link)
	}
	if err != nil {
		return err
	}
	cmd.Println(link.URL)
	cmd.PrintErrln("That link signs in one browser as an owner, within 10 minutes. Keep it to yourself.")
	return nil
}
