// Package internal_test holds the layout to what docs/architecture.md says of it.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/platform"
)

const module = "github.com/vigil/vigil/"

// layers go from the bottom up. A package may import those of its own layer and below.
// An entry covers the packages beneath it, and the longest that matches wins.
var layers = [][]string{
	// Helpers.
	{"internal/text", "internal/disk", "internal/routine", "internal/channel/markup", "docs", "workspace"},
	// The library.
	{"pkg", "internal/model/meter", "internal/model/wire"},
	// Formats and adapters, none of which knows of SQL.
	{
		"internal/sandbox", "internal/proxy", "internal/config", "internal/model", "internal/tool", "internal/channel",
		"internal/schedule/when", "internal/schedule/file", "internal/signin",
	},
	// The core.
	{
		"internal/store", "internal/access", "internal/run", "internal/channel/outbox", "internal/channel/attachments",
	},
	// Features. They offer typed methods, and know nothing of the operations that call those.
	{
		"internal/policy", "internal/undo", "internal/schedule", "internal/memory", "internal/prompt", "internal/trace",
		"internal/connect", "internal/channel/inbox", "internal/channel/webchat", "internal/channel/endpoint",
		"internal/tool/*",
	},
	// Operations, and the page that calls them.
	{"internal/api", "internal/page"},
	// Wiring.
	{"internal/app"},
	// Programs.
	{"pkg/daemon", "pkg/config", "internal/cli", "cmd"},
	{"internal/testkit", "internal/e2e"},
}

// beneath reports whether a package is dir or lies in it. A dir that ends in "/*" leaves out the folder itself.
func beneath(pkg, dir string) bool {
	return pkg == dir || strings.HasPrefix(pkg, strings.TrimSuffix(dir, "/*")+"/")
}

// layerOf returns -1 for a package that has no place.
func layerOf(pkg string) int {
	layer, longest := -1, 0
	for i, dirs := range layers {
		for _, dir := range dirs {
			if beneath(pkg, dir) && len(dir) > longest {
				layer, longest = i, len(dir)
			}
		}
	}
	return layer
}

// fault says why one package may not import another, or returns "".
func fault(from, to string) string {
	isPlatform := slices.ContainsFunc(channel.Platforms, func(p *platform.Platform) bool {
		return to == "internal/channel/"+p.Name
	})
	switch {
	case layerOf(from) < 0 || layerOf(to) < 0:
		return "one of them has no place in the layout"
	case layerOf(to) > layerOf(from):
		return "that is a higher layer"
	case to == "internal/app" && beneath(from, "internal/cli") && from != "internal/cli/demo":
		return "cmd/vigil hands a command what it needs of the daemon"
	case isPlatform && from != "internal/channel" && !beneath(from, to):
		return "only internal/channel knows the platforms"
	}
	return ""
}

// eachFile visits the product's Go files, without the tests.
func eachFile(t *testing.T, visit func(name string, file *ast.File)) {
	err := filepath.WalkDir("..", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "node_modules", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err == nil {
			visit(strings.TrimPrefix(name, "../"), file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsGoDownwards(t *testing.T) {
	eachFile(t, func(name string, file *ast.File) {
		for _, spec := range file.Imports {
			to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if why := fault(path.Dir(name), to); ours && why != "" {
				t.Errorf("%s imports %s: %s", name, to, why)
			}
		}
	})
}

func TestOnlyTheWiringHoldsTheEngine(t *testing.T) {
	eachFile(t, func(name string, file *ast.File) {
		if beneath(name, "internal/app") || beneath(name, "internal/testkit") {
			return
		}
		for node := range ast.Preorder(file) {
			if s, ok := node.(*ast.SelectorExpr); ok && s.Sel.Name == "Engine" {
				if pkg, ok := s.X.(*ast.Ident); ok && pkg.Name == "run" {
					t.Errorf("%s names run.Engine; declare an interface with the methods that it needs", name)
				}
			}
		}
	})
}
