package web

import (
	"fmt"
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/internal/text/clip"
)

// toMarkdown returns the article of a page that has one, and all of any other, such as an index or a price list.
func toMarkdown(page string, from *url.URL) (string, error) {
	// Readability's own parser would ignore the charset that the server declared.
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", fmt.Errorf("the page is nested too deeply: %w", err)
	}
	links := linkBase(doc, from)
	if err := checkComplexity(doc, len(links.String())); err != nil {
		return "", err
	}
	title := textOf(element(doc, "title"))
	if parser := readability.NewParser(); parser.CheckDocument(doc) {
		if article, err := parser.ParseDocument(doc, links); err == nil && article.Node != nil {
			doc, title = article.Node, article.Title()
		}
	}
	body, err := newConverter().ConvertNode(doc, converter.WithDomain(links.String()))
	markdown := string(body)
	if heading := "# " + clip.Line(title, 300); title != "" && markdown != "" && !strings.HasPrefix(markdown, heading) {
		markdown = heading + "\n\n" + markdown
	}
	return markdown, err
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

func newConverter() *converter.Converter {
	// A model reads text better without backslashes, and escaping takes quadratic time on unclosed brackets.
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithHeaderPromotion(true)),
	))
	for _, tag := range []string{"svg", "template"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	c.Register.PreRenderer(prune, converter.PriorityEarly-1)
	// A model cannot open an image's URL, which may be megabytes of inline data.
	c.Register.RendererFor("img", converter.TagTypeInline, func(
		_ converter.Context, w converter.Writer, img *html.Node,
	) converter.RenderStatus {
		_, _ = w.WriteString(clip.Line(dom.GetAttributeOr(img, "alt", ""), 300))
		return converter.RenderSuccess
	}, converter.PriorityEarly)
	return c
}

// prune drops what is not shown and joins the text around it, which the converter would do in quadratic time.
func prune(ctx converter.Context, parent *html.Node) {
	var first *html.Node
	var joined strings.Builder
	for _, n := range dom.AllChildNodes(parent) {
		switch kind, _ := ctx.GetTagType(dom.NodeName(n)); {
		case kind == converter.TagTypeRemove:
			parent.RemoveChild(n)
		case n.Type != html.TextNode:
			first = nil
			prune(ctx, n)
		case first == nil:
			first = n
			joined.Reset()
			joined.WriteString(n.Data)
		default:
			joined.WriteString(n.Data)
			first.Data = joined.String()
			parent.RemoveChild(n)
		}
	}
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
