package page_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/page"
)

func serve(t *testing.T, client api.Client) *url.URL {
	server, err := page.Listen(config.Home(t.TempDir()), 0, page.Daemon{Client: client})
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	address, _ := url.Parse(server.URL)
	return address
}

func TestGuard(t *testing.T) {
	echo := func(_ context.Context, req api.Request) (api.Response, error) {
		data, err := json.Marshal(req.Op + " " + string(req.Args))
		return api.Response{Data: data}, err
	}
	page, other := serve(t, echo), serve(t, echo)
	if page.Hostname() != "127.0.0.1" || len(page.Path) < 26 {
		t.Fatalf("the address is %s", page)
	}
	own, token, local := "http://"+page.Host, page.Path, "localhost:"+page.Port()
	for _, c := range []struct {
		method, path, host, origin string
		status                     int
		body                       string
	}{
		{path: token, status: 200, body: "<title>Vigil"},
		{path: strings.TrimSuffix(token, "/"), status: 200, body: "<title>Vigil"},
		{path: token + "api/trace?args=[1]", status: 200, body: "trace [1]"},
		{path: token + "api/status", host: local, origin: "http://" + local, status: 200, body: "status"},
		{method: "POST", path: token + "api/stop", origin: own, status: 200, body: `{"data":"stop "}`},
		{path: token + "api/trace?args=abc", status: 400, body: "must be JSON"},

		{path: "/", status: 403, body: "vigil dashboard"},
		{path: "/main.js", status: 403},
		{path: "/api/status", status: 403},
		{path: other.Path + "api/status", status: 403},
		{path: token, host: "rebound.example:" + page.Port(), status: 403},
		{path: token + "api/status", origin: "http://site.example", status: 403},
		{method: "POST", path: token + "api/stop", status: 403},
		{method: "POST", path: token + "api/stop", origin: "null", status: 403},
		{method: "POST", path: token + "api/stop", origin: "http://" + other.Host, status: 403},
		{path: token + "api/stop", status: 404},
		{path: token + "api/revoke", status: 404},
		{path: token + "api/try-model", status: 404},
		{method: "POST", path: token + "api/revoke", origin: own, status: 405},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), c.method, own+c.path, nil)
		request.Host = cmp.Or(c.host, page.Host)
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.body) {
			t.Errorf("%+v: got %s, %.100s", c, response.Status, body)
		}
		csp := response.Header.Get("Content-Security-Policy")
		if !strings.HasPrefix(csp, "default-src 'none'; script-src 'self';") {
			t.Errorf("%+v: the policy is missing", c)
		}
	}
}
