package web

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/pkg/agent"
)

var variable = regexp.MustCompile(`\$(\w+|\{\w+\})`)

// With returns a client for one run, which fills in that run's keys.
func (c *Client) With(keys proxy.Keys) *Client {
	with := *c
	with.keys = keys
	return &with
}

// AllowsPrivate reports whether tools.web.allow_private lists a name, or has an address in one of its ranges.
func (c *Client) AllowsPrivate(host string) bool {
	address, _ := netip.ParseAddr(host)
	return slices.Contains(c.guard.names, canonical(host)) ||
		slices.ContainsFunc(c.guard.ranges, func(r netip.Prefix) bool { return r.Contains(address.Unmap()) })
}

// keyedFetchArgs are shown only to a run that has keys, so that other runs' requests stay small.
type keyedFetchArgs struct {
	fetchArgs
	Headers map[string]string `json:"headers,omitempty" jsonschema:"only for a key's hosts"`
}

func (c *Client) fetchWithHeaders(ctx context.Context, args keyedFetchArgs) (agent.Result, error) {
	with := *c
	with.headers = args.Headers
	return with.fetchPage(ctx, args.fetchArgs)
}

// withPlaceholders reads $NAME as a command would. Other words after a $, such as OData's $top, stay.
func (c *Client) withPlaceholders(text string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		i := slices.IndexFunc(c.keys, func(k proxy.Key) bool { return k.Name == strings.Trim(match, "${}") })
		if i >= 0 {
			return c.keys[i].Placeholder
		}
		return match
	})
}

// addHeaders sets the call's headers, and those of the host's keys. It refuses a request that names a key which would
// not be filled in.
func (c *Client) addHeaders(req *http.Request) error {
	bound := c.keys.For(req.URL)
	if len(bound) == 0 && len(c.headers) > 0 {
		return fmt.Errorf("headers go only to a key's hosts, and %s is none", req.URL.Host)
	}
	for _, k := range bound {
		if name, prefix, _ := strings.Cut(k.Header, ":"); name != "" {
			req.Header.Set(name, strings.TrimSpace(strings.TrimSpace(prefix)+" "+k.Placeholder))
		}
	}
	for name, value := range c.headers {
		req.Header.Set(name, c.withPlaceholders(value))
	}
	sent := fmt.Sprint(req.URL, req.Header)
	for _, match := range variable.FindAllString(sent, -1) {
		if name := strings.Trim(match, "${}"); namesAKey(name) {
			return fmt.Errorf("there is no key %s here; the owner adds it with `vigil key add %[1]s --host %s`. "+
				"If it is plain text, write its $ as %%24", name, req.URL.Host)
		}
	}
	for _, k := range c.keys {
		if strings.Contains(sent, k.Placeholder) && len(proxy.Keys{k}.For(req.URL)) == 0 {
			return fmt.Errorf("%s is not among the hosts of the key %s", req.URL.Host, k.Name)
		}
	}
	return nil
}

// namesAKey tells a variable such as WEATHER_KEY from the words that some APIs begin with $.
func namesAKey(name string) bool {
	at := strings.LastIndex(name, "_")
	return at > 0 && slices.Contains([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, name[at+1:])
}

// keyedTransport sends the requests of one fetch through the guard.
type keyedTransport struct {
	guard     *guard
	keys      proxy.Keys
	firstHost string
}

// RoundTrip drops the headers that a redirect would carry to another host.
func (t keyedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host != t.firstHost && len(t.keys) > 0 {
		req = req.Clone(req.Context())
		req.Header = http.Header{"Accept": req.Header["Accept"], "User-Agent": req.Header["User-Agent"]}
	}
	guard := *t.guard
	if roots := t.keys.Roots(req.URL); roots != nil {
		guard.tls = guard.tls.Clone()
		guard.tls.RootCAs = roots
	}
	return t.keys.Transport(&guard).RoundTrip(req)
}
