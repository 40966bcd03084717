// Package dashboard serves a page of traces, tasks, usage and health on loopback.
//
// It runs in the command line's process and holds no state: each thing on the page is the data of a command.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed page
var embedded embed.FS

// policy admits the page's own files and nothing else. With trusted types, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

const daysShown = "14"

// Command runs a command as the owner, and returns its data.
type Command func(ctx context.Context, name, args string) (json.RawMessage, error)

// Server is a dashboard that is listening.
type Server struct {
	// URL opens the page. It holds the token, so whoever has it is an owner.
	URL string

	listener    net.Listener
	port, token string
	command     Command
	// commanding keeps open pages to one command at a time, so that they cannot crowd out the daemon's own writes.
	commanding sync.Mutex
}

// Listen opens a port on loopback, or any free one if port is 0.
func Listen(port uint16, command Command) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port", err)
	}
	s := &Server{listener: listener, port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), token: rand.Text(), command: command}
	// In a cookie, the token would go to every other server on localhost too.
	s.URL = fmt.Sprintf("http://%s/%s/", listener.Addr(), s.token)
	return s, nil
}

// Serve answers until ctx ends, and then closes the port.
func (s *Server) Serve(ctx context.Context) error {
	page, err := fs.Sub(embedded, "page")
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(page))
	routes.Handle("GET /api/status", s.relay("status", ""))
	routes.Handle("GET /api/heartbeat", s.relay("heartbeat", ""))
	routes.Handle("GET /api/usage", s.relay("usage", daysShown))
	routes.Handle("GET /api/traces", s.relay("trace", ""))
	routes.Handle("GET /api/traces/{id}", s.relay("trace", ""))
	routes.Handle("GET /api/spans/{id}", s.relay("spans", ""))
	routes.Handle("POST /api/stop/{id}", s.relay("stop", ""))
	server := &http.Server{Handler: s.guard(http.StripPrefix("/"+s.token, routes)), ReadHeaderTimeout: 10 * time.Second}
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

// relay answers with a command's data. The path's id, if the route has one, is added to the arguments.
func (s *Server) relay(name, args string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.commanding.Lock()
		data, err := s.command(r.Context(), name, args+r.PathValue("id"))
		s.commanding.Unlock()
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		case len(data) == 0:
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(data)
		}
	}
}
