package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vigil/vigil/internal/cli/addskill"
	"github.com/vigil/vigil/internal/cli/doctor"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/prompt/skills"
)

func skillsCommand() *cobra.Command {
	add := &cobra.Command{
		Use:   "add SOURCE [AGENT]",
		Short: "Install skills from a git URL, folder or archive, after showing what they need",
		Example: "  vigil skills add https://github.com/anthropics/skills --only pdf\n" +
			"  vigil skills add ~/Downloads/tides.zip",
		Args: cobra.MaximumNArgs(2), RunE: inHome(addSkills),
	}
	add.Flags().StringSlice("only", nil, "the `NAME` of a skill to take; repeat it for more")
	add.Flags().BoolP("yes", "y", false, "install without asking")
	command := &cobra.Command{
		Use:   "skills [AGENT]",
		Short: "List an agent's skills, and what is wrong with any",
		Args:  cobra.MaximumNArgs(1),
		RunE:  inHome(listSkills),
	}
	command.AddCommand(add)
	return command
}

// chosenAgent is the agent that args name, or the default one.
func chosenAgent(home config.Home, args []string) (*config.Config, config.Agent, error) {
	cfg, err := config.Load(home)
	if err != nil {
		return nil, config.Agent{}, err
	}
	if len(args) == 0 {
		return cfg, cfg.DefaultAgent(), nil
	}
	agent, known := cfg.Agent(args[0])
	if !known {
		err = fmt.Errorf("there is no agent %q; see agents.entries in %s", args[0], home.ConfigFile())
	}
	return cfg, agent, err
}

func listSkills(cmd *cobra.Command, home config.Home, args []string) error {
	cfg, agent, err := chosenAgent(home, args)
	if err != nil {
		return err
	}
	found, problems := doctor.Skills(cfg, agent)
	if len(found) == 0 {
		cmd.Printf("No skills. Each is a file %s/skills/NAME/SKILL.md.\n", agent.Workspace)
	}
	for _, skill := range found {
		if skill.Manual {
			skill.Name += " (not listed to the model)"
		}
		printLines(cmd, skill.Name+": "+skill.Description)
	}
	for _, problem := range problems {
		printLines(cmd, "Problem: "+problem.String())
	}
	return nil
}

func addSkills(cmd *cobra.Command, home config.Home, args []string) error {
	if len(args) == 0 {
		if _, _, err := chosenAgent(home, []string{"add"}); err == nil { // An agent may have that name.
			return listSkills(cmd, home, []string{"add"})
		}
		return errors.New("say where the skills are: vigil skills add GIT-URL, FOLDER or ARCHIVE")
	}
	cfg, agent, err := chosenAgent(home, args[1:])
	if err != nil {
		return err
	}
	only, _ := cmd.Flags().GetStringSlice("only")
	yes, _ := cmd.Flags().GetBool("yes")
	added, err := addskill.Add(cmd.Context(), addskill.Options{
		Source: args[0], Workspace: agent.Workspace, Only: only,
		Keys: skills.Keys{Configured: cfg.Credentials, Granted: cfg.Grant(agent).Credentials},
		Confirm: func(lines []string) bool {
			printLines(cmd, lines...)
			if yes {
				return true
			}
			cmd.Print("\nThe agent will take a skill's words as yours. Install? [y/N] ")
			answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			answer = strings.ToLower(strings.TrimSpace(answer))
			return answer == "y" || answer == "yes"
		},
	})
	for _, folder := range added {
		printLines(cmd, "Installed "+folder)
	}
	if err == nil && len(added) == 0 {
		return errors.New("nothing was installed; answer y, or add --yes")
	}
	return err
}
