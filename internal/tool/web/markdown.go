package web

import (
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/htmltext"
)

// toMarkdown returns the article of a page that has one, and all of any other, such as an index or a price list.
func toMarkdown(page string, from *url.URL) (markdown string, isArticle bool, err error) {
	// Readability's own parser would ignore the charset that the server declared.
	doc, err := htmltext.Parse(page)
	if err != nil {
		return "", false, err
	}
	links := linkBase(doc, from)
	if err := htmltext.CheckComplexity(doc, links.String()); err != nil {
		return "", false, err
	}
	htmltext.Annotate(doc, htmltext.MarkHidden)
	title := textOf(element(doc, "title"))
	if parser := readability.NewParser(); parser.CheckDocument(doc) {
		if article, err := parser.ParseDocument(doc, links); err == nil && article.Node != nil {
			doc, title, isArticle = article.Node, article.Title(), true
		}
	}
	markdown, err = htmltext.Convert(doc, links.String())
	if heading := "# " + clip.Line(title, 300); title != "" && markdown != "" && !strings.HasPrefix(markdown, heading) {
		markdown = heading + "\n\n" + markdown
	}
	return markdown, isArticle, err
}

// linkBase is what relative links start from. It leaves out the password and query, which may be secret.
func linkBase(doc *html.Node, from *url.URL) *url.URL {
	links := &url.URL{Scheme: from.Scheme, Host: from.Host, Path: from.Path, RawPath: from.RawPath}
	if tag := element(doc, "base"); tag != nil {
		if declared, err := links.Parse(dom.GetAttributeOr(tag, "href", "")); err == nil {
			return declared
		}
	}
	return links
}

func element(root *html.Node, tag string) *html.Node {
	return dom.FindFirstNode(root, func(n *html.Node) bool {
		return n.Type == html.ElementNode && n.Data == tag && n.Namespace == ""
	})
}

func textOf(n *html.Node) string {
	if n == nil {
		return ""
	}
	return strings.Join(strings.Fields(dom.CollectText(n)), " ")
}
