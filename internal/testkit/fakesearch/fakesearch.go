// Package fakesearch stands in for the search engines. As SearXNG it finds one page, and as DuckDuckGo it takes the
// client for a bot. As HTTPS_PROXY it refuses every tunnel, which keeps a program's default search on this machine.
package fakesearch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// Start serves on loopback until the test ends, and returns its URL.
func Start(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/search":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"results": [{"title": "Weather", "url": "https://example.com/", "content": "Rain."}]}`)
		case "/html/":
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprint(w, `<form id="challenge-form"></form>`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}
