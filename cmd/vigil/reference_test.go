package main

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vigil/vigil/docs"
	"github.com/vigil/vigil/internal/testkit/manualtest"
)

func wholeProgram() *cobra.Command {
	root := rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}

// resolve returns the command of a line of the manual, and its flags. It fails the test for any that do not exist.
func resolve(t *testing.T, root *cobra.Command, line string) (*cobra.Command, []*pflag.Flag) {
	t.Helper()
	words := strings.Fields(regexp.MustCompile(`^vigil( [a-z]+\b)*`).FindString(line))
	command, args, err := root.Find(words[1:])
	if err == nil && len(args) > 0 {
		err = command.ValidateArgs(args)
	}
	if err != nil {
		t.Errorf("the manual has %q: %v", line, err)
	}
	var flags []*pflag.Flag
	for _, name := range regexp.MustCompile(`--([a-z-]+)`).FindAllStringSubmatch(line, -1) {
		if flag := command.Flag(name[1]); flag != nil {
			flags = append(flags, flag)
		} else {
			t.Errorf("the manual has %q, but there is no such flag as %s", line, name[0])
		}
	}
	return command, flags
}

func TestTheReferenceHasEachCommandAndFlag(t *testing.T) {
	root := wholeProgram()
	commands := map[*cobra.Command]bool{}
	flags := map[*pflag.Flag]bool{}
	for _, line := range manualtest.Names("Command") {
		if strings.HasPrefix(line, "/") {
			continue
		}
		command, named := resolve(t, root, line)
		for ; command != nil; command = command.Parent() {
			commands[command] = true
		}
		for _, flag := range named {
			flags[flag] = true
		}
	}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if !commands[command] {
			t.Errorf("docs/reference.md lacks %s", command.CommandPath())
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flags[flag] {
				t.Errorf("docs/reference.md lacks %s --%s", command.CommandPath(), flag.Name)
			}
		})
		if command.Name() != "completion" { // Cobra makes one beneath it for each shell.
			for _, child := range command.Commands() {
				visit(child)
			}
		}
	}
	visit(root)
}

func TestTheManualsExamplesUseCommandsThatExist(t *testing.T) {
	root := wholeProgram()
	example := regexp.MustCompile("(?m)(?:^|`|\\$ |\\| )(vigil [^`#\n]+)")
	pages, _ := fs.Glob(docs.Pages, "*.md")
	found := 0
	for _, page := range pages {
		text, _ := docs.Pages.ReadFile(page)
		for _, line := range example.FindAllStringSubmatch(string(text), -1) {
			resolve(t, root, line[1])
			found++
		}
	}
	if found == 0 {
		t.Error("found no example")
	}
}
