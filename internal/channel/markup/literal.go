package markup

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// strictMarks keeps the marks of sums, patterns and ranges, such as 2*3*4, src/*/*.go and 3~5, from being read
// as styles. CommonMark would drop them, and a mark shown in error does less harm than one that is lost.
type strictMarks struct{ parser.InlineParser }

func (s strictMarks) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	node := s.InlineParser.Parse(block, reader, pc)
	mark, ok := node.(*parser.Delimiter)
	if !ok || mark.Char == '_' {
		return node
	}
	rest, _ := reader.PeekLine()
	after, _ := utf8.DecodeRune(rest)
	single := mark.Length == 1
	switch {
	case single && (mark.Char == '~' || inWord(before) && inWord(after)),
		unicode.IsDigit(before) && unicode.IsDigit(after):
		mark.CanOpen, mark.CanClose = false, false
	case inWord(before), strings.ContainsRune(")]", before),
		single && (after == '/' || after == '.' && !bytes.HasPrefix(rest, []byte(".."))):
		mark.CanOpen = false
	}
	return node
}

// inWord leaves out the scripts that are written without spaces, where a style has to begin between two letters.
func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic)
}

// dunder keeps the underscores of a name such as __init__.
type dunder struct{}

func (dunder) Trigger() []byte { return []byte{'_'} }

func (dunder) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	const longest = 64
	line, segment := reader.PeekLine()
	rest, opened := bytes.CutPrefix(line[:min(len(line), longest)], []byte("__"))
	name, _, closed := bytes.Cut(rest, []byte("__"))
	if !opened || !closed || len(name) == 0 || name[0] == '_' ||
		bytes.ContainsFunc(name, func(r rune) bool { return r != '_' && !inWord(r) }) {
		return nil
	}
	length := len(name) + len("____")
	reader.Advance(length)
	return ast.NewTextSegment(segment.WithStop(segment.Start + length))
}
