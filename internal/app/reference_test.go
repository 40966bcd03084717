package app

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/manualtest"
)

func TestTheReferenceHasEachSlashCommandWithItsWords(t *testing.T) {
	home := config.Home(t.TempDir())
	cfg, err := config.Parse(home, []byte(`{"models": [{"provider": "llama.cpp"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	d, err := open(Options{Home: home}, cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer d.store.Close()
	wordsOf := func(usage string) []string {
		return regexp.MustCompile(`[a-z]+`).FindAllString(strings.ToLower(usage), -1)
	}
	listed := map[string][]string{}
	for _, line := range manualtest.Names("Command") {
		name, _, isSlash := api.Split(line)
		if !isSlash {
			continue
		}
		listed[name] = append(listed[name], wordsOf(line)...)
		if !d.api.IsCommand("/" + name + " with arguments") {
			t.Errorf("docs/reference.md has %s, which is no command", line)
		}
	}
	for _, command := range d.api.Commands {
		words := wordsOf(command.Usage)
		if slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(listed[words[0]], word) }) {
			t.Errorf("docs/reference.md lacks /%s, or a word of it", command.Usage)
		}
	}
}
