package markup

import (
	"bytes"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Markdown past these limits is shown as it was written. They keep the parser's worst cases linear.
const (
	maxSourceBytes   = 256 << 10
	maxDepth         = 24   // a level of list counts twice
	maxMarksPerBlock = 2000 // brackets and runs of *, _, ~ or `
	maxColumns       = 32
	maxLinkBytes     = 1000
)

// sharedParser knows neither HTML nor link definitions, so both stay text.
var sharedParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(),
			shallow{parser.NewListParser()}, parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			shallow{parser.NewBlockquoteParser()}, parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			extension.NewTaskCheckBoxParser(), bareURL{},
			limitedParser{parser.NewCodeSpanParser()}, limitedParser{parser.NewLinkParser()},
			dunder{}, limitedParser{strictMarks{parser.NewEmphasisParser()}},
			limitedParser{strictMarks{extension.NewStrikethroughParser()}},
		)...),
		parser.WithParagraphTransformers(inOrder(wholeTables{extension.NewTableParagraphTransformer()})...),
	)
})

func inOrder(parsers ...any) (ranked []util.PrioritizedValue) {
	for rank, p := range parsers {
		ranked = append(ranked, util.Prioritized(p, rank))
	}
	return ranked
}

// shallow opens no block below maxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// limitedParser stops parsing a block after maxMarksPerBlock, since each mark may scan the whole block.
type limitedParser struct{ parser.InlineParser }

func (r limitedParser) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	attribute, _ := block.AttributeString("marks")
	marks, _ := attribute.(int)
	if marks >= maxMarksPerBlock {
		return nil
	}
	block.SetAttributeString("marks", marks+1)
	return r.InlineParser.Parse(block, reader, pc)
}

func (r limitedParser) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	if closer, ok := r.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(block, reader, pc)
	}
}

// bareURL keeps the underscores and tildes of an address from being read as styles.
type bareURL struct{}

func (bareURL) Trigger() []byte { return []byte{':'} }

func (bareURL) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, segment := reader.PeekLine()
	if !bytes.HasPrefix(line, []byte("://")) {
		return nil
	}
	if end := bytes.IndexFunc(line, endsURL); end >= 0 {
		line = line[:end]
	}
	length := len(bytes.TrimRight(line, "_~.,;!?)"))
	reader.Advance(length)
	return ast.NewTextSegment(segment.WithStop(segment.Start + length))
}

func endsURL(r rune) bool {
	return unicode.IsSpace(r) || bytes.ContainsRune([]byte("<>[]*`|\\"), r)
}

// wholeTables leaves a table as text if it is too wide, or if a row has cells that the parser would drop.
type wholeTables struct{ parser.ParagraphTransformer }

func (w wholeTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	columns, widest := maxColumns, 0
	for i := range paragraph.Lines().Len() {
		segment := paragraph.Lines().At(i)
		row := bytes.ReplaceAll(bytes.TrimSpace(segment.Value(reader.Source())), []byte(`\|`), []byte("x"))
		row = bytes.TrimSuffix(bytes.TrimPrefix(row, []byte("|")), []byte("|"))
		cells := 1 + bytes.Count(row, []byte("|"))
		widest = max(widest, cells)
		if bytes.ContainsRune(row, '-') && len(bytes.Trim(row, "|-: \t")) == 0 {
			columns = min(columns, cells)
		}
	}
	if widest <= columns {
		w.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// unescape resolves backslash escapes and character references.
func unescape(source []byte) string {
	var out []byte
	for {
		plain, rest, found := bytes.Cut(source, []byte(`\`))
		out = append(out, util.ResolveEntityNames(util.ResolveNumericReferences(plain))...)
		switch {
		case !found:
			return clean(string(out))
		case len(rest) > 0 && util.IsPunct(rest[0]):
			out, source = append(out, rest[0]), rest[1:]
		default:
			out, source = append(out, '\\'), rest
		}
	}
}
