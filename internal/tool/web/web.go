// Package web provides web_fetch and web_search.
//
// A fetched URL comes from a model or a page, so it passes the guard.
// The search engine's URL comes from the owner, so it may be private.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxBody   = 5 << 20
	userAgent = "Mozilla/5.0 (compatible; Vigil)"
)

// Client fetches pages and searches. It is safe for concurrent use.
type Client struct {
	guard   *guard
	engine  *engine
	timeout time.Duration
	// keys are those of one run, and headers those of one call.
	keys    proxy.Keys
	headers map[string]string
	// encoding is the charset that one call asks for, in place of the declared one.
	encoding string
	// render is nil where there is no browser.
	render Renderer
}

// New takes settings that config.Load has checked. It opens no connection.
func New(cfg config.Web) (*Client, error) {
	guard, err := newGuard(cfg.AllowPrivate)
	if err != nil {
		return nil, err
	}
	engine, err := newEngine(cfg.Search)
	if err != nil {
		return nil, err
	}
	return &Client{guard: guard, engine: engine, timeout: 30 * time.Second}, nil
}

// Tools returns web_fetch and web_search.
func (c *Client) Tools() []agent.Tool {
	fetch := agent.NewTool("web_fetch", "Read a page or feed.", c.fetchPage)
	if len(c.keys) > 0 {
		fetch = agent.NewTool(fetch.Name, fetch.Description, c.fetchWithHeaders)
	}
	search := agent.NewTool("web_search", "Search the web.", c.search)
	fetch.Repeatable, search.Repeatable = true, true
	fetch.Forms, search.Forms = fetchForms, searchForms
	fetch.Traits = agent.TraitsFrom(func(args keyedFetchArgs) agent.Traits {
		return agent.Traits{Outside: true, Destination: args.URL}
	})
	search.Traits = agent.Always(agent.Traits{Outside: true})
	return []agent.Tool{fetch, search}
}

func (c *Client) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no complete answer within %s", c.timeout))
}

// send leaves the URL out of its error, because a URL may hold a token.
func send(client *http.Client, req *http.Request) (*http.Response, error) {
	req.Header.Set("User-Agent", userAgent)
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	}
	return resp, err
}

// readAtMost counts a body's bytes after decompression.
func readAtMost(body io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("the answer is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}
