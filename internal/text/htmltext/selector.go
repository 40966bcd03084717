package htmltext

import (
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/internal/text/lazy"
)

// A selector is taken apart at its combinators, and cascadia matches the steps. Given the whole, it backtracks without
// limit, so that "p div div div div div div" would take years on a deep page.
type selector struct {
	steps       []step
	specificity cascadia.Specificity
	// key is an id, class or tag that every match has, as keysOf writes it.
	key string
}

type step struct {
	cascadia.Sel
	// combinator leads to the step before: ">", "+", "~", or "" for any ancestor.
	combinator string
	size       int
	// counts is true if matching goes through the element's siblings.
	counts bool
}

const bracketed = `\[[^\]]*\]|\([^)]*\)`

var (
	listedSelector = lazy.Regexp(`(?:\\.|` + bracketed + `|[^,])+`)
	selectorStep   = lazy.Regexp(`([>+~]?)\s*((?:\\.|` + bracketed + `|[^\s>+~])+)`)
	// searching matches the steps that look through other elements.
	searching = lazy.Regexp(`(?i):(has|contains|matches|lang)|:not\([^)]*[(>+~\s]`)
	brackets  = lazy.Regexp(bracketed)
	idOrClass = lazy.Regexp(`([#.][\w-]+)(?:$|[#.:])`)
	tagName   = lazy.Regexp(`^\w[\w-]*`)
)

func parseSelector(text string) (s selector, ok bool) {
	var last string
	for _, match := range selectorStep().FindAllStringSubmatch(text, -1) {
		last = match[2]
		parsed, err := cascadia.Parse(last)
		if err != nil || searching().MatchString(last) {
			return s, false
		}
		s.steps = append(s.steps, step{parsed, match[1], len(last), strings.Contains(last, ":")})
		s.specificity = s.specificity.Add(parsed.Specificity())
	}
	last = brackets().ReplaceAllString(last, ":")
	switch name := idOrClass().FindStringSubmatch(last); {
	case strings.Contains(last, `\`): // An escaped name is not spelt as in the element.
	case name != nil:
		s.key = name[1]
	default:
		s.key = strings.ToLower(tagName().FindString(last))
	}
	return s, s.steps != nil
}

func keysOf(n *html.Node) []string {
	keys := []string{"", n.Data, "#" + dom.GetAttributeOr(n, "id", "")}
	for _, class := range dom.GetClasses(n) {
		keys = append(keys, "."+class)
	}
	return keys
}

// budget is how much more matching a document may cause, in bytes of selectors. Once it is spent, nothing matches.
type budget int64

const maxMatching budget = 100 << 20

func (b *budget) matches(steps []step, n *html.Node) bool {
	last, before := steps[len(steps)-1], steps[:len(steps)-1]
	weight := 1
	for _, a := range n.Attr {
		weight += 1 + len(a.Val)/64
	}
	if last.counts && n.Parent != nil {
		for range n.Parent.ChildNodes() {
			weight++
		}
	}
	*b -= budget(weight * (last.size + 4))
	if *b <= 0 || n.Type != html.ElementNode || !last.Match(n) {
		return false
	}
	if len(before) == 0 {
		return true
	}
	next := func(n *html.Node) *html.Node { return n.Parent }
	if last.combinator == "+" || last.combinator == "~" {
		next = dom.PrevSiblingElement
	}
	for other := next(n); other != nil && *b > 0; other = next(other) {
		if b.matches(before, other) {
			return true
		}
		if last.combinator == ">" || last.combinator == "+" {
			break
		}
	}
	return false
}
