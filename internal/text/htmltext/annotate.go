package htmltext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Hidden says what becomes of text that a reader of the document would not see.
type Hidden int

const (
	// OmitHidden puts a note in its place. In a mail, such text is there for machines alone.
	OmitHidden Hidden = iota
	// MarkHidden shows it with a mark. On a page, it is often what a click would unfold.
	MarkHidden
)

// Annotate writes into the text what styles, attributes and form fields mean, so that it survives the conversion,
// and the cutting of a part from its surroundings.
func Annotate(doc *html.Node, hidden Hidden) {
	styles, partial := stylesOf(doc)
	annotator{styles, hidden}.visit(doc)
	new(digitParter).visit(doc)
	if body := dom.FindFirstNode(doc, isBody); partial && body != nil {
		body.AppendChild(text(" [Some styles are not applied, so struck, raised or hidden text may be unmarked.]"))
	}
}

func isBody(n *html.Node) bool { return n.DataAtom == atom.Body }

func isUnshown(n *html.Node) bool {
	return slices.Contains([]string{"#comment", "head", "script", "style", "svg", "template"}, dom.NodeName(n))
}

type annotator struct {
	styles map[*html.Node]style
	hidden Hidden
}

// visit reports whether n has any text.
func (a annotator) visit(n *html.Node) (hasText bool) {
	switch {
	case n.Type == html.TextNode:
		return strings.TrimSpace(n.Data) != ""
	case isUnshown(n):
		return false
	}
	for _, child := range dom.AllChildNodes(n) {
		hasText = a.visit(child) || hasText
	}
	if n.Type != html.ElementNode {
		return hasText
	}
	looks := a.styles[n]
	hides := looks.hides() && !isBody(n) && n.DataAtom != atom.Html // Scripts reveal those once loaded.
	if hides && a.hidden == OmitHidden && n.DataAtom != atom.Input {
		omit(n, hasText)
		return hasText
	}
	if hasText = spellOut(n, hasText); !hasText {
		return false
	}
	if n.DataAtom == atom.Ol {
		numberItems(n, looks)
	}
	if n.Namespace == "math" {
		spellMath(n)
	}
	if strings.Contains(looks["text-decoration"], "line-through") {
		eachHolder(n, strike)
	}
	switch align := looks["vertical-align"]; {
	case n.DataAtom == atom.Sup || align == "super":
		enclose(n, "<sup>", "</sup>")
	case n.DataAtom == atom.Sub || align == "sub":
		enclose(n, "<sub>", "</sub>")
	}
	if hides {
		eachHolder(n, func(holder *html.Node) { enclose(holder, " [hidden: ", "] ") })
	}
	if looks.isBlock() && dom.NameIsInlineNode(n.Data) {
		dom.WrapNode(n, &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"})
	}
	return true
}

// spellOut adds the text that an element shows without holding it, and reports whether it then has any.
func spellOut(n *html.Node, hasText bool) bool {
	attribute := func(name string) string { return strings.TrimSpace(dom.GetAttributeOr(n, name, "")) }
	switch n.DataAtom {
	case atom.Img:
		// A picture that a mail carries is content, as one that it loads seldom is.
		if attribute("alt") == "" && strings.HasPrefix(attribute("src"), "cid:") && n.Parent.DataAtom != atom.A {
			n.Parent.InsertBefore(text(" [picture] "), n)
			return true
		}
		return attribute("alt") != ""
	case atom.A:
		if !hasText && attribute("href") != "" && !strings.HasPrefix(attribute("href"), "#") && n.FirstChild != nil {
			n.AppendChild(text(cmp.Or(attribute("aria-label"), attribute("title"), "picture")))
			return true
		}
	case atom.Input:
		shown := ""
		switch kind := strings.ToLower(attribute("type")); {
		case kind == "checkbox" || kind == "radio":
			shown = tick(n, "checked")
		case kind != "hidden" && kind != "password" && attribute("value") != "":
			shown = " [" + attribute("value") + "] "
		}
		n.Parent.InsertBefore(text(shown), n)
		return shown != ""
	case atom.Option:
		enclose(n, tick(n, "selected"), " ")
	case atom.Textarea, atom.Noscript: // The converter would drop them.
		n.DataAtom, n.Data = atom.Div, "div"
	case atom.Button:
		enclose(n, " ", " ")
	case atom.Rt:
		enclose(n, "(", ")")
	case atom.Q:
		enclose(n, "“", "”")
	}
	return hasText
}

func tick(n *html.Node, attribute string) string {
	if _, ticked := dom.GetAttribute(n, attribute); ticked {
		return " ☒ "
	}
	return " ☐ "
}

func text(data string) *html.Node { return &html.Node{Type: html.TextNode, Data: data} }

func enclose(n *html.Node, before, after string) {
	n.InsertBefore(text(before), n.FirstChild)
	n.AppendChild(text(after))
}

func strike(n *html.Node) {
	struck := &html.Node{Type: html.ElementNode, DataAtom: atom.Del, Data: "del"}
	for _, child := range dom.AllChildNodes(n) {
		n.RemoveChild(child)
		struck.AppendChild(child)
	}
	n.AppendChild(struck)
}

// omit makes a note of an element. A hidden cell takes up no column, so it goes without one.
func omit(n *html.Node, hasText bool) {
	if n.DataAtom == atom.Td || n.DataAtom == atom.Th || !hasText {
		n.Parent.RemoveChild(n)
		return
	}
	dom.ReplaceNode(n, text(" [hidden text left out] "))
}

// eachHolder calls mark for n, or for its cells or items if it cannot hold text itself.
func eachHolder(n *html.Node, mark func(*html.Node)) {
	switch n.DataAtom {
	case atom.Table, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Ul, atom.Ol:
		for _, child := range dom.AllChildElements(n) {
			eachHolder(child, mark)
		}
	default:
		if n.FirstChild != nil {
			mark(n)
		}
	}
}
