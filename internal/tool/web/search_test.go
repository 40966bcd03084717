package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

const query = `fish & "chips" 日本`

func searching(t *testing.T, provider string, handler http.Handler) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg := config.Search{Provider: provider, BaseURL: server.URL + "/"}
	if provider == "brave" || provider == "tavily" {
		cfg.APIKey = "key"
	}
	c, err := New(config.Web{Search: cfg})
	if err != nil {
		t.Fatal(err)
	}
	c.engine.pause = 0
	return c
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestEngines(t *testing.T) {
	const results = `{"results":[{"title":"Fish & chips","url":"https://a.test/?x=1","content":"Hot and\n ` +
		`cheap"},{"title":"Second"}]}`
	for provider, c := range map[string]struct {
		route   string
		accepts func(*http.Request) bool
		answer  string
	}{
		"brave": {"GET /res/v1/web/search", func(r *http.Request) bool {
			return r.Header.Get("X-Subscription-Token") == "key" && r.FormValue("q") == query &&
				r.FormValue("count") == "1"
		}, `{"web":{"results":[{"title":"Fish &amp; ` +
			`chips","url":"https://a.test/?x=1","description":"<strong>Hot</strong> and cheap"}]}}`},
		"tavily": {"POST /search", func(r *http.Request) bool {
			var body map[string]any
			_ = json.NewDecoder(r.Body).Decode(&body)
			return r.Header.Get("Authorization") == "Bearer key" && body["query"] == query && body["max_results"] == 1.0
		}, results},
		"searxng": {"GET /search", func(r *http.Request) bool {
			passesLimiter := strings.Contains(r.Header.Get("Accept"), "text/html") &&
				r.Header.Get("Accept-Language") != "" &&
				strings.Contains(r.Header.Get("Accept-Encoding"), "gzip")
			return passesLimiter && r.FormValue("q") == query && r.FormValue("format") == "json"
		}, results},
		"": {"POST /html/", func(r *http.Request) bool {
			return r.PostFormValue("q") == query && r.Referer() != "" && r.Header.Get("Sec-Fetch-Mode") == "navigate"
		}, `<div id="links">
			<div class="result web-result result--ad"><a class="result__a" href="https://ad.test">Buy</a></div>
			<div class="result web-result"><h2>
			<a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F%3Fx%3D1&amp;rut=1">` +
			`Fish &amp; chips</a></h2>
			<a class="result__snippet"><b>Hot</b> and cheap</a></div>
			<div class="web-result"><a class="result__a">Second</a></div></div>`},
	} {
		mux := http.NewServeMux()
		mux.HandleFunc(c.route, func(w http.ResponseWriter, r *http.Request) {
			if !c.accepts(r) {
				http.Error(w, "bad request", http.StatusBadRequest)
				return
			}
			_, _ = io.WriteString(w, c.answer)
		})
		got, err := use(t, searching(t, provider, mux), "web_search", searchArgs{query, 1})
		if got != "1. Fish & chips\nhttps://a.test/?x=1\nHot and cheap" {
			t.Errorf("%q: got %q, %v", provider, got, err)
		}
	}
}

func TestABlockIsNotAnEmptyResult(t *testing.T) {
	for _, c := range []struct {
		provider   string
		status     int
		body, want string
	}{
		{"", 202, "", "blocked as a bot"},
		{"", 200, `<div id="links"><form id="challenge-form">`, "blocked as a bot"},
		{"", 200, `<div class="anomaly-modal">`, "blocked as a bot"},
		{"", 200, `<p>Sign in to this Wi-Fi`, "may be blocked"},
		{"", 200, `<div id="links"><div class="no-results">`, "No results."},
		{"brave", 200, `{}`, "No results."},
		{"brave", 429, ``, "blocked by its rate limit"},
		{"brave", 200, `<html>`, "may be blocked"},
		{"tavily", 401, ``, "tools.web.search.api_key"},
		{"tavily", 432, `{"detail":{"error":"plan limit"}}`, "plan limit"},
		{"searxng", 403, ``, "search.formats"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["bing","CAPTCHA"]]}`,
			"blocked or down: [[bing CAPTCHA]]"},
	} {
		got, err := use(t, searching(t, c.provider, answering(c.status, c.body)), "web_search",
			searchArgs{Query: query})
		if !strings.Contains(fmt.Sprint(got, err), c.want) || (err == nil) != (c.want == "No results.") {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	var requests atomic.Int32
	c := searching(t, "brave", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = io.WriteString(w, `{"web":{"results":[{"title":"Found"}]}}`)
	}))
	if got, err := use(t, c, "web_search", searchArgs{Query: query}); got != "1. Found" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the redirect was followed")
	}))
	defer elsewhere.Close()
	_, err := use(t, searching(t, "brave", http.RedirectHandler(elsewhere.URL, http.StatusFound)), "web_search",
		searchArgs{Query: query})
	wantError(t, err, "HTTP 302")
}

func TestSearchLimits(t *testing.T) {
	long := strings.Repeat("é", 3000)
	answer, _ := json.Marshal(hit{long, long, long})
	c := searching(t, "searxng", answering(200, `{"results":[`+strings.Repeat(string(answer)+",", 30)+`{}]}`))
	if got, err := use(t, c, "web_search", searchArgs{query, 1000}); !strings.HasPrefix(got, "1. é") {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{" ", long} {
		_, err := use(t, c, "web_search", searchArgs{Query: bad})
		wantError(t, err, "1 to 400 characters")
	}
}

func TestUnknownEngine(t *testing.T) {
	_, err := New(config.Web{Search: config.Search{Provider: "bing"}})
	wantError(t, err, "is not brave, tavily")
}
