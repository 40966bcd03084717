package markup

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	listIndent = "    "
	// maxLanguageBytes is ample for the name after a code fence.
	maxLanguageBytes = 32
)

// layout spells out in characters what chats have no markup for: lists, headings, rules and tables.
type layout struct {
	document
	source []byte
	inCell bool
}

func layOut(markdown string) *document {
	markdown = clean(strings.TrimPrefix(markdown, "\ufeff"))
	if len(markdown) <= maxSourceBytes {
		l := &layout{source: []byte(markdown)}
		l.blocks(sharedParser().Parse(text.NewReader(l.source)), style{}, "", "\n\n")
		if strings.TrimSpace(l.text.String()) != "" {
			return &l.document
		}
	}
	verbatim := &document{}
	verbatim.add(markdown, style{})
	return verbatim
}

// blocks lays out the children of parent. The first continues the current line.
func (l *layout) blocks(parent ast.Node, s style, indent, gap string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n.PreviousSibling() != nil {
			l.add(gap+indent, s)
		}
		l.block(n, s, indent)
	}
}

func (l *layout) block(node ast.Node, s style, indent string) {
	switch n := node.(type) {
	case *ast.Heading:
		s.bold = true
		l.inlines(n, s, indent)
	case *ast.Blockquote:
		s.quote = true
		l.blocks(n, s, indent, "\n\n")
	case *ast.List:
		l.list(n, s, indent)
	case *ast.FencedCodeBlock:
		l.codeBlock(string(n.Lines().Value(l.source)), string(n.Language(l.source)))
	case *ast.CodeBlock:
		l.codeBlock(string(n.Lines().Value(l.source)), "")
	case *ast.ThematicBreak:
		l.add("──────────", s)
	case *gfm.Table:
		l.table(n, s, indent)
	default:
		l.inlines(n, s, indent)
	}
}

func (l *layout) codeBlock(code, language string) {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789+#-_."
	if len(language) > maxLanguageBytes || strings.Trim(strings.ToLower(language), nameCharacters) != "" {
		// That is no language but text, as in "```{"a":1}".
		code, language = language+"\n"+code, ""
	}
	l.add(strings.TrimRight(code, "\n"), style{block: true, language: language})
}

func (l *layout) list(list *ast.List, s style, indent string) {
	gap := "\n\n"
	if list.IsTight {
		gap = "\n"
	}
	number := list.Start
	for item := list.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
		if item.PreviousSibling() != nil {
			l.add(gap+indent, s)
		}
		switch first := item.FirstChild(); {
		case list.IsOrdered():
			l.add(strconv.Itoa(number)+". ", s)
		case first != nil && first.FirstChild() != nil && first.FirstChild().Kind() == gfm.KindTaskCheckBox:
			// The box is its bullet.
		case indent == "":
			l.add("• ", s)
		default:
			l.add("◦ ", s)
		}
		l.blocks(item, s, indent+listIndent, gap)
	}
}

func (l *layout) inlines(parent ast.Node, s style, indent string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		l.inline(n, s, indent)
	}
}

func (l *layout) inline(node ast.Node, s style, indent string) {
	switch n := node.(type) {
	case *ast.Text:
		l.add(unescape(n.Value(l.source)), s)
		if n.SoftLineBreak() || n.HardLineBreak() {
			l.add("\n"+indent, s)
		}
	case *ast.CodeSpan:
		l.codeSpan(n, s)
	case *ast.Emphasis:
		s.bold, s.italic = s.bold || n.Level == 2, s.italic || n.Level == 1
		l.inlines(n, s, indent)
	case *gfm.Strikethrough:
		s.strike = true
		l.inlines(n, s, indent)
	case *ast.Link:
		l.link(n, unescape(n.Destination), unescape(n.Title), s, indent)
	case *ast.Image:
		l.link(n, unescape(n.Destination), unescape(n.Title), s, indent)
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			l.add("☑ ", s)
		} else {
			l.add("☐ ", s)
		}
	default:
		l.inlines(n, s, indent)
	}
}

func (l *layout) codeSpan(span *ast.CodeSpan, s style) {
	if s.link == "" {
		s = style{code: true, quote: s.quote}
	}
	for n := span.FirstChild(); n != nil; n = n.NextSibling() {
		code := strings.ReplaceAll(string(n.(*ast.Text).Value(l.source)), "\n", " ")
		if l.inCell {
			code = strings.ReplaceAll(code, `\|`, "|")
		}
		l.add(code, s)
	}
}

// link hides only a web address behind its label, and shows its host. Any other target is written out,
// and so is a host with no dot, such as nas:5000, since Telegram drops a link to one without an error.
func (l *layout) link(label ast.Node, target, title string, s style, indent string) {
	linked := s
	address, err := url.Parse(target)
	if err == nil && strings.Contains(address.Hostname(), ".") &&
		(address.Scheme == "https" || address.Scheme == "http") {
		if escaped := string(util.URLEscape([]byte(target), false)); len(escapeParentheses(escaped)) <= maxLinkBytes {
			linked.link = escaped
		}
	}
	start := l.text.Len()
	l.inlines(label, linked, indent)
	switch shown := strings.TrimSpace(l.text.String()[start:]); {
	case shown == "":
		l.add(target, s)
	case linked.link == s.link && target != "" && shown != strings.TrimPrefix(target, "mailto:"):
		l.add(" ("+target+")", s)
	case linked.link != s.link:
		note := s
		note.host = true
		l.add(hostNote(shown, linked.link), note)
	}
	if title != "" {
		l.add(" ("+title+")", s)
	}
}
