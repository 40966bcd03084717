package htmltext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/internal/text/lazy"
)

// style holds the CSS properties that change what text means.
type style map[string]string

func (s style) hides() bool { return s["display"] == "none" || s["visibility"] == "hidden" }

func (s style) isBlock() bool {
	return slices.Contains([]string{"block", "flex", "grid", "table", "list-item", "flow-root"}, s["display"])
}

type declaration struct {
	property, value string
	important       bool
}

var (
	cssComment     = lazy.Regexp(`(?s)/\*.*?\*/|<!--|-->`)
	cssDeclaration = lazy.Regexp(`(?:^|;)\s*(display|visibility|vertical-align|text-decoration|list-style)` +
		`(?:-line|-type)?\s*:([^;!]*)(!\s*important)?`)
	// everywhere matches the groups of rules that hold on any screen, and onPaper those that hold on none.
	everywhere = lazy.Regexp(`(?i)^(@layer\b.*|@supports\s*\(.*|@media\s+(only\s+)?(screen|all))$`)
	onPaper    = lazy.Regexp(`(?i)^@media\s+(only\s+)?print[^,]*$`)
)

func declarationsIn(css string) (found []declaration) {
	for _, match := range cssDeclaration().FindAllStringSubmatch(strings.ToLower(css), -1) {
		found = append(found, declaration{match[1], strings.TrimSpace(match[2]), match[3] != ""})
	}
	return found
}

type rule struct {
	selector
	declarations []declaration
	order        int
}

// sheet holds a document's own rules.
type sheet struct {
	// rules are filed under the key of their selector, so that an element is tried against few.
	rules map[string][]rule
	count int
	work  budget
	// partial is true if a rule that may matter was not applied.
	partial bool
}

// stylesOf returns the style of each element that has one, and whether some rules were passed over.
func stylesOf(doc *html.Node) (styles map[*html.Node]style, partial bool) {
	s := sheet{rules: map[string][]rule{}, work: maxMatching}
	for n := range doc.Descendants() {
		if n.Type == html.ElementNode && n.Data == "style" {
			media := "@media " + cmp.Or(dom.GetAttributeOr(n, "media", ""), "all")
			s.addGroup(media, cssComment().ReplaceAllString(dom.CollectText(n), ""), false, 0)
		}
	}
	styles = map[*html.Node]style{}
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		if found := s.styleOf(n); len(found) > 0 {
			styles[n] = found
		}
	}
	return styles, s.partial || s.work <= 0
}

const maxGroupDepth = 8

// addGroup adds the rules under a head such as @media. Of those for only some screens, it takes the ones that reveal
// text, since what some reader sees is not hidden.
func (s *sheet) addGroup(head, css string, onlyRevealing bool, groupDepth int) {
	if onPaper().MatchString(head) || groupDepth > maxGroupDepth {
		return
	}
	onlyRevealing = onlyRevealing || !everywhere().MatchString(head)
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
			if inner := strings.TrimSpace(css[start:open]); strings.HasPrefix(inner, "@") {
				s.addGroup(inner, css[open+1:i], onlyRevealing, groupDepth+1)
			} else {
				s.addRule(inner, css[open+1:i], onlyRevealing)
			}
			depth, start = 0, i+1
		case c == ';' && depth == 0:
			start = i + 1
		}
	}
}

func (s *sheet) addRule(selectors, css string, onlyRevealing bool) {
	own, _, nested := strings.Cut(css, "{")
	strikes := strings.Contains(css, "line-through")
	s.partial = s.partial || strikes && (nested || onlyRevealing)
	declared := slices.DeleteFunc(declarationsIn(own), func(d declaration) bool {
		reveals := d.property == "display" && d.value != "none" || d.property == "visibility" && d.value == "visible"
		return onlyRevealing && !reveals
	})
	if len(declared) == 0 {
		return
	}
	for _, text := range listedSelector().FindAllString(selectors, -1) {
		parsed, ok := parseSelector(text)
		if !ok {
			s.partial = s.partial || strikes
			continue
		}
		s.count++
		s.rules[parsed.key] = append(s.rules[parsed.key], rule{parsed, declared, s.count})
	}
}

// styleOf follows the cascade: important declarations win, then the element's own, then the more specific, then the
// later.
func (s *sheet) styleOf(n *html.Node) style {
	var matched []rule
	for _, key := range keysOf(n) {
		for _, r := range s.rules[key] {
			if s.work <= 0 {
				break
			}
			if s.work.matches(r.steps, n) {
				matched = append(matched, r)
				s.work -= budget(len(r.declarations))
			}
		}
	}
	slices.SortFunc(matched, func(a, b rule) int {
		return cmp.Or(slices.Compare(a.specificity[:], b.specificity[:]), a.order-b.order)
	})
	matched = append(matched, rule{declarations: declarationsIn(dom.GetAttributeOr(n, "style", ""))})
	found := style{}
	if _, hidden := dom.GetAttribute(n, "hidden"); hidden {
		found["display"] = "none"
	}
	for _, important := range []bool{false, true} {
		for _, r := range matched {
			for _, d := range r.declarations {
				if d.important == important {
					found[d.property] = d.value
				}
			}
		}
	}
	return found
}

// These are two patterns, since one that begins with a fixed character skips quickly through a long page.
var (
	linkedSheet   = lazy.Regexp(`(?i)<link\s[^<>]*\brel\s*=\s*["']?stylesheet`)
	importedSheet = lazy.Regexp(`(?i)@import\s*(url\(|["'])`)
)

// UnreadStyles returns a line to put after the text of a document that links to a stylesheet, and "" for any other.
func UnreadStyles(source string) string {
	if !linkedSheet().MatchString(source) && !importedSheet().MatchString(source) {
		return ""
	}
	return "\n[Linked stylesheets are not read, so struck, raised or hidden text may be unmarked.]"
}
