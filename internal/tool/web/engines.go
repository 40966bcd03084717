package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/internal/text/clip"
)

const anyLanguage = "en, *;q=0.5"

var (
	errRateLimited = errors.New("blocked by its rate limit (HTTP 429); try later")
	errBlocked     = errors.New("blocked as a bot; try later, " +
		"or the owner can choose another engine in tools.web.search")
)

func (e *engine) brave(ctx context.Context, query string, count int) (hits []hit, err error) {
	var answer struct {
		Web struct {
			Results []struct{ Title, URL, Description string }
		}
	}
	params := url.Values{"q": {query}, "count": {strconv.Itoa(count)}, "text_decorations": {"false"}}
	header := http.Header{"X-Subscription-Token": {e.key}, "Accept": {"application/json"}}
	body, err := e.ask(ctx, http.MethodGet, "/res/v1/web/search?"+params.Encode(), nil, header)
	if err == nil {
		err = decode(body, &answer)
	}
	for _, r := range answer.Web.Results {
		hits = append(hits, hit{withoutMarkup(r.Title), r.URL, withoutMarkup(r.Description)})
	}
	return hits, err
}

func (e *engine) tavily(ctx context.Context, query string, count int) ([]hit, error) {
	var answer struct{ Results []hit }
	question, _ := json.Marshal(struct {
		Query      string `json:"query"`
		MaxResults int    `json:"max_results"`
	}{query, count})
	header := http.Header{"Authorization": {"Bearer " + e.key}, "Content-Type": {"application/json"}}
	body, err := e.ask(ctx, http.MethodPost, "/search", question, header)
	if err == nil {
		err = decode(body, &answer)
	}
	return answer.Results, err
}

func (e *engine) searxng(ctx context.Context, query string, _ int) ([]hit, error) {
	var answer struct {
		Results      []hit
		Unresponsive []any `json:"unresponsive_engines"`
	}
	// Its limiter refuses a request that names no language or does not accept HTML.
	header := http.Header{"Accept": {"application/json, text/html;q=0.9"}, "Accept-Language": {anyLanguage}}
	params := url.Values{"q": {query}, "format": {"json"}}
	body, err := e.ask(ctx, http.MethodGet, "/search?"+params.Encode(), nil, header)
	if err == nil {
		err = decode(body, &answer)
	}
	if len(answer.Results) == 0 && len(answer.Unresponsive) > 0 {
		err = fmt.Errorf("its engines are blocked or down: %s", clip.Line(fmt.Sprint(answer.Unresponsive), 300))
	}
	return answer.Results, err
}

func (e *engine) duckduckgo(ctx context.Context, query string, _ int) (hits []hit, err error) {
	query = strings.ReplaceAll(" "+query, " !", " ") // A !bang would redirect to another site.
	form := url.Values{"q": {strings.TrimSpace(query)}}.Encode()
	body, err := e.ask(ctx, http.MethodPost, "/html/", []byte(form), http.Header{
		// The page expects what comes with its own form.
		"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"text/html"},
		"Accept-Language": {anyLanguage}, "Referer": {e.base + "/"},
		"Sec-Fetch-Dest": {"document"}, "Sec-Fetch-Mode": {"navigate"}, "Sec-Fetch-Site": {"same-origin"},
		"Sec-Fetch-User": {"?1"},
	})
	if err != nil {
		return nil, err
	}
	doc, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	recognised := false
	for n := range doc.Descendants() {
		switch {
		case dom.HasID(n, "challenge-form") || dom.HasClass(n, "anomaly-modal"):
			return nil, errBlocked
		case dom.HasID(n, "links"):
			recognised = true
		case dom.HasClass(n, "web-result") && !dom.HasClass(n, "result--ad"):
			if link := withClass(n, "result__a"); link != nil {
				hits = append(hits, hit{textOf(link), unwrap(dom.GetAttributeOr(link, "href", "")),
					textOf(withClass(n, "result__snippet"))})
			}
		}
	}
	if !recognised {
		return nil, errors.New("the answer is not a page of results, so the search may be blocked")
	}
	return hits, nil
}

// ask returns the body of an HTTP 200. Any other status becomes an error that says what to do.
func (e *engine) ask(ctx context.Context, method, path string, body []byte, header http.Header) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, e.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	resp, err := send(e.client, req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := readAtMost(resp.Body, maxBody)
	switch status := resp.StatusCode; {
	case status == http.StatusOK:
		return answer, err
	case e.name == "duckduckgo" &&
		(status == http.StatusAccepted || status == http.StatusForbidden || status == http.StatusTooManyRequests):
		return nil, errBlocked
	case e.name == "searxng" && status == http.StatusForbidden:
		return nil, errors.New("blocked (HTTP 403); " +
			"the owner must add json to search.formats in SearXNG's settings.yml")
	case e.name == "searxng" && status == http.StatusTooManyRequests:
		return nil, fmt.Errorf("%w, or the owner can add this machine to pass_ip in SearXNG's limiter.toml",
			errRateLimited)
	case status == http.StatusTooManyRequests:
		return nil, errRateLimited
	case e.key != "" && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return nil, fmt.Errorf("the key was refused (HTTP %d); the owner must check tools.web.search.api_key", status)
	default:
		return nil, fmt.Errorf("HTTP %d: %s", status, clip.Line(withoutMarkup(string(answer)), 300))
	}
}

func decode(body []byte, answer any) error {
	if err := json.Unmarshal(body, answer); err != nil {
		return fmt.Errorf("the answer is not the JSON expected, so the search may be blocked or base_url wrong: %w",
			err)
	}
	return nil
}

func withClass(root *html.Node, class string) *html.Node {
	return dom.FindFirstNode(root, func(n *html.Node) bool { return dom.HasClass(n, class) })
}

func withoutMarkup(text string) string {
	doc, _ := html.Parse(strings.NewReader(text))
	return textOf(doc)
}

// unwrap returns the target of a link that leads through DuckDuckGo.
func unwrap(link string) string {
	if u, err := url.Parse(link); err == nil && u.Path == "/l/" && u.Query().Has("uddg") {
		return u.Query().Get("uddg")
	}
	return link
}
