// Package dashboard serves a page of traces, tasks, usage and health on loopback.
//
// It runs in the command line's process and holds no state: each thing on the page is the data of a command.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// policy admits the page's own files and nothing else. With trusted types, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Server is a dashboard that is listening.
type Server struct {
	// URL opens the page. It holds the token, so whoever has it is an owner.
	URL string

	listener    net.Listener
	port, token string
	routes      *http.ServeMux
}

// Listen opens a port on loopback, or any free one if port is 0.
func Listen(port uint16, daemon Daemon) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port", err)
	}
	s := &Server{listener: listener, port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), token: rand.Text(), routes: routes(daemon)}
	// In a cookie, the token would go to every other server on localhost too.
	s.URL = fmt.Sprintf("http://%s/%s/", listener.Addr(), s.token)
	return s, nil
}

// Serve answers until ctx ends, and then closes the port.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s.guard(http.StripPrefix("/"+s.token, s.routes)), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard checks Host against DNS rebinding, Origin against other sites, and the token against other users of the machine.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		token, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch origin := r.Header.Get("Origin"); {
		case r.Host != "127.0.0.1:"+s.port && r.Host != "localhost:"+s.port:
			http.Error(w, "Reach the dashboard as 127.0.0.1:"+s.port+" or localhost:"+s.port+".", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || r.Method == http.MethodPost):
			http.Error(w, "Only the dashboard's own page may ask that.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "Open the address that `vigil dashboard` printed. It is new at each start.", http.StatusForbidden)
		case !slash:
			http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
