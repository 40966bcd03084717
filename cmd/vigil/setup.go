package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/api/orders"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/cli/importer"
	"github.com/vigil/vigil/internal/cli/service"
	"github.com/vigil/vigil/internal/cli/setup"
	"github.com/vigil/vigil/internal/config"
)

func initCommand() *cobra.Command {
	o := setup.Options{Bots: config.Channels{}, Serve: serveForPairing}
	command := &cobra.Command{
		Use: "init", Short: "Set up a model, and add a chat platform now or later", Args: cobra.NoArgs,
		Long: "Set up a model and a chat platform. Run it again to add another platform, or the endpoint\n" +
			"for apps such as Open WebUI. An existing config is never overwritten.\n\n" +
			"With --provider, --endpoint or a platform's flags, no question is asked.\n" +
			"Give a secret as '${NAME}' to keep it out of the command line and the config.",
		Example: `  vigil init --provider anthropic --telegram-token '${TELEGRAM_BOT_TOKEN}'`,
		RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
			return setup.Run(cmd.Context(), home, o, cmd.InOrStdin(), cmd.OutOrStdout())
		}),
	}
	flags := command.Flags()
	flags.StringVar(&o.Model.Provider, "provider", "", strings.Join(config.Providers(), ", "))
	flags.StringVar(&o.Model.Model, "model", "", "the model's id (default: the provider's usual one)")
	flags.StringVar(&o.Model.APIKey, "api-key", "",
		"the provider's key (default: its usual variable, unless --base-url is set)")
	flags.StringVar(&o.Model.BaseURL, "base-url", "", "address of the model's API")
	flags.StringVar(&o.Timezone, "timezone", "", "IANA time zone (default: the system's)")
	flags.BoolVar(&o.NoCheck, "no-check", false, "do not try the model and the bots")
	flags.BoolVar(&o.Endpoint, "endpoint", false, "serve other apps by OpenAI's API, and make a key for them")
	flags.StringVar(&o.EndpointListen, "endpoint-listen", "",
		"the endpoint's address and port (default: "+config.DefaultAPIListen+")")
	for _, p := range channel.Platforms {
		bot := p.NewSettings()
		o.Bots[p.Name] = bot
		for _, field := range bot.Fields() {
			flags.StringVar(field.Value, setup.Flag(p.Name, field), "", field.Help)
		}
		flags.StringSliceVar(bot.Users(), p.Name+"-allow", nil,
			"ids of users to let in instead of pairing, the owner first")
	}
	_ = command.RegisterFlagCompletionFunc("provider",
		cobra.FixedCompletions(config.Providers(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func serveForPairing(ctx context.Context, home config.Home) (wait func() error, err error) {
	d, err := app.Start(ctx, app.Options{Home: home})
	if err == nil {
		return d.Wait, nil
	}
	if errors.Is(err, app.ErrAlreadyRunning) {
		return nil, nil
	}
	return nil, err
}

func importCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import picoclaw|openclaw", Short: "Bring over another assistant's config, workspace and jobs",
		ValidArgs: []string{"picoclaw", "openclaw"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: inHome(importFrom),
	}
	command.Flags().Bool("dry-run", false, "show the report and write nothing")
	command.Flags().String("from", "", "its `DIR` or config file (default: its usual place)")
	return command
}

func importFrom(cmd *cobra.Command, home config.Home, args []string) error {
	from, _ := cmd.Flags().GetString("from")
	planners := map[string]func(string) (*importer.Plan, error){
		"picoclaw": importer.PicoClaw, "openclaw": importer.OpenClaw,
	}
	plan, err := planners[args[0]](from)
	if err != nil {
		return err
	}
	if dry, _ := cmd.Flags().GetBool("dry-run"); dry {
		printLines(cmd, plan.Report(), "This was a dry run: nothing was written.")
		return nil
	}
	if err := plan.Apply(home); err != nil {
		return err
	}
	printLines(cmd, plan.Report())
	if len(plan.Jobs) > 0 {
		if _, err := show(cmd, home, orders.Import.With(plan.Jobs)); err != nil {
			return fmt.Errorf("the files are in place, but the jobs are not; mend this and import again: %w", err)
		}
	}
	cmd.Printf("Imported into %s. Stop the old program, and run `vigil doctor`.\n", home)
	return nil
}

func serviceCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "service", Short: "Have systemd or launchd keep Vigil running", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(
		&cobra.Command{
			Use: "install", Short: "Install the service for this user, and start or restart it", Args: cobra.NoArgs,
			RunE: inHome(installService),
		},
		&cobra.Command{Use: "uninstall", Short: "Stop and remove the service", Args: cobra.NoArgs,
			RunE: inHome(func(cmd *cobra.Command, home config.Home, _ []string) error {
				return service.Uninstall(cmd.Context(), home, cmd.OutOrStdout())
			})},
		&cobra.Command{Use: "run", Short: "Run the daemon with the variables that install saved, as the service does",
			Args: cobra.NoArgs,
			RunE: inHome(func(cmd *cobra.Command, home config.Home, args []string) error {
				if err := service.LoadEnvironment(home); err != nil {
					return err
				}
				return runDaemon(cmd, home, args)
			})},
	)
	return command
}

func installService(cmd *cobra.Command, home config.Home, _ []string) error {
	cfg, err := config.Load(home)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return service.Install(cmd.Context(), cfg, program, cmd.OutOrStdout())
}
