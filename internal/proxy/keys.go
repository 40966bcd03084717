package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Key is a secret that is sent only to certain hosts.
type Key struct {
	// Name is the variable in which commands find the placeholder.
	Name string
	// Placeholder holds only letters, digits and _, so that no client escapes it.
	Placeholder, Value string
	Hosts              []Host
	// Header is where a caller that sets no header of its own puts the key, such as "Authorization: Bearer". It may be
	// empty.
	Header string
	// Roots are the certificates by which its hosts are trusted. Nil means the system's.
	Roots *x509.CertPool
}

// Host is where a key may go.
type Host struct {
	// Name is written as a Destination's Host is. With no Port, any port will do.
	Name, Port string
	// AllowHTTP lets the key travel unencrypted.
	AllowHTTP bool
}

func (k Key) hostFor(to Destination) (Host, bool) {
	i := slices.IndexFunc(k.Hosts, func(h Host) bool {
		return h.Name == to.Host && (h.Port == "" || h.Port == to.Port)
	})
	if i < 0 {
		return Host{}, false
	}
	return k.Hosts[i], true
}

// Keys are the keys that one run may use.
type Keys []Key

func (keys Keys) boundTo(to Destination) Keys {
	return slices.DeleteFunc(slices.Clone(keys), func(k Key) bool { _, bound := k.hostFor(to); return !bound })
}

// For returns the keys that are bound to a URL's host.
func (keys Keys) For(u *url.URL) Keys { return keys.boundTo(destinationOf(u)) }

// Roots returns the certificates by which a URL's host is trusted, or nil for the system's.
func (keys Keys) Roots(u *url.URL) *x509.CertPool {
	for _, k := range keys.For(u) {
		if k.Roots != nil {
			return k.Roots
		}
	}
	return nil
}

// Transport puts keys into the requests to their hosts, and takes them out of the answers and errors.
// Its caller sees only placeholders, so a redirect that it follows has no key to carry elsewhere.
func (keys Keys) Transport(next http.RoundTripper) http.RoundTripper { return transport{keys, next} }

type transport struct {
	keys Keys
	next http.RoundTripper
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	bound := t.keys.For(req.URL)
	if len(bound) == 0 {
		return t.next.RoundTrip(req)
	}
	filled, used, err := fill(req, bound)
	if err != nil {
		return nil, err
	}
	for _, k := range used {
		if host, _ := k.hostFor(destinationOf(req.URL)); req.URL.Scheme != "https" && !host.AllowHTTP {
			return nil, refusal{fmt.Errorf("%s is not sent over plain HTTP; use https://, "+
				"or the owner can list %s in tools.web.allow_private", k.Name, host.Name)}
		}
	}
	mask := newMask(bound)
	resp, err := t.next.RoundTrip(mask.prepare(filled))
	if err != nil {
		text := mask.text(err.Error()) // It may quote a malformed answer.
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if untrusted && strings.Contains(text, "unknown authority") {
			text += "; for a private CA, the owner sets credentials." + bound[0].Name + ".ca_file"
		}
		return nil, errors.New(text)
	}
	masked := *resp // The transport adds trailers to its own response, so the copy has none to mask.
	masked.Request, masked.Trailer = req, nil
	if err := mask.response(&masked); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return &masked, nil
}
