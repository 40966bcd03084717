package control

import (
	"context"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/vigil/vigil/internal/routine"
)

// Chat returns a handler that passes requests on to the daemon's Server.Chat. With no daemon it answers 503.
func (c Client) Chat() http.Handler {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		s, _, err := c.open(ctx, request{Op: opChat})
		if err != nil {
			return nil, err
		}
		s.stop() // From here on the transport closes it.
		return s.conn, nil
	}
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "vigil" },
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		},
	}
}

// serveHTTP speaks HTTP on one connection, and returns once that is closed and its handler has returned.
func serveHTTP(conn net.Conn, handler http.Handler) {
	closed := make(chan struct{})
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	routine.ServeConn(server, conn)
	<-closed
}
