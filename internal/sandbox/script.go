package sandbox

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxScript   = 100 << 10 // Linux takes 128 KiB in one argument.
	maxBrackets = 1000
	maxShells   = 8
	// opaque stands for a part of a word that is known only once the script runs.
	opaque = "\x00"
)

// An inspection walks a parsed script in search of accidents. It is not a security boundary, since a script can hide
// what it does.
type inspection struct {
	workspace, home, dir string
	shells               int
	function             string
	// commands are the simple commands, without quotes and wrappers.
	commands []string
	// downloads are the offsets of the commands that fetch, and executed the parts whose output runs as code.
	downloads []uint
	executed  []syntax.Node
	err       error
}

// inspect returns the simple commands of a script that starts in dir, or the reason to block it.
func inspect(script string, g Grant, dir string) ([]string, error) {
	switch {
	case len(script) > maxScript:
		return nil, fmt.Errorf("the command is over %d KiB; write it to a file and run that", maxScript>>10)
	case strings.Contains(script, "\x00"):
		return nil, errors.New("the command holds a NUL character")
	}
	in := &inspection{workspace: g.Workspace, home: g.home(), dir: dir}
	if err := in.script(script); err != nil {
		return nil, fmt.Errorf("the command is not valid shell: %w", err)
	}
	return in.commands, in.err
}

func (in *inspection) script(script string) error {
	depth := 0
	for _, c := range script {
		switch c {
		case ')', '}':
			depth = max(0, depth-1)
		case '(', '{':
			depth++
		}
		if depth > maxBrackets {
			return fmt.Errorf("its brackets nest over %d deep", maxBrackets)
		}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	syntax.Walk(file, in.visit)
	slices.Sort(in.downloads)
	for _, node := range in.executed {
		i, _ := slices.BinarySearch(in.downloads, node.Pos().Offset())
		if i < len(in.downloads) && in.downloads[i] < node.End().Offset() {
			in.block("run a download unseen; save it to a file and read it first")
		}
	}
	return nil
}

func (in *inspection) block(harm string) {
	if in.err == nil && harm != "" {
		in.err = errors.New("blocked as dangerous: the command would " + harm)
	}
}

func (in *inspection) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell:
		defer func(dir string) { in.dir = dir }(in.dir)
		for _, stmt := range node.Stmts {
			syntax.Walk(stmt, in.visit)
		}
		return false
	case *syntax.FuncDecl:
		defer func(outer string) { in.function = outer }(in.function)
		if node.Name != nil {
			in.function = node.Name.Value
		}
		syntax.Walk(node.Body, in.visit)
		return false
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			if words, _ := simple(node.Y); runsInput(words) && !slices.ContainsFunc(node.Y.Redirs, isHeredoc) {
				in.executed = append(in.executed, node.X)
			}
			if in.recurses(node.X) && in.recurses(node.Y) {
				in.block("start processes without end")
			}
		}
	case *syntax.Redirect:
		if node.Op != syntax.RdrIn && node.Word != nil && isDisk(literal(node.Word.Parts)) {
			in.block("overwrite a disk")
		}
	case *syntax.Stmt:
		if node.Background && in.recurses(node) {
			in.block("start processes without end")
		}
		in.statement(node)
	}
	return in.err == nil
}

func isHeredoc(r *syntax.Redirect) bool { return r.Hdoc != nil }

func (in *inspection) recurses(stmt *syntax.Stmt) bool {
	words, _ := simple(stmt)
	return in.function != "" && slices.Equal(words, []string{in.function})
}

func (in *inspection) statement(stmt *syntax.Stmt) {
	words, nodes := simple(stmt)
	if len(words) == 0 {
		return
	}
	in.commands = append(in.commands, strings.Join(words, " "))
	in.block(in.harm(words[0], words[1:]))
	code := slices.IndexFunc(words[1:], isOperand) + 1
	switch name := words[0]; {
	case name == "cd" || name == "pushd":
		in.dir = in.path(append(operands(words[1:]), "~")[0])
	case name == "curl" || name == "wget":
		in.downloads = append(in.downloads, stmt.Pos().Offset())
	case name == "eval":
		in.executed = append(in.executed, stmt)
		in.nested(strings.Join(words[1:], " "))
	case runsInput(words):
		for _, input := range stmt.Redirs {
			in.executed = append(in.executed, input.Word)
			if input.Hdoc != nil && isShell(name) {
				in.nested(literal(input.Hdoc.Parts))
			}
		}
	case isShell(name) && code > 0:
		in.executed = append(in.executed, nodes[code])
		if hasFlag(words[1:code], "c") {
			in.nested(words[code])
		}
	}
}

// nested inspects a script that is handed to another shell. If that does not parse, the shell will say so.
func (in *inspection) nested(script string) {
	if in.shells == maxShells {
		in.block(fmt.Sprintf("nest over %d shells", maxShells))
		return
	}
	inner := &inspection{workspace: in.workspace, home: in.home, dir: in.dir, shells: in.shells + 1}
	_ = inner.script(strings.ReplaceAll(script, opaque, "${unknown}"))
	in.commands = append(in.commands, inner.commands...)
	if in.err == nil {
		in.err = inner.err
	}
}

// simple returns the words of a simple command, from the program's bare name on, past wrappers such as env and nohup.
func simple(stmt *syntax.Stmt) (words []string, nodes []*syntax.Word) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil, nil
	}
	for _, word := range call.Args {
		words = append(words, literal(word.Parts))
	}
	for len(words) > 0 {
		words[0] = filepath.Base(words[0])
		if !oneOf(words[0], "builtin busybox command env exec ionice nice nohup setsid stdbuf time timeout xargs") ||
			words[0] == "command" && hasFlag(words[1:min(2, len(words))], "vV") {
			break
		}
		words = words[1:]
		for len(words) > 0 && (strings.IndexAny(words[0], "-{0123456789") == 0 || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
	}
	return words, call.Args[len(call.Args)-len(words):]
}

// literal returns a word without its quotes.
func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		value := opaque
		switch part := part.(type) {
		case *syntax.Lit:
			value = strings.ReplaceAll(part.Value, `\`, "")
		case *syntax.SglQuoted:
			value = part.Value
		case *syntax.DblQuoted:
			value = literal(part.Parts)
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "HOME" {
				value = "~"
			} else if part.Param != nil && part.Param.Value == "PWD" {
				value = "."
			}
		case *syntax.CmdSubst:
			if len(part.Stmts) == 1 {
				call, ok := part.Stmts[0].Cmd.(*syntax.CallExpr)
				if ok && len(call.Args) == 1 && call.Args[0].Lit() == "pwd" {
					value = "."
				}
			}
		}
		text.WriteString(value)
	}
	return text.String()
}
