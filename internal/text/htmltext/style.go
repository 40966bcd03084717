package htmltext

import (
	"maps"
	"regexp"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// style holds the CSS properties that change what text means.
type style map[string]string

var (
	cssComment  = regexp.MustCompile(`(?s)/\*.*?\*/|<!--|-->`)
	declaration = regexp.MustCompile(
		`(?:^|;)\s*(display|visibility|vertical-align|text-decoration)(?:-line)?\s*:([^;!]*)`)
)

func (s style) add(declarations string) {
	for _, match := range declaration.FindAllStringSubmatch(strings.ToLower(declarations), -1) {
		s[match[1]] = strings.TrimSpace(match[2])
	}
}

func (s style) hides() bool { return s["display"] == "none" || s["visibility"] == "hidden" }

// sheet holds a document's own rules by selector. Only those for one class or id are ever looked up,
// so the cost does not grow with the number of rules.
type sheet map[string]style

func sheetOf(doc *html.Node) sheet {
	rules := sheet{}
	for n := range doc.Descendants() {
		if n.Type == html.ElementNode && n.Data == "style" && dom.GetAttributeOr(n, "media", "") != "print" {
			rules.add(cssComment.ReplaceAllString(dom.CollectText(n), ""))
		}
	}
	return rules
}

// add skips nested rules, such as those under @media, which hold only on some screens.
func (s sheet) add(css string) {
	var depth, start, open int
	for i, c := range css {
		switch {
		case c == '{':
			if depth == 0 {
				open = i
			}
			depth++
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			s.addRule(css[start:open], css[open+1:i])
			depth, start = 0, i+1
		case c == ';' && depth == 0:
			start = i + 1
		}
	}
}

func (s sheet) addRule(selectors, declarations string) {
	declared := style{}
	declared.add(declarations)
	if len(declared) == 0 {
		return
	}
	for selector := range strings.SplitSeq(selectors, ",") {
		selector = strings.TrimSpace(selector)
		if s[selector] == nil {
			s[selector] = style{}
		}
		maps.Copy(s[selector], declared)
	}
}

func (s sheet) styleOf(n *html.Node) style {
	found := style{}
	if _, hidden := dom.GetAttribute(n, "hidden"); hidden {
		found["display"] = "none"
	}
	for _, class := range dom.GetClasses(n) {
		maps.Copy(found, s["."+class])
		maps.Copy(found, s[n.Data+"."+class])
	}
	maps.Copy(found, s["#"+dom.GetAttributeOr(n, "id", "")])
	found.add(dom.GetAttributeOr(n, "style", ""))
	return found
}
