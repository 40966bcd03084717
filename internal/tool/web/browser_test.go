package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

func TestOnlyAPageThatNeedsScriptsIsRendered(t *testing.T) {
	script := "<script>" + strings.Repeat("draw();", 100) + "</script>"
	pages := map[string]string{"/app": "<p>Loading" + script,
		"/article": strings.Repeat("<p>Some words.", 30) + script, "/short": "<p>Open"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<html>"+pages[r.URL.Path])
	}))
	defer server.Close()
	client, err := New(config.Web{AllowPrivate: []string{"127.0.0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	client = client.Rendering(func(_ context.Context, address string) (string, string, error) {
		return "<p>Drawn", address, nil
	})
	for path := range pages {
		doc, err := client.Fetch(t.Context(), server.URL+path)
		if err != nil || (doc.Text == "<p>Drawn") != (path == "/app") {
			t.Errorf("%s: got %.40q, %v", path, doc.Text, err)
		}
	}
}
