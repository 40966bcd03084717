package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

// guard is a transport that reaches only public addresses and those that the owner has listed.
// It resolves a name once and connects to the addresses that it has checked, so a second DNS answer changes nothing.
type guard struct {
	names  []string
	ranges []netip.Prefix
	public *ssrf.Guardian

	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
	proxy  func(*http.Request) (*url.URL, error)
	tls    *tls.Config
}

func newGuard(allowed []string) (*guard, error) {
	g := &guard{
		public: ssrf.New(),
		lookup: net.DefaultResolver.LookupNetIP,
		dial:   (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		proxy:  http.ProxyFromEnvironment,
		tls:    &tls.Config{},
	}
	for _, entry := range allowed {
		name := strings.Trim(canonical(entry), "[]")
		if prefix, err := netip.ParsePrefix(name); err == nil {
			g.ranges = append(g.ranges, prefix)
		} else if addr, err := netip.ParseAddr(name); err == nil {
			g.ranges = append(g.ranges, netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()))
		} else if name != "" && !strings.ContainsAny(name, "/:*@, ") {
			g.names = append(g.names, name)
		} else {
			return nil, fmt.Errorf("tools.web.allow_private: %q is not a host name, address or range; "+
				"write it like nas.local, 192.168.1.5 or 10.0.0.0/8, with no scheme or port", entry)
		}
	}
	return g, nil
}

func canonical(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), ".")
}

// RoundTrip keeps no connection, so each request and each redirect is checked afresh.
func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, err := g.proxy(req)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DialContext:            g.dialChecked,
		TLSClientConfig:        g.tls.Clone(),
		TLSHandshakeTimeout:    15 * time.Second,
		DisableKeepAlives:      true,
		ForceAttemptHTTP2:      true,
		MaxResponseHeaderBytes: 256 << 10,
	}
	if proxy != nil {
		return g.through(proxy, transport, req)
	}
	return transport.RoundTrip(req)
}

// through asks the proxy for a checked address, never for a name that it could resolve differently.
func (g *guard) through(proxy *url.URL, transport *http.Transport, req *http.Request) (*http.Response, error) {
	addrs, err := g.resolve(req.Context(), req.URL.Hostname())
	if err != nil {
		return nil, err
	}
	pinned, port := req.Clone(req.Context()), "443"
	if req.URL.Scheme == "http" {
		port = "80"
	}
	pinned.Host, pinned.URL.Host = req.URL.Host, net.JoinHostPort(addrs[0].String(), cmp.Or(req.URL.Port(), port))
	if req.URL.Scheme == "http" && strings.HasPrefix(proxy.Scheme, "http") {
		// The request line would repeat the Host header.
		pinned.URL.Opaque = "//" + pinned.URL.Host + cmp.Or(req.URL.EscapedPath(), "/")
	}
	transport.Proxy, transport.DialContext = http.ProxyURL(proxy), g.dial
	transport.TLSClientConfig.ServerName = req.URL.Hostname()
	if proxy.Scheme == "https" { // The proxy has a certificate for its own name.
		transport.DialTLSContext = (&tls.Dialer{Config: g.tls}).DialContext
	}
	resp, err := transport.RoundTrip(pinned)
	if err == nil {
		resp.Request = req
	}
	return resp, err
}

func (g *guard) dialChecked(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.resolve(ctx, host)
	for _, addr := range addrs {
		if conn, err = g.dial(ctx, network, net.JoinHostPort(addr.String(), port)); err == nil {
			break
		}
	}
	return conn, err
}

// resolve returns the permitted addresses of host, at least one. IPv4 comes first, because broken IPv6 fails slowly.
func (g *guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	found, err := g.lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	var permitted []netip.Addr
	for _, addr := range found {
		addr = addr.Unmap()
		if slices.Contains(g.names, canonical(host)) || g.permits(addr) {
			permitted = append(permitted, addr)
		}
	}
	if permitted == nil {
		return nil, notPublic(host)
	}
	slices.SortStableFunc(permitted, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return permitted[:min(len(permitted), 4)], nil
}

func (g *guard) permits(addr netip.Addr) bool {
	if ssrf.IPv6NAT64Prefix.Contains(addr) { // An IPv6-only network reaches the IPv4 address inside.
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return g.public.SafeAddr(addr) == nil ||
		slices.ContainsFunc(g.ranges, func(r netip.Prefix) bool { return r.Contains(addr) })
}

// notPublic is the error for a host that has no address which the guard permits.
type notPublic string

func (host notPublic) Error() string {
	return fmt.Sprintf("refused: %s is not a public address; the owner can list it in tools.web.allow_private",
		string(host))
}

// Refuses reports whether a host has any private address that the owner has not listed. It looks the name up,
// unless it is given the address that is being dialled.
func (c *Client) Refuses(ctx context.Context, host string, dialled netip.Addr) bool {
	if slices.Contains(c.guard.names, canonical(host)) {
		return false
	}
	if dialled.IsValid() {
		return !c.guard.permits(dialled.Unmap())
	}
	found, _ := c.guard.lookup(ctx, "ip", host) // A name with no address here can be reached only through a proxy.
	return slices.ContainsFunc(found, func(addr netip.Addr) bool { return !c.guard.permits(addr.Unmap()) })
}
