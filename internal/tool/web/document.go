package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
)

const maxSelector = 1000

// ErrNoMatch is returned for a selector that finds nothing. An empty result would look like an unchanged page.
var ErrNoMatch = errors.New("matches nothing")

// Document is text that can be read whole, narrowed by a selector, or listed as a feed.
type Document struct {
	// Text is UTF-8.
	Text string
	// Undecoded says why Text has U+FFFD in place of some bytes.
	Undecoded error

	isHTML bool
	// from is nil for text that was not fetched.
	from *url.URL
	// encoded is the body as it came, if it is XML that names its own encoding.
	encoded []byte
}

// Markdown returns all of a page as Markdown, and any other text as it is.
func (d Document) Markdown() (string, error) {
	if d.isHTML {
		markdown, _, err := toMarkdown(d.Text, d.address())
		return markdown, err
	}
	return d.Text, nil
}

func (d Document) address() *url.URL {
	if d.from == nil {
		return &url.URL{}
	}
	return d.from
}

// Select returns the parts that a JSON path finds in JSON, or a CSS selector in HTML.
// The result is empty only if a path's filter lets nothing through.
func (d Document) Select(selector string) (selected string, err error) {
	selector = strings.TrimSpace(selector)
	if len(selector) > maxSelector {
		return "", fmt.Errorf("a selector may have %d characters", maxSelector)
	}
	feed, _ := d.Feed()
	switch {
	case json.Valid([]byte(d.Text)):
		selected, err = selectJSON(d.Text, selector)
	case feed != nil:
		err = errors.New("does not apply to a feed; leave it out to get the feed's items")
	case d.isHTML || strings.HasPrefix(strings.TrimSpace(d.Text), "<"):
		selected, err = selectHTML(d.Text, d.address(), selector)
	default:
		err = fmt.Errorf("%w, as the content is neither HTML nor JSON", ErrNoMatch)
	}
	if err != nil {
		return "", fmt.Errorf("the selector “%s” %w", clip.Line(selector, 200), err)
	}
	return selected, nil
}
