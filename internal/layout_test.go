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
)

const module = "github.com/vigil/vigil/"

// layers go from the bottom up. A package may import those of its own layer and below.
// An entry covers the packages beneath it, and the longest that matches wins.
var layers = [][]string{
	{"internal/text", "internal/disk", "internal/panics", "internal/sleep", "internal/wake", "docs", "workspace"},
	{"pkg", "internal/meter", "internal/models/preset", "internal/models/textcall", "internal/models/wire"},
	{"internal/tools", "internal/proxy", "internal/models", "internal/platform"},
	{"internal"},
	{"internal/feature"},
	{"pkg/daemon"},
	{"internal/cli"},
	{"cmd"},
	{"internal/testkit", "internal/e2e"},
}

// builtOn lists the only features that import others, each with those that it may.
var builtOn = map[string][]string{
	"memory":    {"prompt"},
	"scheduler": {"interpret", "prompt"},
}

func beneath(pkg, dir string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") }

func layerOf(pkg string) (layer int) {
	longest := 0
	for i, dirs := range layers {
		for _, dir := range dirs {
			if beneath(pkg, dir) && len(dir) > longest {
				layer, longest = i, len(dir)
			}
		}
	}
	return layer
}

func featureOf(pkg string) string {
	rest, ok := strings.CutPrefix(pkg, "internal/feature/")
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// fault says why one package may not import another, or returns "".
func fault(from, to string) string {
	switch a, b := featureOf(from), featureOf(to); {
	case layerOf(to) > layerOf(from):
		return "that is a higher layer"
	case a != "" && b != "" && a != b && !slices.Contains(builtOn[a], b):
		return "features meet in pkg/daemon"
	case to == "pkg/daemon" && beneath(from, "internal/cli") && from != "internal/cli/demo":
		return "cmd/vigil hands a command what it needs of the daemon"
	case (to == "pkg/chat/telegram" || to == "pkg/chat/discord") && from != "internal/platform":
		return "only internal/platform knows the platforms"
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
		if beneath(name, "pkg/daemon") || beneath(name, "internal/testkit") {
			return
		}
		for node := range ast.Preorder(file) {
			if s, ok := node.(*ast.SelectorExpr); ok && s.Sel.Name == "Engine" {
				if pkg, ok := s.X.(*ast.Ident); ok && pkg.Name == "runs" {
					t.Errorf("%s names runs.Engine; declare an interface with the methods that it needs", name)
				}
			}
		}
	})
}
