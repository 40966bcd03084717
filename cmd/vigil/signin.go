package main

import (
	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/config"
)

// signInCommands are for the page that the daemon serves with dashboard.listen.
func signInCommands() []*cobra.Command {
	sessions := operation("sessions", "List the browsers that are signed in", cobra.NoArgs, noArgs(api.ListSessions))
	sessions.Flags().Bool("json", false, "print JSON")
	return []*cobra.Command{
		{
			Use: "link", Short: "Print a link that signs one browser in to the daemon's own page",
			Args: cobra.NoArgs, RunE: inHome(printSignInLink),
		},
		sessions,
		operation("signout N|all", "Sign a browser out, or all of them", cobra.ExactArgs(1), anID(api.SignOut)),
	}
}

func printSignInLink(cmd *cobra.Command, home config.Home, _ []string) error {
	link, err := api.NewLink.Call(cmd.Context(), app.Client(home), api.None{})
	if err != nil {
		return err
	}
	cmd.Println(link.URL)
	cmd.PrintErrf("That link signs in one browser as an owner, within %d minutes. Keep it to yourself.\n", link.Minutes)
	return nil
}
