// This file tells a search that has found nothing from a command that has failed, as both end with exit code 1.

package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vigil/vigil/internal/sandbox"
)

// searches answer "none" or "no" with exit code 1, and have other codes for their errors.
var searches = []string{
	"grep", "egrep", "fgrep", "zgrep", "rg", "git grep", "pgrep", "which", "command -v", "test", "[",
}

// isEmptySearch reports whether a script has ended with a search that found nothing. Any output but a count of zero
// may be the error of an earlier command.
func isEmptySearch(script string, out sandbox.Output) bool {
	if text := strings.TrimSpace(out.Text); out.ExitCode != 1 || text != "" && text != "0" {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	return err == nil && len(file.Stmts) > 0 && endsInSearch(file.Stmts[len(file.Stmts)-1])
}

func endsInSearch(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return endsInSearch(command.Y)
	case *syntax.TestClause:
		return true
	case *syntax.CallExpr:
		var name string
		for _, word := range command.Args[:min(2, len(command.Args))] {
			name = strings.TrimSpace(name + " " + path.Base(word.Lit()))
			if slices.Contains(searches, name) {
				return true
			}
		}
	}
	return false
}
