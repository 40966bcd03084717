// Package wire is what the wire formats have in common: the connection, the reading of
// errors, the shape of a history that every provider accepts, and the cleaning of a reply.
//
// Every provider gets the same treatment. Missing or repeated call ids are replaced, and mapped for a provider that
// restricts them. Roles that do not alternate get short placeholders, and earlier messages never change, so that
// prompt caches hit. A server that refuses an optional field has its requests adjusted until the next start.
package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

const (
	defaultIdleTimeout = 3 * time.Minute
	// keepAliveFactor times the idle timeout is how long a server may send only signs of life.
	keepAliveFactor = 5
	// drainTimeout is how long the rest of a response is waited for, so that its connection can be reused.
	drainTimeout   = 100 * time.Millisecond
	maxStreamBytes = 64 << 20 // A token costs a few hundred bytes of framing.
	maxErrorBytes  = 64 << 10
)

// transport keeps a waiting stream small, as there may be a thousand of them. It keeps a connection for each, which
// would otherwise dial again at every step.
var transport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
	TLSHandshakeTimeout: 15 * time.Second,
	ForceAttemptHTTP2:   true,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	MaxIdleConnsPerHost: 1024,
	IdleConnTimeout:     time.Minute,
	DisableCompression:  true,
	ReadBufferSize:      2 << 10,
	WriteBufferSize:     1 << 10,
}

// errStaleConnection is no fault of the model's: llama.cpp, for one, hangs up unannounced after a stream.
var errStaleConnection = errors.New("the server closed a connection that was kept open")

// Client makes calls to one endpoint.
type Client struct {
	llm.Endpoint
	refusesTemperature, refusesEffort, refusesLimit atomic.Bool
}

// Source tags the opaque data of this endpoint's replies in the given wire format.
func (c *Client) Source(format string) string {
	host := ""
	if u, err := url.Parse(c.BaseURL); err == nil {
		host = u.Hostname()
	}
	return format + ":" + host + "/" + c.Model
}

// PostJSON sends value to a path under the base URL. See Post.
func (c *Client) PostJSON(ctx context.Context, path string, value any) (*http.Response, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, c.Fail(llm.Rejected, err.Error())
	}
	return c.Post(ctx, path, "application/json", data)
}

// Post sends data to a path under the base URL, with the key as a bearer token. See Do.
func (c *Client) Post(ctx context.Context, path, contentType string, data []byte) (*http.Response, error) {
	req, err := c.NewRequest(ctx, path, contentType, data)
	if err != nil {
		return nil, err
	}
	return c.Do(req)
}

// NewRequest returns a POST for Do, to a path under the base URL, with the key as a bearer token.
func (c *Client) NewRequest(ctx context.Context, path, contentType string, data []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.BaseURL, Body(data))
	if err != nil {
		return nil, c.Fail(llm.UnknownModel, "base_url is not a URL")
	}
	req.URL.Path = strings.TrimRight(req.URL.Path, "/") + "/" + path
	req.Header.Set("Content-Type", contentType)
	if c.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.APIKey)
	}
	return req, nil
}

// Do returns a successful response, whose body fails if it stalls or never ends, or an *llm.Error.
// It follows no redirect, which would take the key elsewhere.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	for name, value := range c.Headers {
		req.Header.Set(name, value)
	}
	if body, ok := req.Body.(*forgetful); ok {
		req.ContentLength = int64(len(body.data))
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &guarded{client: c, ctx: ctx, cancel: cancel, idle: cmp.Or(c.IdleTimeout, defaultIdleTimeout)}
	body.timer = time.AfterFunc(body.idle, func() {
		cancel(fmt.Errorf("nothing came for %s (idle_timeout)", body.idle))
	})
	client := http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var connected, reused atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) {
		connected.Store(true)
		reused.Store(conn.Reused)
	}}
	resp, err := client.Do(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	if err != nil {
		defer body.release()
		if !connected.Load() {
			return nil, unservedError{body.broken(err)}
		}
		if reused.Load() && ctx.Err() == nil {
			return nil, errors.Join(body.broken(err), errStaleConnection)
		}
		return nil, body.broken(err)
	}
	body.source, resp.Body = resp.Body, body
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer body.Close()
		data, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes))
		refusal := c.Refusal(resp.StatusCode, data)
		refusal.RetryAfter = retryAfter(resp.Header)
		return nil, unservedError{refusal}
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		body.Close()
		return nil, c.Fail(llm.UnknownModel, "the address serves a web page")
	}
	return resp, nil
}

// Body returns a request body for Do that lets go of its bytes once they are sent, long before the reply ends.
func Body(data []byte) io.ReadCloser { return &forgetful{data} }

type forgetful struct{ data []byte }

func (*forgetful) Close() error { return nil }

func (f *forgetful) Read(p []byte) (int, error) {
	n := copy(p, f.data)
	f.data = f.data[n:]
	if len(f.data) == 0 {
		f.data = nil
		return n, io.EOF
	}
	return n, nil
}

// guarded is a response body with limits on silence and size.
type guarded struct {
	client *Client
	source io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	idle   time.Duration
	size   int
	// draft, if set, has to keep growing. It last grew at the time grown, to draftSize.
	draft     *Draft
	draftSize int
	grown     time.Time
}

// Watch makes a response of Do fail if it goes on for long without adding to the draft,
// as a stream of nothing but keep-alive comments does.
func (d *Draft) Watch(resp *http.Response) {
	if g, ok := resp.Body.(*guarded); ok {
		g.draft, g.grown = d, time.Now()
	}
}

func (g *guarded) checkProgress() error {
	if g.draft == nil {
		return nil
	}
	if size := g.draft.size() + len(g.draft.Calls); size != g.draftSize {
		g.draftSize, g.grown = size, time.Now()
	}
	if limit := keepAliveFactor * g.idle; time.Since(g.grown) > limit {
		detail := fmt.Sprintf("only signs of life came for %s (%d times idle_timeout)", limit, keepAliveFactor)
		return g.client.Fail(llm.Unavailable, detail)
	}
	return nil
}

func (g *guarded) Read(p []byte) (int, error) {
	if err := g.checkProgress(); err != nil {
		return 0, err
	}
	g.timer.Reset(g.idle)
	n, err := g.source.Read(p)
	g.size += n
	if g.size > maxStreamBytes {
		return 0, g.client.tooLong()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = g.broken(err)
	}
	return n, err
}

func (g *guarded) Close() error {
	defer g.release()
	g.timer.Reset(drainTimeout)
	_, _ = io.CopyN(io.Discard, g.source, maxErrorBytes)
	return g.source.Close()
}

func (g *guarded) release() {
	g.timer.Stop()
	g.cancel(nil)
}

func (g *guarded) broken(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // The URL may hold a secret.
	}
	failure := g.client.Fail(llm.Unavailable, cmp.Or(context.Cause(g.ctx), err).Error())
	failure.PortClosed = errors.Is(err, syscall.ECONNREFUSED)
	return failure
}
