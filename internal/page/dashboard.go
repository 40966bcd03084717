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
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
)

// Server is the page of `vigil dashboard`, on loopback.
type Server struct {
	// URL opens the page. It holds the token, so whoever has it is an owner.
	URL string

	home        config.Home
	listener    net.Listener
	port, token string
	// signOut is the latest sign-out of all browsers before this server began. The next one ends the token.
	signOut string
	routes  *http.ServeMux
}

// portFile holds the port that a home's page last had.
func portFile(home config.Home) string { return filepath.Join(home.State(), "dashboard-port") }

// listenAsBefore takes the port of last time, or else any free one. A browser keeps what was typed by port.
func listenAsBefore(home config.Home) (net.Listener, error) {
	last, _ := os.ReadFile(portFile(home)) // With none, the port is empty, which means any.
	if listener, err := net.Listen("tcp", "127.0.0.1:"+string(last)); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", "127.0.0.1:0")
}

// Listen opens a port on loopback, or chooses one if port is 0.
func Listen(home config.Home, port uint16, daemon Daemon) (*Server, error) {
	var listener net.Listener
	var err error
	if port == 0 {
		listener, err = listenAsBefore(home)
	} else {
		listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port", err)
	}
	s := &Server{
		home:     home,
		listener: listener,
		port:     strconv.Itoa(listener.Addr().(*net.TCPAddr).Port),
		token:    rand.Text(),
		signOut:  latestSignOut(home),
		routes:   routes(daemon),
	}
	// In a cookie, the token would go to every other server on localhost too.
	s.URL = fmt.Sprintf("http://%s/%s/", listener.Addr(), s.token)
	return s, nil
}

func (s *Server) signedIn() bool { return latestSignOut(s.home) == s.signOut }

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
		case !s.signedIn():
			http.Error(w, "Every browser was signed out. Start “vigil dashboard” again for a new address.",
				http.StatusUnauthorized)
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "Open the address that “vigil dashboard” printed. It is new at each start.",
				http.StatusForbidden)
		case !slash:
			http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
		default:
			serveWhile(s.signedIn, next, w, r)
		}
	})
}

// Register has Vigil mask the token, so that an address which is pasted into a chat gives no agent the page.
// It also notes the port for next time. The home must have a config by now.
func (s *Server) Register(ctx context.Context, client api.Client) error {
	if _, err := api.MaskToken.Call(ctx, client, api.Token{Token: s.token}); err != nil {
		return err
	}
	// A daemon that came up meanwhile may have read the store before the token was in it.
	_, err := api.MaskToken.Call(ctx, client, api.Token{Token: s.token})
	return errors.Join(err, disk.WritePrivate(portFile(s.home), []byte(s.port)))
}
