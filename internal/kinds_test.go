package internal_test

import (
	"go/ast"
	"go/token"
	"slices"
	"testing"
)

var runKinds = []string{
	"Turn", "Compact", "Heartbeat", "Job", "Spawn", "Interpret", "Speech", "Command", "Subagent", "Explore",
}

func isRunKind(expr ast.Expr) bool {
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	pkg, ok := selector.X.(*ast.Ident)
	return ok && pkg.Name == "store" && slices.Contains(runKinds, selector.Sel.Name)
}

// Code may name a kind to start a run. It may not compare one, switch on one, list several or key a table by them.
func TestOnlyTheTableTellsRunKindsApart(t *testing.T) {
	eachFile(t, func(name string, file *ast.File) {
		if name == "internal/run/kinds.go" {
			return
		}
		for node := range ast.Preorder(file) {
			var operands []ast.Expr
			switch n := node.(type) {
			case *ast.BinaryExpr:
				if n.Op == token.EQL || n.Op == token.NEQ {
					operands = []ast.Expr{n.X, n.Y}
				}
			case *ast.CaseClause:
				operands = n.List
			case *ast.CompositeLit:
				operands = n.Elts
			case *ast.KeyValueExpr:
				operands = []ast.Expr{n.Key}
			}
			if slices.ContainsFunc(operands, isRunKind) {
				t.Errorf("%s goes by a run's kind; read a property in internal/run/kinds.go instead", name)
			}
		}
	})
}
