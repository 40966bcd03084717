package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cenkalti/backoff/v5"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	defaultHits = 5
	maxHits     = 20
	maxQuery    = 400 // Brave's limit, in characters, and the lowest.
)

type searchArgs struct {
	Query string `json:"query"`
	Count int    `json:"count,omitempty"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"content"`
}

// engine is the configured search service.
type engine struct {
	name, base, key string
	find            func(ctx context.Context, query string, count int) ([]hit, error)
	client          *http.Client
	// pause follows an HTTP 429. Small plans allow one request a second, and a model sends several at once.
	pause time.Duration
}

func newEngine(cfg config.Search) (*engine, error) {
	e := &engine{name: cfg.Engine(), key: cfg.APIKey, pause: 1100 * time.Millisecond}
	// A redirect would take the key to another host.
	e.client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	switch e.name {
	case "brave":
		e.find = e.brave
	case "tavily":
		e.find = e.tavily
	case "searxng":
		e.find = e.searxng
	case "duckduckgo":
		e.find = e.duckduckgo
	default:
		return nil, fmt.Errorf("tools.web.search.provider: %q is not brave, tavily, searxng or duckduckgo",
			cfg.Provider)
	}
	e.base = strings.TrimSuffix(strings.TrimRight(cfg.URL(), "/"), "/search")
	return e, nil
}

// CheckSearch makes one search, to see whether the engine answers this machine.
func (c *Client) CheckSearch(ctx context.Context) error {
	_, err := c.search(ctx, searchArgs{Query: "weather", Count: 1})
	return err
}

func (c *Client) search(ctx context.Context, args searchArgs) (agent.Result, error) {
	query := strings.TrimSpace(args.Query)
	if query == "" || utf8.RuneCountInString(query) > maxQuery {
		return agent.Result{}, fmt.Errorf("the query must have 1 to %d characters", maxQuery)
	}
	count := min(cmp.Or(max(args.Count, 0), defaultHits), maxHits)
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	hits, err := backoff.Retry(ctx, func() ([]hit, error) {
		hits, err := c.engine.find(ctx, query, count)
		if err != nil && !errors.Is(err, errRateLimited) {
			err = backoff.Permanent(err)
		}
		return hits, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(c.engine.pause)), backoff.WithMaxTries(4))
	if err != nil {
		return agent.Result{}, fmt.Errorf("search with %s: %w", c.engine.name, err)
	}
	var list strings.Builder
	for i, h := range hits[:min(len(hits), count)] {
		entry := fmt.Sprintf("%d. %s\n%s\n%s\n\n", i+1, clip.Line(h.Title, 200), clip.Line(h.URL, 2000),
			clip.Line(h.Snippet, 500))
		if list.Len()+len(entry) > tool.MaxOutput {
			break
		}
		list.WriteString(entry)
	}
	return agent.Text(cmp.Or(strings.TrimSpace(list.String()), "No results.")), nil
}
