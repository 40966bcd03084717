package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	socks "golang.org/x/net/proxy"

	"github.com/vigil/vigil/internal/routine"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// connect answers CONNECT. It intercepts the connection to a key's host or an inspected one, and tunnels any other.
func (s *Session) connect(w http.ResponseWriter, r *http.Request) {
	to := destinationOf(r.URL)
	if len(s.keys.boundTo(to)) > 0 || s.hooks.Inspect != nil && s.hooks.Inspect(to) {
		if client, ok := accept(w); ok {
			s.intercept(r.Context(), client, to)
		}
		return
	}
	if !s.allow(w, r, to) {
		return
	}
	server, err := s.proxy.dial(s.checking(r.Context(), to.tunnelURL(), to), to)
	if err != nil {
		s.fail(w, r, to, err)
		return
	}
	defer server.Close()
	client, ok := accept(w)
	if !ok {
		return
	}
	defer client.Close()
	defer context.AfterFunc(r.Context(), func() { client.Close(); server.Close() })()
	s.working.Go(func() {
		_, err := io.Copy(server, client)
		// A client that has finished sending may still want its answer.
		if half, ok := server.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			server.Close()
		}
	})
	answer := bufio.NewReader(server)
	if _, err := answer.Peek(1); err == nil {
		s.answer(to)
		_, _ = io.Copy(client, answer) // A broken tunnel shows at both its ends.
	}
}

// buffered is a connection from which some bytes may have been read ahead.
type buffered struct {
	net.Conn
	reader *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.reader.Read(p) }

// accept tells the client that its tunnel is open, and takes over its connection.
func accept(w http.ResponseWriter) (buffered, bool) {
	conn, ahead, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return buffered{}, false
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		conn.Close()
		return buffered{}, false
	}
	// Reading on through the server's own reader would end the request's context at the client's half-close.
	early, _ := ahead.Peek(ahead.Reader.Buffered())
	return buffered{conn, bufio.NewReader(io.MultiReader(strings.NewReader(string(early)), conn))}, true
}

// intercept hands the inside of a tunnel to the session's server. Node's fetch tunnels plain HTTP too.
func (s *Session) intercept(ctx context.Context, client buffered, to Destination) {
	defer context.AfterFunc(ctx, func() { client.Close() })()
	first, err := client.reader.Peek(1)
	if err != nil {
		client.Close()
		return
	}
	inner, usualPort := &intercepted{Conn: client, target: url.URL{Scheme: "http"}}, ":80"
	if first[0] == tlsHandshake {
		secure := tls.Server(client, &tls.Config{
			NextProtos: []string{"http/1.1"},
			// On loopback, post-quantum key exchange and tickets would only cost time.
			CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256}, SessionTicketsDisabled: true,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				return s.authority.certificate(to.Host)
			},
		})
		if err := secure.HandshakeContext(ctx); err != nil {
			client.Close()
			if ctx.Err() == nil {
				s.report(fmt.Sprintf("%s: TLS with the program failed (%v); "+
					"it has to speak HTTP/1.1 and trust the certificates in $SSL_CERT_FILE", to.Address(), err))
			}
			return
		}
		inner.Conn, inner.target.Scheme, usualPort = secure, "https", ":443"
	}
	inner.target.Host = strings.TrimSuffix(to.Address(), usualPort)
	routine.ServeConn(s.server, inner)
}

// intercepted is the inside of a tunnel to a bound host.
type intercepted struct {
	net.Conn
	target url.URL
}

type targetKey struct{}

func withTarget(ctx context.Context, conn net.Conn) context.Context {
	if inner, ok := conn.(*intercepted); ok {
		return context.WithValue(ctx, targetKey{}, inner.target)
	}
	return ctx
}

func targetOf(ctx context.Context) (url.URL, bool) {
	target, ok := ctx.Value(targetKey{}).(url.URL)
	return target, ok
}

// tunnelURL is what the upstream proxy of a tunnel is picked by.
func (d Destination) tunnelURL() *url.URL { return &url.URL{Scheme: "https", Host: d.Address()} }

// dial connects to a destination, through the upstream proxy if it has one.
func (p *Proxy) dial(ctx context.Context, to Destination) (net.Conn, error) {
	upstream, err := p.options.Upstream(&http.Request{URL: to.tunnelURL()})
	switch {
	case err != nil:
		return nil, err
	case upstream == nil:
		return p.options.Dial(ctx, "tcp", to.Address())
	case strings.HasPrefix(upstream.Scheme, "socks"):
		dialer, err := socks.FromURL(upstream, socks.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", to.Address())
	}
	conn, err := p.options.Dial(ctx, "tcp", destinationOf(upstream).Address())
	if err != nil {
		return nil, fmt.Errorf("the upstream proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	tunnel, err := askForTunnel(conn, upstream, to)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the upstream proxy: %w", err)
	}
	return tunnel, nil
}

func askForTunnel(conn net.Conn, upstream *url.URL, to Destination) (net.Conn, error) {
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.Address()}, Host: to.Address(),
		Header: http.Header{}}
	if upstream.User != nil {
		password, _ := upstream.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(upstream.User.Username() + ":" + password))
		req.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	if err := req.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	resp, err := http.ReadResponse(reader, req) //nolint:bodyclose // Its body is the tunnel.
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return buffered{conn, reader}, nil
}
