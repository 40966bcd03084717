// Package htmltext turns HTML into Markdown for a model to read, be it from a page, the browser or a mail.
// Looks that change what text means are kept, in the signs that the document package uses.
package htmltext

import (
	"fmt"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/internal/text/clip"
)

// Markdown converts all of a document, and leaves out its hidden text.
func Markdown(source string) (string, error) {
	doc, err := Parse(source)
	if err != nil {
		return "", err
	}
	Annotate(doc, OmitHidden)
	return Convert(doc, "")
}

// Parse is the first step for a caller that converts only a part. Annotate and Convert follow.
func Parse(source string) (*html.Node, error) {
	// Nothing runs scripts here, so a page's <noscript> is what it has to say.
	doc, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, fmt.Errorf("the page is nested too deeply: %w", err)
	}
	return doc, nil
}

// Convert returns an annotated tree as Markdown, and changes the tree. Relative links start from linkBase.
func Convert(doc *html.Node, linkBase string) (string, error) {
	if err := CheckComplexity(doc, linkBase); err != nil {
		return "", err
	}
	markdown, err := newConverter().ConvertNode(doc, converter.WithDomain(linkBase))
	return string(markdown), err
}

// The library writes < and > as entities. These two undo that, and leave alone an entity that the text spells out.
var (
	protectEntities = strings.NewReplacer("&", "&amp;")
	restoreSigns    = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

func newConverter() *converter.Converter {
	// A model reads text better without backslashes, and escaping takes quadratic time on unclosed brackets.
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
	))
	for _, tag := range []string{"svg", "template", "title", "rp", "datalist"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	for _, tag := range []string{"tr", "td", "th", "caption", "center", "legend", "summary"} {
		c.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityEarly)
	}
	c.Register.PreRenderer(prune, converter.PriorityEarly-1)
	c.Register.TextTransformer(replacing(protectEntities), converter.PriorityEarly)
	c.Register.TextTransformer(replacing(restoreSigns), converter.PriorityLate)
	c.Register.RendererFor("table", converter.TagTypeBlock, renderTable, converter.PriorityEarly)
	c.Register.RendererFor("img", converter.TagTypeInline, renderImage, converter.PriorityEarly)
	return c
}

// replacing is for a replacer of ampersands or entities, which would copy even the text that has none.
func replacing(r *strings.Replacer) converter.HandleTextTransformFunc {
	return func(_ converter.Context, text string) string {
		if !strings.Contains(text, "&") {
			return text
		}
		return r.Replace(text)
	}
}

// renderImage leaves out the URL, which a model cannot open and which may be megabytes of inline data.
func renderImage(_ converter.Context, w converter.Writer, img *html.Node) converter.RenderStatus {
	_, _ = w.WriteString(clip.Line(dom.GetAttributeOr(img, "alt", ""), 2000))
	return converter.RenderSuccess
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
