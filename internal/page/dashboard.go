// Package page serves the page from which a person runs Vigil.
//
// A Server does so from the command line's process, and a Site from the daemon's. Apart from the chat,
// each thing on the page is the result of an operation.
package page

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

	"github.com/vigil/vigil/internal/api"
)

// Server is the page of `vigil dashboard`, on loopback.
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
	s := &Server{
		listener: listener,
		port:     strconv.Itoa(listener.Addr().(*net.TCPAddr).Port),
		token:    rand.Text(),
		routes:   routes(daemon),
	}
	// In a cookie, the token would go to every other server on localhost too.
	s.URL = fmt.Sprintf("http://%s/%s/", listener.Addr(), s.token)
	return s, nil
}

// Serve answers until ctx ends, and then closes the port.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.withToken(http.StripPrefix("/"+s.token, s.routes)),
		ReadHeaderTimeout: 10 * time.Second,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// withToken keeps out the other users of the machine.
func (s *Server) withToken(next http.Handler) http.Handler {
	g := guard{hosts: []string{"127.0.0.1:" + s.port, "localhost:" + s.port},
		wrongHost: "Reach the dashboard as 127.0.0.1:" + s.port + " or localhost:" + s.port + "."}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
		case !g.admits(w, r):
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "Open the address that `vigil dashboard` printed. It is new at each start.",
				http.StatusForbidden)
		case !slash:
			http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// MaskToken has Vigil mask the token, so that an address which is pasted into a chat gives no agent the page.
func (s *Server) MaskToken(ctx context.Context, client api.Client) error {
	if _, err := api.MaskToken.Call(ctx, client, api.Token{Token: s.token}); err != nil {
		return err
	}
	// A daemon that came up meanwhile may have read the store before the token was in it.
	_, err := api.MaskToken.Call(ctx, client, api.Token{Token: s.token})
	return err
}
