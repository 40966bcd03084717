package file

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/vigil/vigil/internal/schedule/when"
)

// A block is a top-level heading, list item, paragraph, quote or fence, with its source.
type block struct {
	node  ast.Node
	line  int
	lines []string
	// title is a heading's text.
	title string
}

// splitBlocks parses block structure only. Inline syntax is left as written, for the model to read.
func splitBlocks(lines []string) (blocks []block) {
	source := []byte(strings.Join(lines, "\n") + "\n")
	starts := make([]int, len(lines))
	for i := 1; i < len(lines); i++ {
		starts[i] = starts[i-1] + len(lines[i-1]) + 1
	}
	add := func(node ast.Node) {
		offset, title := node.Pos(), ""
		if node.Kind() == ast.KindHeading && node.Lines().Len() > 0 {
			offset = node.Lines().At(0).Start
			title = strings.Join(strings.Fields(string(node.Lines().Value(source))), " ")
		}
		line, _ := slices.BinarySearch(starts, offset+1)
		if len(blocks) == 0 && line > 0 || len(blocks) > 0 && line > blocks[len(blocks)-1].line {
			blocks = append(blocks, block{node: node, line: line, title: title})
		}
	}
	document := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	)).Parse(text.NewReader(source))
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() != ast.KindList {
			add(node)
			continue
		}
		for item := node.FirstChild(); item != nil; item = item.NextSibling() {
			add(item)
		}
	}
	end := len(lines)
	for i := len(blocks) - 1; i >= 0; i-- {
		start := blocks[i].line - 1
		blocks[i].lines = lines[start:end]
		end = start
	}
	return blocks
}

func (b block) source() string { return strings.TrimSpace(strings.Join(b.lines, "\n")) }

// last is the block's last line that is not blank.
func (b block) last() int { return b.line + strings.Count(b.source(), "\n") }

// loose numbers the lines of an item's first paragraph that are not indented.
func (b block) loose() (numbers []int) {
	for i := 1; i < len(b.lines) && b.lines[i] != "" && b.node.Kind() == ast.KindListItem; i++ {
		if fenceOf(strings.TrimSpace(b.lines[i])) != "" {
			break
		}
		if indentation(b.lines[i]) == 0 {
			numbers = append(numbers, b.line+i)
		}
	}
	return numbers
}

// itemText is an item without its marker, checkbox and indentation. It is empty for one that is ticked or struck out.
func (b block) itemText() string {
	first := strings.TrimSpace(b.lines[0])
	width := bulletWidth(first)
	first = strings.TrimSpace(first[width:])
	if box, rest, ok := strings.Cut(first, "]"); ok && !strings.HasPrefix(rest, "(") {
		switch strings.ReplaceAll(box, " ", "") {
		case "[":
			first = strings.TrimSpace(rest)
		case "[x", "[X", "[-", "[✓", "[✔":
			return ""
		}
	}
	if struck, ok := strings.CutPrefix(first, "~~"); ok && strings.HasSuffix(struck, "~~") {
		return ""
	}
	margin := -1
	for _, line := range b.lines[1:] {
		if line != "" && (margin < 0 || indentation(line) < margin) {
			margin = indentation(line)
		}
	}
	all := []string{first}
	for _, line := range b.lines[1:] {
		all = append(all, line[min(max(margin, 0), len(line)):])
	}
	return strings.TrimSpace(strings.Join(all, "\n"))
}

// paragraphEnds is where the lines of an order's first paragraph end.
func paragraphEnds(order string) (ends []int) {
	const maxWrapped = 20 // How many lines of the paragraph are tried.
	end := -1
	for line := range strings.SplitSeq(order, "\n") {
		if bare := strings.TrimSpace(line); end >= 0 && (bare == "" || bulletWidth(bare) > 0 || fenceOf(bare) != "") {
			break
		}
		end += len(line) + 1
		ends = append(ends[:min(len(ends), maxWrapped)], end)
	}
	return ends
}

// cutOrderOptions takes the options off the end of an order's first paragraph, or else off one of its lines.
func cutOrderOptions(order string) (string, []when.Option, error) {
	for _, end := range slices.Backward(paragraphEnds(order)) {
		if rest, options, err := when.CutOptions(order[:end]); options != nil || err != nil {
			return strings.TrimSpace(rest + order[end:]), options, err
		}
	}
	return order, nil, nil
}

// nestedOptions returns how many lines below an order's first a nested item ends in options, or 0 if none does.
func nestedOptions(order string) int {
	fence := ""
	for i, line := range strings.Split(order, "\n") {
		switch bare := strings.TrimSpace(line); {
		case fence != "":
			if strings.HasPrefix(bare, fence) {
				fence = ""
			}
		case fenceOf(bare) != "":
			fence = fenceOf(bare)
		case i > 0 && bulletWidth(bare) > 0:
			_, options, err := when.CutOptions(block{lines: []string{bare}}.itemText())
			if _, invalid := (when.Options{}).With(options); err != nil || options != nil && invalid == nil {
				return i
			}
		}
	}
	return 0
}
