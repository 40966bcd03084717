package web

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// CheckHost refuses a host that has no address which the guard permits.
func (c *Client) CheckHost(ctx context.Context, host string) error {
	_, err := c.guard.resolve(ctx, host)
	return err
}

// Dial connects to an address that the guard permits.
func (c *Client) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.guard.dialChecked(ctx, network, address)
}

// shellText is the most text, in bytes, of a page that is only a frame for its scripts to fill.
const shellText = 200

// Renderer returns a page's HTML after its scripts have run, and the address that it has come to. Both are empty if no
// browser can run.
type Renderer func(ctx context.Context, address string) (html, final string, err error)

// Rendering returns a client that has pages rendered if they need JavaScript.
func (c *Client) Rendering(render Renderer) *Client {
	with := *c
	with.render = render
	return &with
}

// rendered returns a page as a browser shows it, if it has scripts and almost no text. Hosts that have a key are not
// rendered, because the browser would not send the key.
func (c *Client) rendered(ctx context.Context, asked *url.URL, doc Document) (Document, error) {
	if c.render == nil || !doc.isHTML || len(c.keys.For(asked)) > 0 ||
		!strings.Contains(doc.Text, "<script") || hasText(doc.Text) {
		return doc, nil
	}
	page, final, err := c.render(ctx, asked.String())
	if err != nil { // The empty frame must not pass for the page, or a watch would report a change.
		return Document{}, fmt.Errorf("the page needs JavaScript, and the browser failed: %w", err)
	}
	if page == "" {
		return doc, nil
	}
	from, err := url.Parse(final)
	return Document{Text: page, isHTML: true, from: from}, err
}

func hasText(page string) bool {
	tokens, size, hidden := html.NewTokenizer(strings.NewReader(page)), 0, false
	for size <= shellText {
		switch tokens.Next() {
		case html.ErrorToken:
			return false
		case html.TextToken:
			if !hidden {
				size += len(bytes.TrimSpace(tokens.Text()))
			}
		case html.StartTagToken:
			name, _ := tokens.TagName()
			hidden = slices.Contains([]string{"script", "style", "noscript", "title"}, string(name))
		default:
			hidden = false
		}
	}
	return true
}
