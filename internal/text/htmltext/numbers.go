package htmltext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/internal/text/numeral"
)

// digitParter puts a space between the digits of separate elements. Any of a hundred styles may set them apart, and
// joined they would be a number that the page never had.
type digitParter struct {
	afterDigit bool
	// These tell what has come since the last text: the end of an element, and an edge that parts two numbers.
	closed, apart bool
}

func (p *digitParter) visit(n *html.Node) {
	if n.Type == html.TextNode && n.Data != "" {
		if first, _ := utf8.DecodeRuneInString(n.Data); p.afterDigit && p.apart && unicode.IsDigit(first) {
			n.Data = " " + n.Data
		}
		last, _ := utf8.DecodeLastRuneInString(n.Data)
		*p = digitParter{afterDigit: unicode.IsDigit(last)}
	}
	if n.Type == html.TextNode || isUnshown(n) {
		return
	}
	styled := slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "class" || a.Key == "style" })
	marked := dom.NameIsBlockNode(n.Data) || slices.Contains([]string{"del", "s", "strike", "br"}, n.Data)
	p.apart, p.afterDigit = p.apart || p.closed || styled, p.afterDigit && !marked
	for child := range n.ChildNodes() {
		p.visit(child)
	}
	p.closed, p.apart, p.afterDigit = true, p.apart || styled, p.afterDigit && !marked
}

var listStyles = map[string]string{
	"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A",
	"lower-roman": "i", "upper-roman": "I", "decimal": "1",
}

// numberItems writes each item's number into it, unless the converter would count the same: up by one, in digits.
func numberItems(list *html.Node, looks style) {
	number := func(n *html.Node, attribute string, fallback int) int {
		if value, err := strconv.Atoi(dom.GetAttributeOr(n, attribute, "")); err == nil {
			return value
		}
		return fallback
	}
	children := slices.DeleteFunc(dom.AllChildNodes(list), func(n *html.Node) bool {
		return n.Type != html.ElementNode && (n.Type != html.TextNode || strings.TrimSpace(n.Data) == "")
	})
	items := slices.DeleteFunc(slices.Clone(children), func(n *html.Node) bool { return n.DataAtom != atom.Li })
	start := number(list, "start", 1)
	next, stride := start, 1
	if _, reversed := dom.GetAttribute(list, "reversed"); reversed {
		next, stride = number(list, "start", len(items)), -1
	}
	kind := dom.GetAttributeOr(list, "type", "")
	for word := range strings.FieldsSeq(looks["list-style"]) {
		kind = cmp.Or(listStyles[word], kind)
	}
	labels := make([]string, len(items))
	usual := !slices.ContainsFunc(children, func(n *html.Node) bool { return n.Type == html.TextNode })
	for i, item := range items {
		next = number(item, "value", next)
		labels[i] = numeral.Format(next, dom.GetAttributeOr(item, "type", kind))
		usual = usual && labels[i] == strconv.Itoa(start+i) && item.FirstChild != nil
		next += stride
	}
	if usual {
		return
	}
	list.DataAtom, list.Data = atom.Ul, "ul"
	for i, item := range items {
		item.InsertBefore(text(labels[i]+". "), item.FirstChild)
	}
}

// mathSigns gives what stands before and after each part of a MathML element that lays its parts out.
var mathSigns = map[string][][2]string{
	"mfrac":      {{"", "/"}, {"", ""}},
	"msup":       {{"", ""}, {"<sup>", "</sup>"}},
	"mover":      {{"", ""}, {"<sup>", "</sup>"}},
	"msub":       {{"", ""}, {"<sub>", "</sub>"}},
	"munder":     {{"", ""}, {"<sub>", "</sub>"}},
	"msubsup":    {{"", ""}, {"<sub>", "</sub>"}, {"<sup>", "</sup>"}},
	"munderover": {{"", ""}, {"<sub>", "</sub>"}, {"<sup>", "</sup>"}},
	"mroot":      {{"(", ")"}, {"<sup>1/", "</sup>"}},
}

// spellMath writes a part of a formula on one line.
func spellMath(n *html.Node) {
	switch n.Data {
	case "msqrt":
		enclose(n, "√(", ")")
	case "mfenced", "mtr":
		enclose(n, "(", ")")
	case "mtd":
		enclose(n, " ", " ")
	case "annotation", "annotation-xml": // The same formula in another notation.
		enclose(n, " [", "] ")
	}
	signs := mathSigns[n.Data]
	for i, part := range dom.AllChildElements(n) {
		if i >= len(signs) {
			break
		}
		if (n.Data == "mfrac" || i == 0 && n.Data != "mroot") && len(dom.AllChildElements(part)) > 1 {
			enclose(part, "(", ")")
		}
		enclose(part, signs[i][0], signs[i][1])
	}
}
