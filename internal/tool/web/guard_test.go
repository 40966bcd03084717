package web

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

func TestGuardRefusesWhatIsNotPublic(t *testing.T) {
	for _, proxy := range []*url.URL{nil, {Scheme: "http", Host: "proxy.test:3128"}} {
		n := serving(t, content("text/plain", "private"))
		n.guard.proxy = http.ProxyURL(proxy)
		for _, host := range []string{
			"127.0.0.1", "0.0.0.0", "10.1.2.3:8080", "172.16.0.1", "192.168.1.5", "169.254.1.1", "100.64.0.1",
			"224.0.0.1", "nas.test",
			"[::1]", "[::]", "[fe80::1%25eth0]", "[fd00::1]", "[::ffff:10.0.0.1]", "[64:ff9b::10.0.0.1]",
			"example.com@10.0.0.1",
		} {
			for _, scheme := range []string{"http://", "https://"} {
				_, err := n.read(t.Context(), scheme+host, "")
				wantError(t, err, "tools.web.allow_private")
			}
		}
		n.wantDialled(t)
	}
}

func TestGuardDialsTheAddressThatItChecked(t *testing.T) {
	for _, c := range []struct{ allow, host, want string }{
		{"other.test", "example.com:8080", publicAddr + ":8080"},
		{"other.test", "mixed.test", publicAddr + ":80"},
		{"other.test", "[64:ff9b::" + publicAddr + "]", "[64:ff9b::5db8:d70e]:80"},
		{" NAS.test", "nas.TEST.:5000", "192.168.1.5:5000"},
		{"192.168.1.5", "nas.test", "192.168.1.5:80"},
		{"192.168.1.1/24", "[::ffff:192.168.1.9]", "192.168.1.9:80"},
		{"[fd00::1]", "[fd00::1]", "[fd00::1]:80"},
	} {
		n := serving(t, content("text/plain", "ok"), c.allow)
		if got, err := n.read(t.Context(), "http://"+c.host, ""); got != "ok" {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
		_, err := n.read(t.Context(), "http://192.168.2.1", "")
		wantError(t, err, "refused")
		n.wantDialled(t, c.want)
	}
}

func TestGuardChecksEachRedirect(t *testing.T) {
	n := serving(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://10.0.0.1/", http.StatusFound)
	}, "nas.test")
	_, err := n.read(t.Context(), "http://nas.test", "")
	wantError(t, err, "10.0.0.1 is not a public address")
	n.wantDialled(t, "192.168.1.5:80")
}

func TestGuardHoldsWhenTheNameChanges(t *testing.T) {
	n := serving(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/next", http.StatusFound) })
	answers := make(chan string, 2)
	answers <- publicAddr
	answers <- "10.0.0.1"
	n.guard.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(<-answers)}, nil
	}
	_, err := n.read(t.Context(), "http://example.com", "")
	wantError(t, err, "refused")
	n.wantDialled(t, publicAddr+":80")
}

func TestProxyIsGivenTheCheckedAddress(t *testing.T) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "<html><a href=/next>"+r.Host+" "+r.TLS.ServerName)
	}))
	defer site.Close()
	asked := make(chan string, 2)
	n := serving(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.RequestURI
		if r.Method != http.MethodConnect {
			return
		}
		upstream, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			return
		}
		defer upstream.Close()
		conn, _, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, conn) }()
		_, _ = io.Copy(conn, upstream)
	})
	n.guard.proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.test:3128"})
	n.guard.tls = site.Client().Transport.(*http.Transport).TLSClientConfig

	got, err := n.read(t.Context(), "example.com", "")
	if got != "[example.com example.com](https://example.com/next)" {
		t.Fatalf("got %q, %v", got, err)
	}
	if _, err := n.read(t.Context(), "http://example.com/a%20b?c", ""); err != nil {
		t.Fatal(err)
	}
	if tunnel, plain := <-asked, <-asked; tunnel != publicAddr+":443" || plain != "http://"+publicAddr+":80/a%20b?c" {
		t.Errorf("the proxy was asked for %s and %s", tunnel, plain)
	}
	n.wantDialled(t, "proxy.test:3128", "proxy.test:3128")
}

func TestBadAllowList(t *testing.T) {
	for _, entry := range []string{"", "http://nas.local", "nas.local:80", "10.0.0.0/33", "*.local"} {
		_, err := New(config.Web{AllowPrivate: []string{entry}})
		wantError(t, err, "is not a host name, address or range")
	}
}
