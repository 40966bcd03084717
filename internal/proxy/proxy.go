// Package proxy is the HTTP proxy through which commands reach the network.
//
// Each command gets a Session, with a loopback port and a password of its own that end with it.
// A session reads only the requests to hosts that one of its keys is bound to. There it puts the key
// in place of its placeholder, and takes it out of the answer again. All else is passed on as it is.
package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Options say how the proxy itself reaches the network. The zero value suits the daemon.
type Options struct {
	// Upstream picks the proxy for a request. By default HTTPS_PROXY, HTTP_PROXY and NO_PROXY do.
	Upstream func(*http.Request) (*url.URL, error)
	// Dial opens a connection. One that is given here has to check addresses itself, as Hooks.Dialing is not asked.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Proxy holds what sessions share. It opens no port and makes no certificate until a session needs one.
type Proxy struct {
	options   Options
	authority func() (*authority, error)

	mu sync.Mutex
	// transports keep connections for later commands. There is one for each set of trusted certificates.
	transports map[*x509.CertPool]*http.Transport
}

// New returns a proxy that is safe for concurrent use.
func New(o Options) *Proxy {
	if o.Upstream == nil {
		o.Upstream = http.ProxyFromEnvironment
	}
	if o.Dial == nil {
		o.Dial = (&net.Dialer{Timeout: 30 * time.Second, ControlContext: checkAddress}).DialContext
	}
	return &Proxy{options: o, authority: sync.OnceValues(newAuthority),
		transports: map[*x509.CertPool]*http.Transport{}}
}

// transport trusts roots, or the system's certificates if that is nil.
func (p *Proxy) transport(roots *x509.CertPool) *http.Transport {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.transports[roots] == nil {
		p.transports[roots] = &http.Transport{
			Proxy:                  p.options.Upstream,
			DialContext:            p.options.Dial,
			TLSClientConfig:        &tls.Config{RootCAs: roots},
			TLSHandshakeTimeout:    15 * time.Second,
			IdleConnTimeout:        30 * time.Second,
			MaxIdleConnsPerHost:    16,
			MaxResponseHeaderBytes: 256 << 10,
			DisableCompression:     true, // An answer that is not masked is passed on as it came.
		}
	}
	return p.transports[roots]
}

// Destination is where a command wants to go.
type Destination struct {
	// Host is a name or an address, in lower case, with no brackets or final dot.
	Host, Port string
	// Method and URL are empty for a tunnel, whose requests the proxy cannot read. URL holds placeholders, never keys.
	Method, URL string
	// UserAgent and HasBody are those of a request too.
	UserAgent string
	HasBody   bool
}

// Address is the host with its port.
func (d Destination) Address() string { return net.JoinHostPort(d.Host, d.Port) }

func destinationOf(u *url.URL) Destination {
	d := Destination{Host: strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), Port: u.Port()}
	switch {
	case d.Port != "":
	case u.Scheme == "http":
		d.Port = "80"
	default:
		d.Port = "443"
	}
	return d
}

// Hooks let the owner of a session decide where its command goes. Each may be nil.
// They are called from several goroutines at once, and never after Close has returned.
type Hooks struct {
	// Allow is asked about each tunnel and each request that the proxy reads, before any look-up or connection.
	// It may block until ctx ends. Its error refuses the destination, and the command is told its text.
	Allow func(ctx context.Context, to Destination) error
	// Dialing is asked about each address to which an allowed destination's name has led, before it is connected to.
	// An earlier look-up may have had another answer. It is not asked if an upstream proxy looks the name up.
	Dialing func(ctx context.Context, to Destination, at netip.Addr) error
	// Inspect says whether a tunnel is to be opened up, as one to a key's host is, so that Allow sees its requests.
	Inspect func(to Destination) bool
	// Answered is called before the command gets the first byte from a host and port.
	// In a tunnel that byte is mostly a part of the TLS handshake.
	Answered func(from Destination)
}
