package web

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/vigil/vigil/internal/text/charset"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/text/htmltext"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxRedirects = 10
	pageSize     = tool.MaxOutput - 512 // Leaves room for the notes on the encoding and on how to read on.
	// listSelectors, in place of a selector, asks which ones a page has.
	listSelectors = "?"
	onlyArticle   = "\n[This is the page's article. For all of the page, call again with select=\"body\".]"
)

type fetchArgs struct {
	URL      string `json:"url"`
	Page     int    `json:"page,omitempty"`
	Select   string `json:"select,omitempty"`
	Encoding string `json:"encoding,omitempty"`
}

func (c *Client) fetchPage(ctx context.Context, args fetchArgs) (agent.Result, error) {
	with := *c
	with.encoding = args.Encoding
	doc, err := with.Fetch(ctx, args.URL)
	if err != nil {
		return agent.Result{}, err
	}
	text, err := doc.read(strings.TrimSpace(args.Select))
	if err != nil {
		return agent.Result{}, err
	}
	hasGaps := text == "" || text == noText || strings.HasSuffix(text, onlyArticle) || document.HasGaps(text)
	pages, n := clip.Pages(cmp.Or(text, "[The page has no text. It may need JavaScript.]"), pageSize), max(args.Page, 1)
	if n > len(pages) {
		return agent.Result{}, fmt.Errorf("there is no page %d; the last is %d", n, len(pages))
	}
	text = pages[n-1]
	if doc.Undecoded != nil {
		text = fmt.Sprintf("[Some characters may be wrong: %v; %s.]\n%s", doc.Undecoded, charset.Advice, text)
	}
	if doc.isHTML {
		text += htmltext.UnreadStyles(doc.Text)
	}
	if n < len(pages) {
		text += fmt.Sprintf("\n[Page %d of %d. Call again with page=%d to read on.]", n, len(pages), n+1)
	}
	return agent.Result{Text: text, Partial: hasGaps || n < len(pages)}, nil
}

// read returns a page as Markdown, a feed as a list and other text as it is, or the part of it that a selector finds.
func (d Document) read(selector string) (string, error) {
	switch {
	case selector == listSelectors && d.isHTML:
		return outline(d.Text)
	case selector != listSelectors && selector != "":
		text, err := d.Select(selector)
		if err != nil {
			return "", fmt.Errorf("%w; call again with select=%q to see what there is", err, listSelectors)
		}
		return cmp.Or(text, "[The path is right, and finds nothing at present.]"), nil
	}
	feed, malformed := d.Feed()
	switch {
	case malformed != nil:
		return fmt.Sprintf("[This is shown as it came, because %v.]\n%s", malformed, d.Text), nil
	case feed != nil:
		return feed.String(), nil
	case !d.isHTML:
		return d.Text, nil
	}
	markdown, isArticle, err := toMarkdown(d.Text, d.address())
	if isArticle {
		markdown += onlyArticle
	}
	return markdown, err
}

// Fetch downloads text through the guard.
func (c *Client) Fetch(ctx context.Context, address string) (doc Document, err error) {
	address = c.withPlaceholders(strings.TrimSpace(address))
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	bounded, cancel := c.withTimeout(ctx)
	defer cancel()
	req, err := http.NewRequestWithContext(bounded, http.MethodGet, address, nil)
	if err != nil || req.URL.Hostname() == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return Document{}, errors.New("that is not an http or https URL")
	}
	if doc, err = c.get(ctx, req); err == nil {
		doc, err = c.rendered(ctx, req.URL, doc)
	}
	if refused, ok := errors.AsType[notPublic](err); ok && string(refused) == req.URL.Hostname() {
		err = agent.Refusal(err) // After a redirect, the host's name would be a stranger's text.
	}
	if err != nil {
		return Document{}, fmt.Errorf("fetch from %s: %w", clip.Short(req.URL.Host, 256), err)
	}
	return doc, nil
}

// get downloads within the request's time, and parses a PDF or Office file within that of ctx.
func (c *Client) get(ctx context.Context, req *http.Request) (Document, error) {
	req.Header.Set("Accept", "text/html, text/*;q=0.9, */*;q=0.8")
	if err := c.addHeaders(req); err != nil {
		return Document{}, err
	}
	client := &http.Client{Transport: keyedTransport{c.guard, c.keys, req.URL.Host}, CheckRedirect: checkRedirect}
	resp, err := send(client, req)
	if err != nil {
		return Document{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return Document{}, fmt.Errorf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	content := bufio.NewReader(resp.Body)
	head, err := content.Peek(document.HeadBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Document{}, err
	}
	if document.Is(head) { // Servers give downloads all sorts of types.
		data, err := readAtMost(content, document.MaxBytes)
		if err != nil {
			return Document{}, err
		}
		text, err := document.Text(ctx, data)
		return Document{Text: text, from: resp.Request.URL}, err
	}
	declared := resp.Header.Get("Content-Type")
	if declared != "" { // Refused before the download.
		if _, _, err := textType(declared); err != nil {
			return Document{}, err
		}
	}
	body, err := readAtMost(content, maxBody)
	if err != nil || len(body) == 0 {
		return Document{}, err
	}
	if declared == "" { // Only the type is taken, as the charset would be a guess.
		declared, _, _ = strings.Cut(http.DetectContentType(body), ";")
	}
	return newDocument(body, declared, c.encoding, resp.Request.URL)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	next.Header.Del("Referer") // The first URL may hold a token.
	return nil
}

// textType refuses what is not text. label is the charset that the type names, if any.
func textType(contentType string) (isHTML bool, label string, err error) {
	kind, params, _ := mime.ParseMediaType(contentType)
	if kind == "text/html" || kind == "application/xhtml+xml" {
		return true, params["charset"], nil
	}
	switch kind[strings.LastIndexAny(kind, "/+-")+1:] {
	case "json", "ndjson", "xml", "yaml", "toml", "javascript":
	default:
		if !strings.HasPrefix(kind, "text/") {
			return false, "", fmt.Errorf("the content is %s; only HTML, text, JSON, XML, PDF, "+
				"DOCX and XLSX can be read", clip.Line(contentType, 100))
		}
	}
	return false, params["charset"], nil
}

func newDocument(body []byte, contentType, encoding string, from *url.URL) (Document, error) {
	isHTML, label, err := textType(contentType)
	if err != nil {
		return Document{}, err
	}
	doc := Document{isHTML: isHTML, from: from}
	if declared := xmlEncoding.FindSubmatch(body); declared != nil && encoding == "" {
		doc.encoded, label = body, cmp.Or(label, string(declared[1]))
	}
	if label == "" && isHTML {
		label = charset.InHTML(body)
	}
	doc.Text, doc.Undecoded = charset.Decode(body, cmp.Or(encoding, label))
	return doc, nil
}
