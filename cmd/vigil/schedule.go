package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/orders"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/text/secret"
)

func scheduleCommands() []*cobra.Command {
	heartbeat := operation("heartbeat", "Show each task as it was understood, with its next and last run",
		cobra.NoArgs, noArgs(orders.List))
	check := &cobra.Command{
		Use: "check [FILE]", Short: "Check a HEARTBEAT.md, and exit with 1 if it has problems",
		Args: cobra.MaximumNArgs(1), RunE: inHome(checkHeartbeat),
	}
	check.Flags().Bool("interpret", false, "have the default agent's model read the file, as the daemon would")
	heartbeat.AddCommand(check,
		operation("run [TASK]", "Run all tasks now, or one by its number, id or words", cobra.ArbitraryArgs,
			anID(orders.RunNow)),
		operation("show ID", "Show a task or job in full", cobra.MinimumNArgs(1), onOrder("list")),
		operation("change ID FIELD [VALUE]",
			"Change its prompt, message, repeat, at, timezone, until, once, watch, select, on or model",
			cobra.MinimumNArgs(2), changeOrder),
		operation("pause [ID] [from DATE] [until DATE]", "Pause everything, or one task or job",
			cobra.ArbitraryArgs, pauseOrders),
		operation("resume [ID] [from DATE]", "End a pause, or take back a planned one",
			cobra.ArbitraryArgs, resumeOrders),
		operation("skip ID [DAY]", "Leave out its next time, or a day", cobra.MinimumNArgs(1), skipOrder),
		operation("remove ID", "Remove a task or job", cobra.ExactArgs(1), onOrder("remove")),
		decision("allow", "Always allow a watch's command", run.Always))
	jobs := operation("jobs", "List and remove reminders and jobs", cobra.NoArgs, noArgs(orders.ListJobs))
	jobs.AddCommand(operation("remove ID", "Remove a job", cobra.ExactArgs(1), anID(orders.RemoveJob)))
	for _, lists := range []*cobra.Command{heartbeat, check, jobs} {
		lists.Flags().Bool("json", false, "print JSON")
	}
	return []*cobra.Command{heartbeat, jobs}
}

// onOrder takes the arguments as an order's id, number or words.
func onOrder(action string) parser {
	return func(args []string) (api.Request, error) {
		return orders.Perform.With(schedule.Request{Action: action, ID: strings.Join(args, " ")}), nil
	}
}

func changeOrder(args []string) (api.Request, error) {
	field, value := api.Cut(strings.Join(args[1:], " "))
	r, err := orders.Change(args[0], field, value)
	return orders.Perform.With(r), err
}

func pauseOrders(args []string) (api.Request, error) {
	return orders.Perform.With(orders.Pause(strings.Join(args, " "))), nil
}

func resumeOrders(args []string) (api.Request, error) {
	return orders.Perform.With(orders.Resume(strings.Join(args, " "))), nil
}

func skipOrder(args []string) (api.Request, error) {
	return orders.Perform.With(orders.Skip(args[0], strings.Join(args[1:], " "))), nil
}

func checkHeartbeat(cmd *cobra.Command, home config.Home, args []string) error {
	var secrets secret.Masker
	workspace := home.Workspace()
	cfg, configErr := config.Load(home)
	if configErr == nil {
		workspace = cfg.DefaultAgent().Workspace
		secrets.Add(cfg.Secrets()...)
	} else {
		cfg = nil
		if _, err := os.Stat(home.ConfigFile()); !errors.Is(err, fs.ErrNotExist) {
			cmd.PrintErrln("config.json does not load, so agents, chats and tools are not checked.")
		}
	}
	file, err := os.Open(append(args, filepath.Join(workspace, schedule.FileName))[0])
	if err != nil {
		return err
	}
	defer file.Close()
	var overview schedule.Overview
	if asked, _ := cmd.Flags().GetBool("interpret"); !asked {
		overview = schedule.Check(cfg, file)
	} else if cfg == nil {
		return fmt.Errorf("--interpret needs a model: %w", configErr)
	} else {
		set, err := model.New(cfg.Models, nil, zap.NewNop())
		if err != nil {
			return err
		}
		model, _ := set.Get(cfg.DefaultAgent().Model)
		if overview, err = schedule.CheckInterpreted(cmd.Context(), cfg, model, file); err != nil {
			cmd.PrintErrln("This is the literal reading:", terminal.Printable(secrets.Mask(err.Error())))
		}
	}
	text := terminal.Printable(overview.String())
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		data, err := json.Marshal(overview)
		if err != nil {
			return err
		}
		text = string(data)
	}
	cmd.Println(secrets.Mask(text))
	if len(overview.Problems) > 0 {
		return errShown
	}
	return nil
}
