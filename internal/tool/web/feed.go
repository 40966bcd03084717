package web

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/JohannesKaufmann/dom"
	"github.com/mmcdole/gofeed"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	// SummaryLength is how much of an item's text a list usually shows. Its link leads to the rest.
	SummaryLength = 500
	titleLength   = 300
	linkLength    = 2000
	maxXMLDepth   = 500
)

var (
	xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*\?>`)
	xmlEncoding    = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']?([\w.:-]*)`)
	// Text in a feed is HTML as often as not, so only the names of real elements count as markup: "Vec<T>" is text.
	htmlTag = regexp.MustCompile(`(?is)<!--.*?-->|<(?:script|style)\b.*?</(?:script|style)>|` +
		`</?([a-z][a-z0-9]*)(?:\s[^<>]*)?/?>`)
)

// Feed is an RSS, Atom or JSON feed.
type Feed struct {
	Title string
	Items []Item
}

// Item is an entry of a feed, in plain text.
type Item struct {
	// ID is the feed's own, or else the item's link or title. Two items of a careless feed may share one.
	ID                   string
	Title, Link, Summary string
	Date                 time.Time
}

// Feed returns nil for a document that is not a feed, with an error if it is a broken one.
func (d Document) Feed() (*Feed, error) {
	source := d.encoded
	if source == nil {
		source = []byte(d.Text[len(xmlDeclaration.FindString(d.Text)):])
	}
	kind := gofeed.DetectFeedType(bytes.NewReader(source))
	if kind == gofeed.FeedTypeUnknown || kind == gofeed.FeedTypeJSON && !strings.Contains(d.Text, "jsonfeed.org") {
		return nil, nil
	}
	if kind != gofeed.FeedTypeJSON && nestsTooDeep(d.Text) {
		return nil, fmt.Errorf("the feed is nested more than %d deep", maxXMLDepth)
	}
	parsed, err := gofeed.NewParser().Parse(bytes.NewReader(source))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the feed is malformed: %s", clip.Line(err.Error(), 200))
	case kind == gofeed.FeedTypeJSON && !strings.Contains(parsed.FeedVersion, "jsonfeed.org"):
		return nil, nil
	case parsed.Title == "" && len(parsed.Items) == 0 && parsed.FeedVersion == "":
		// Other RDF, or XML whose root happens to be "feed".
		return nil, nil
	}
	feed := &Feed{Title: plainText(parsed.Title, titleLength)}
	for _, item := range parsed.Items {
		if item != nil {
			feed.Items = append(feed.Items, d.item(item))
		}
	}
	return feed, nil
}

// nestsTooDeep protects the feed parser, which recurses, from deep nesting. It is as lenient as that parser, and leaves
// any other fault for it to report.
func nestsTooDeep(text string) bool {
	in := xml.NewDecoder(strings.NewReader(strings.Map(func(r rune) rune { return max(r, ' ') }, text)))
	in.Strict, in.CharsetReader = false, func(_ string, utf8 io.Reader) (io.Reader, error) { return utf8, nil }
	for depth := 0; depth <= maxXMLDepth; {
		token, err := in.Token()
		if err != nil {
			return false
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
	}
	return true
}

func (d Document) item(from *gofeed.Item) Item {
	link := from.Link
	if link == "" && len(from.Enclosures) > 0 {
		link = from.Enclosures[0].URL
	}
	if link == "" && strings.HasPrefix(from.GUID, "http") {
		link = from.GUID
	}
	summary := cmp.Or(from.Description, from.Content, mediaDescription(from))
	item := Item{Title: plainText(from.Title, titleLength), Summary: plainText(summary, SummaryLength)}
	item.ID = cmp.Or(from.GUID, link, item.Title, item.Summary)
	if absolute, err := linkBase(&html.Node{}, d.address()).Parse(strings.TrimSpace(link)); err == nil && link != "" {
		link = absolute.String()
	}
	item.Link = clip.Line(link, linkLength)
	if date := cmp.Or(from.PublishedParsed, from.UpdatedParsed); date != nil {
		item.Date = date.UTC()
	}
	return item
}

// mediaDescription is where YouTube's feeds have their text.
func mediaDescription(item *gofeed.Item) string {
	for _, group := range item.Extensions["media"]["group"] {
		for _, description := range group.Children["description"] {
			return description.Value
		}
	}
	return ""
}

func plainText(markup string, length int) string {
	text := htmlTag.ReplaceAllStringFunc(clip.Head(markup, 32*length), func(tag string) string {
		name := strings.ToLower(htmlTag.FindStringSubmatch(tag)[1])
		switch {
		case name != "" && atom.Lookup([]byte(name)) == 0:
			return tag
		case dom.NameIsInlineNode(name) && name != "br":
			return ""
		}
		return " "
	})
	return clip.Line(html.UnescapeString(text), length)
}

// List writes items as Markdown, with up to summaryLength bytes of each one's text.
func List(items []Item, summaryLength int) string {
	var lines []string
	for _, item := range items {
		line := "- " + cmp.Or(item.Title, "[No title]")
		if !item.Date.IsZero() {
			line += item.Date.Format(" (2006-01-02 15:04 UTC)")
		}
		lines = append(lines, line)
		if item.Link != "" {
			lines = append(lines, "  "+item.Link)
		}
		if item.Summary != item.Title && item.Summary != "" && summaryLength > 0 {
			lines = append(lines, "  "+clip.Short(item.Summary, summaryLength))
		}
	}
	return strings.Join(lines, "\n")
}

func (f *Feed) String() string {
	return strings.TrimSpace(fmt.Sprintf("# %s\nItems in this feed: %d\n\n%s", cmp.Or(f.Title, "[No title]"),
		len(f.Items), List(f.Items, SummaryLength)))
}
