package web

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/htmltext"
)

const noText = "[What the selector matches has no text. It may need JavaScript.]"

var cssName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

func selectHTML(page string, from *url.URL, selector string) (string, error) {
	matcher, err := cascadia.ParseGroup(selector)
	if err != nil {
		return "", fmt.Errorf("is not a CSS selector such as #price, and the content is HTML: %w", err)
	}
	doc, err := htmltext.Parse(page)
	if err != nil {
		return "", fmt.Errorf("cannot be applied: %w", err)
	}
	links, found := linkBase(doc, from), outermost(doc, matcher, nil)
	if len(found) == 0 {
		return "", ErrNoMatch
	}
	htmltext.Annotate(doc, htmltext.MarkHidden)
	markdown, err := htmltext.Convert(gather(found), links.String())
	if err != nil {
		return "", fmt.Errorf("finds too much: %w", err)
	}
	return cmp.Or(strings.TrimSpace(markdown), noText), nil
}

// outermost drops the matches that lie inside another match, which includes their text already.
func outermost(parent *html.Node, matcher cascadia.Matcher, found []*html.Node) []*html.Node {
	for n := range parent.ChildNodes() {
		if n.Type == html.ElementNode && matcher.Match(n) {
			found = append(found, n)
		} else {
			found = outermost(n, matcher, found)
		}
	}
	return found
}

// gather moves elements into a document of their own, each as a block.
func gather(elements []*html.Node) *html.Node {
	doc := &html.Node{Type: html.DocumentNode}
	for _, n := range elements {
		n.Parent.RemoveChild(n)
		wrapper := atom.Div
		switch n.DataAtom {
		case atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot:
			wrapper = atom.Table
		case atom.Meta, atom.Input, atom.Link, atom.Script, atom.Title: // The converter would drop these.
			value := cmp.Or(dom.GetAttributeOr(n, "content", ""), dom.GetAttributeOr(n, "value", ""),
				dom.GetAttributeOr(n, "href", ""), textOf(n))
			n = &html.Node{Type: html.TextNode, Data: value}
		}
		if wrapper != atom.Table || doc.LastChild == nil || doc.LastChild.DataAtom != atom.Table {
			doc.AppendChild(&html.Node{Type: html.ElementNode, DataAtom: wrapper, Data: wrapper.String()})
		}
		doc.LastChild.AppendChild(n)
	}
	return doc
}

// outline lists a page's texts under the selectors that find them, since Markdown shows no ids or classes.
func outline(page string) (string, error) {
	doc, err := htmltext.Parse(page)
	if err != nil {
		return "", err
	}
	var selectors []string
	texts := map[string][]string{}
	for _, t := range narrowed(textsOf(doc, []string{"body"}, "", nil)) {
		selector := t.path[len(t.path)-1]
		if texts[selector] == nil {
			selectors = append(selectors, selector)
		}
		texts[selector] = append(texts[selector], t.text)
	}
	lines := []string{"Each line has a selector, and the start of the text that it finds."}
	for _, selector := range selectors {
		lines = append(lines, selector+" → "+clip.Line(strings.Join(texts[selector], " | "), 100))
	}
	return strings.Join(lines, "\n"), nil
}

// placedText is a text of a page. Its path has the selectors of the elements around it, from the nearest id inwards.
type placedText struct {
	text, id string
	path     []string
}

func textsOf(n *html.Node, path []string, id string, found []placedText) []placedText {
	if text := strings.TrimSpace(n.Data); n.Type == html.TextNode && text != "" {
		return append(found, placedText{text, id, path})
	}
	if n.Type == html.ElementNode {
		if slices.Contains([]string{"script", "style", "svg", "template", "noscript"}, n.Data) {
			return found
		}
		ownID, selector := selectorOf(n, id)
		if selector != "" && selector == ownID {
			path = nil
		}
		if selector != "" {
			path = append(slices.Clip(path), selector)
		}
		id = ownID
	}
	for child := range n.ChildNodes() {
		found = textsOf(child, path, id, found)
	}
	return found
}

// narrowed tells apart the texts that share a selector and lie in different parts of the page, such as a price and
// those of the recommendations. Each gets the outermost element that is not around them all.
func narrowed(texts []placedText) []placedText {
	total, within := map[string]int{}, map[[2]string]int{}
	for _, t := range texts {
		own := t.path[len(t.path)-1]
		total[own]++
		for _, outer := range slices.Compact(slices.Sorted(slices.Values(t.path))) {
			within[[2]string{outer, own}]++
		}
	}
	for i, t := range texts {
		own := t.path[len(t.path)-1]
		isParticular := func(outer string) bool { return within[[2]string{outer, own}] < total[own] }
		if at := slices.IndexFunc(t.path, isParticular); at >= 0 {
			texts[i].path = []string{t.path[at] + " " + strings.TrimPrefix(own, t.id+" ")}
		}
	}
	return texts
}

// selectorOf returns the nearest id and the selector for an element, given its parent's nearest id. An element with no
// usable id, itemprop or class has no selector.
func selectorOf(n *html.Node, id string) (string, string) {
	usable := func(name string) bool { return len(name) < 100 && cssName.MatchString(name) }
	classes := slices.DeleteFunc(dom.GetClasses(n), func(class string) bool { return !usable(class) })
	switch own, property := dom.GetAttributeOr(n, "id", ""), dom.GetAttributeOr(n, "itemprop", ""); {
	case usable(own):
		return "#" + own, "#" + own
	case usable(property):
		return id, strings.TrimSpace(id + " [itemprop=" + property + "]")
	case len(classes) > 0:
		return id, strings.TrimSpace(id + " ." + strings.Join(classes[:min(len(classes), 2)], "."))
	case n.DataAtom == atom.Title:
		return id, "title"
	}
	return id, ""
}
