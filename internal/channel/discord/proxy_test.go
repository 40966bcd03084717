package discord

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// proxiedHost does not resolve, so only the proxy can reach it.
const proxiedHost = "discord.test"

var (
	proxyTarget atomic.Pointer[httptest.Server]
	certificate tls.Certificate
)

// startProxy runs before the tests, because Go reads HTTPS_PROXY and the trusted roots once.
// Other tests use loopback addresses, which bypass any proxy.
func startProxy() (stop func()) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{proxiedHost}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		panic(err)
	}
	leaf, _ := x509.ParseCertificate(der)
	certificate = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
	roots := x509.NewCertPool()
	roots.AddCert(leaf)

	proxy := httptest.NewServer(http.HandlerFunc(tunnel))
	variables := map[string]string{
		"HTTPS_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": "", "GODEBUG": "x509usefallbackroots=1",
	}
	for name, value := range variables {
		os.Setenv(name, value)
	}
	x509.SetFallbackRoots(roots)
	return proxy.Close
}

func tunnel(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || r.Host != proxiedHost+":443" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	server, err := net.Dial("tcp", proxyTarget.Load().Listener.Addr().String())
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	_, _ = io.Copy(server, client)
}

func TestRESTAndGatewayGoThroughTheProxy(t *testing.T) {
	b := newBench(t)
	secure := httptest.NewUnstartedServer(b.api)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	proxyTarget.Store(secure)

	b.options.BaseURL = "https://" + proxiedHost
	b.listen()
	b.api.SendOp(1)
	b.api.Wait("the heartbeat that was asked for", func() bool { return len(b.api.Heartbeats()) > 0 })
	b.api.Slash(post{From: ann, Text: "/status"})
	b.send(chat.Outgoing{To: b.host.WaitText("/status").Address, Piece: "fine"})
	b.api.WaitText("fine")
	if health := b.seen().Health; len(health) != 1 {
		t.Errorf("the connection did not hold: %v", health)
	}
}
