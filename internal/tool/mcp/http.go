package mcp

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// httpTransport is not guarded as web_fetch is, because the owner chose the URL.
// The SDK follows no redirect to another origin, so the headers reach this server alone.
func (s *server) httpTransport() (transport sdk.Transport, release func()) {
	pool := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: 15 * time.Second,
	}
	client := &http.Client{Transport: withHeaders{bearer{pool, s.session, s.config.URL, &s.signIn}, s.config.Headers}}
	if strings.EqualFold(s.config.Type, "sse") {
		return &sdk.SSEClientTransport{Endpoint: s.config.URL, HTTPClient: client}, pool.CloseIdleConnections
	}
	return &sdk.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: client}, pool.CloseIdleConnections
}

type withHeaders struct {
	next    http.RoundTripper
	headers map[string]string
}

func (w withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range w.headers {
		req.Header.Set(name, value)
	}
	return w.next.RoundTrip(req)
}

// withoutURL hides the path and query in an error, because hosted servers put tokens there.
func (s *server) withoutURL(err error) error {
	u, _ := url.Parse(s.config.URL)
	if u == nil || len(u.RequestURI()) < 2 {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), u.Host+u.RequestURI(), u.Host))
}
