package markup

import (
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Node is a part of a text, for a page to build its elements from. No field holds markup.
type Node struct {
	// Tag names an HTML element, and is empty for Text.
	Tag      string `json:"tag,omitempty"`
	Text     string `json:"text,omitempty"`
	Children []Node `json:"children,omitempty"`
	// Link is the http or https address of an "a".
	Link string `json:"link,omitempty"`
	// Start is the first number of an "ol", and Align is a cell's.
	Start int    `json:"start,omitempty"`
	Align string `json:"align,omitempty"`
}

// Tree parses Markdown for a page. HTML stays text, and an image becomes a link.
func Tree(markdown string) []Node {
	markdown = clean(strings.TrimPrefix(markdown, "\ufeff"))
	if len(markdown) <= maxSourceBytes {
		t := tree{source: []byte(markdown)}
		if nodes := t.children(sharedParser().Parse(text.NewReader(t.source))); strings.TrimSpace(TextOf(nodes)) != "" {
			return nodes
		}
	}
	return []Node{{Tag: "p", Children: []Node{{Text: markdown}}}}
}

// TextOf joins the text of some nodes.
func TextOf(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		out.WriteString(n.Text + TextOf(n.Children))
	}
	return out.String()
}

type tree struct {
	source         []byte
	inLink, inCell bool
}

// children joins neighbouring texts, which the parser cuts at every mark that it has considered.
func (t tree) children(parent ast.Node) (nodes []Node) {
	var plain strings.Builder
	flush := func() {
		nodes = append(nodes, t.withAddresses(plain.String())...)
		plain.Reset()
	}
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		for _, n := range t.nodes(child) {
			if n.Tag == "" {
				plain.WriteString(n.Text)
				continue
			}
			flush()
			nodes = append(nodes, n)
		}
	}
	flush()
	return nodes
}

func (t tree) nodes(node ast.Node) []Node {
	element := func(tag string) []Node { return []Node{{Tag: tag, Children: t.children(node)}} }
	switch n := node.(type) {
	case *ast.Text:
		if n.SoftLineBreak() || n.HardLineBreak() {
			return []Node{{Text: unescape(n.Value(t.source)) + "\n"}}
		}
		return []Node{{Text: unescape(n.Value(t.source))}}
	case *ast.Paragraph, *ast.TextBlock:
		return element("p")
	case *ast.Heading:
		return element([]string{"h3", "h4", "h5"}[min(n.Level, 3)-1]) // The page's own headings come first.
	case *ast.Blockquote:
		return element("blockquote")
	case *ast.List:
		if n.IsOrdered() {
			return []Node{{Tag: "ol", Start: n.Start, Children: t.children(n)}}
		}
		return element("ul")
	case *ast.ListItem:
		return element("li")
	case *ast.ThematicBreak:
		return element("hr")
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		return t.code("pre", func(l *layout) { l.block(n, style{}, "") })
	case *ast.CodeSpan:
		return t.code("code", func(l *layout) { l.codeSpan(n, style{}) })
	case *ast.Emphasis:
		return element([]string{"em", "strong"}[n.Level-1])
	case *gfm.Strikethrough:
		return element("s")
	case *ast.Link:
		return t.link(n, unescape(n.Destination), unescape(n.Title))
	case *ast.Image:
		return t.link(n, unescape(n.Destination), unescape(n.Title))
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			return []Node{{Text: "☑ "}}
		}
		return []Node{{Text: "☐ "}}
	case *gfm.Table:
		return element("table")
	case *gfm.TableHeader, *gfm.TableRow:
		return element("tr")
	case *gfm.TableCell:
		return []Node{t.cell(n)}
	}
	return t.children(node)
}

// code has the same text as on the platforms.
func (t tree) code(tag string, lay func(*layout)) []Node {
	l := &layout{source: t.source, inCell: t.inCell}
	lay(l)
	return []Node{{Tag: tag, Children: []Node{{Text: l.text.String()}}}}
}

func (t tree) cell(n *gfm.TableCell) Node {
	t.inCell = true
	cell := Node{Tag: "td", Children: t.children(n)}
	if n.Parent().Kind() == gfm.KindTableHeader {
		cell.Tag = "th"
	}
	if n.Alignment != gfm.AlignNone {
		cell.Align = n.Alignment.String()
	}
	return cell
}

// link writes out a target that is no web address.
func (t tree) link(label ast.Node, target, title string) []Node {
	address, nested := webAddress(target), t.inLink
	t.inLink = true
	nodes := t.children(label)
	shown := strings.TrimSpace(TextOf(nodes))
	if shown == "" {
		nodes, shown = []Node{{Text: target}}, target
	}
	if address != "" && !nested {
		nodes = []Node{{Tag: "a", Link: address, Children: nodes}}
		if note := hostNote(shown, address); note != "" {
			nodes = append(nodes, Node{Text: note})
		}
	} else if target != "" && shown != target && shown != strings.TrimPrefix(target, "mailto:") {
		nodes = append(nodes, Node{Text: " (" + target + ")"})
	}
	if title != "" {
		nodes = append(nodes, Node{Text: " (" + title + ")"})
	}
	return nodes
}

// withAddresses makes links of the web addresses that stand in plain text.
func (t tree) withAddresses(plain string) (nodes []Node) {
	start := 0
	for at := 0; !t.inLink; {
		next := strings.Index(plain[at:], "http")
		if next < 0 {
			break
		}
		at += next
		word := plain[at:]
		if end := strings.IndexFunc(word, func(r rune) bool { return endsURL(r) || r == '"' }); end >= 0 {
			word = word[:end]
		}
		written := strings.TrimRight(word, ".,;:!?'")
		if strings.Count(written, ")") > strings.Count(written, "(") {
			written = strings.TrimRight(written, ".,;:!?')")
		}
		if address := webAddress(written); address != "" {
			if at > start {
				nodes = append(nodes, Node{Text: plain[start:at]})
			}
			nodes = append(nodes, Node{Tag: "a", Link: address, Children: []Node{{Text: written}}})
			start = at + len(written)
		}
		at += len(word)
	}
	if start < len(plain) {
		nodes = append(nodes, Node{Text: plain[start:]})
	}
	return nodes
}

// webAddress returns a target in the form for a link, or "" if it is not http or https.
func webAddress(target string) string {
	address, err := url.Parse(target)
	if err != nil || address.Host == "" || address.User != nil ||
		address.Scheme != "https" && address.Scheme != "http" {
		return ""
	}
	return string(util.URLEscape([]byte(target), false))
}
