package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
)

// scriptEndings are those of files that an interpreter is given.
var scriptEndings = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .lua .awk .jq .go .r")

// guardedIn returns the paths in some workspaces that instruct later runs.
func (g *Guard) guardedIn(workspaces ...string) []string {
	guarded := g.watchScripts(workspaces)
	for _, dir := range workspaces {
		guarded = append(guarded, guardedPaths(dir)...)
	}
	return guarded
}

// watchScripts returns the real paths of the scripts in some workspaces that their watches' commands name.
// A watch runs with nobody to ask, so to change its script is to give a standing order.
func (g *Guard) watchScripts(dirs []string) (scripts []string) {
	if len(dirs) == 0 {
		return nil
	}
	orders, _ := g.Store.Orders() // A store that fails stops the daemon.
	for _, order := range orders {
		if watch, err := when.ParseWatch(order.Spec.Watch); err == nil && !order.Gone && !order.InFile() {
			scripts = append(scripts, scriptsIn(watch.Command, order.Spec.Rights.Grant.Workspace)...)
		}
	}
	for _, dir := range dirs {
		tasks, _ := os.ReadFile(filepath.Join(dir, file.Name)) // Without the file there is no such watch.
		for _, batch := range file.Parse(tasks).Batches {
			scripts = append(scripts, scriptsIn(batch.Watch.Command, dir)...)
		}
	}
	return scripts
}

// scriptsIn finds the words of a command that are scripts: by their place as a program or an interpreter's first
// argument, or by their name. A script counts even if it does not exist yet.
func scriptsIn(command, workspace string) (scripts []string) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	dir := workspace
	env := &expand.Config{Env: expand.ListEnviron("HOME=" + workspace)}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		program := filepath.Base(call.Args[0].Lit())
		for i, arg := range call.Args {
			word, err := expand.Literal(env, arg)
			path := filepath.Join(dir, word)
			if filepath.IsAbs(word) {
				path = word
			}
			switch {
			case err != nil || word == "" || word[0] == '-':
			case i == 1 && program == "cd":
				dir = path
			case i == 0 && strings.Contains(word, "/"),
				i == 1 && slices.Contains([]string{"sh", "bash", "source", ".", "python3", "node"}, program),
				slices.Contains(scriptEndings, strings.ToLower(filepath.Ext(word))):
				links, target := disk.Follow(path)
				scripts = append(append(scripts, links...), target)
			}
		}
		return true
	})
	root := disk.RealPath(workspace)
	return slices.DeleteFunc(scripts, func(path string) bool { return disk.InsideFold(root, path) })
}
