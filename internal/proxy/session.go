package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"sync"

	"golang.org/x/net/netutil"
)

const (
	user = "vigil"
	// maxConnections keeps one command from using up the daemon's files. Further ones wait.
	maxConnections = 256
	maxProblems    = 5
)

// quiet discards what the library would log about a client that has gone away.
var quiet = log.New(io.Discard, "", 0)

// Session is the proxy of one command.
type Session struct {
	proxy    *Proxy
	keys     Keys
	hooks    Hooks
	password string
	address  netip.AddrPort
	// authority is nil if there is no host to intercept.
	authority *authority

	server  *http.Server
	cancel  context.CancelFunc
	working sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	answered map[string]*sync.Once
	problems []string
}

// Open starts a session that knows these keys and no others. The caller closes it when the command has ended.
func (p *Proxy) Open(ctx context.Context, keys Keys, hooks Hooks) (_ *Session, err error) {
	s := &Session{proxy: p, keys: keys, hooks: hooks, password: rand.Text(), answered: map[string]*sync.Once{}}
	if len(keys) > 0 || hooks.Inspect != nil {
		if s.authority, err = p.authority(); err != nil {
			return nil, fmt.Errorf("make the proxy's certificate: %w", err)
		}
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("open the proxy's port: %w", err)
	}
	s.address = listener.Addr().(*net.TCPAddr).AddrPort()
	ctx, s.cancel = context.WithCancel(ctx)
	s.server = &http.Server{
		Handler:     http.HandlerFunc(s.serve),
		ErrorLog:    quiet,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: withTarget,
	}
	s.working.Go(func() { _ = s.server.Serve(netutil.LimitListener(listener, maxConnections)) }) // It ends with Close.
	return s, nil
}

// Address is where the session listens: a port of 127.0.0.1.
func (s *Session) Address() netip.AddrPort { return s.address }

// URL is the address with the password, as HTTPS_PROXY takes it.
func (s *Session) URL() string { return "http://" + user + ":" + s.password + "@" + s.address.String() }

// Close ends all of the session's connections, and waits for its hooks to return.
func (s *Session) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.cancel()
	s.server.Close()
	s.working.Wait()
}

// Problems says why the first few requests were refused or failed. Most clients show only a status code.
func (s *Session) Problems() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.problems)
}

// begin counts a request as work that Close waits for, unless it comes too late.
func (s *Session) begin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.working.Add(1)
	}
	return !s.closed
}

func (s *Session) serve(w http.ResponseWriter, r *http.Request) {
	if !s.begin() {
		panic(http.ErrAbortHandler)
	}
	defer s.working.Done()
	target, intercepted := targetOf(r.Context())
	switch {
	case intercepted: // Whatever the request names, it goes to the host that the tunnel was opened to.
		r.URL.Scheme, r.URL.Host = target.Scheme, target.Host
		s.forward(w, r)
	case !s.authorized(r):
		w.Header().Set("Proxy-Authenticate", `Basic realm="Vigil"`)
		http.Error(w, "Use the name and password in $HTTPS_PROXY.", http.StatusProxyAuthRequired)
	case r.URL.Hostname() == "":
		http.Error(w, "This is a proxy; ask it for a whole URL.", http.StatusBadRequest)
	case r.Method == http.MethodConnect:
		s.connect(w, r)
	default:
		s.forward(w, r)
	}
}

// authorized keeps out other commands, which can find the port.
func (s *Session) authorized(r *http.Request) bool {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+s.password))
	return subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) == 1
}

// forward passes on a request that the proxy can read.
func (s *Session) forward(w http.ResponseWriter, r *http.Request) {
	to := destinationOf(r.URL)
	to.Method, to.URL = r.Method, r.URL.String()
	to.UserAgent, to.HasBody = r.UserAgent(), r.ContentLength != 0
	if !s.allow(w, r, to) {
		return
	}
	(&httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.Host = ""                     // Another Host could lead a key to another tenant of the same servers.
			p.Out.URL.RawQuery = r.URL.RawQuery // The library drops parameters that it cannot parse.
		},
		Transport:      s.keys.Transport(s.proxy.transport(s.keys.Roots(r.URL))),
		ModifyResponse: func(*http.Response) error { s.answer(to); return nil },
		ErrorHandler:   func(w http.ResponseWriter, r *http.Request, err error) { s.fail(w, r, to, err) },
		ErrorLog:       quiet,
	}).ServeHTTP(w, r.WithContext(s.checking(r.Context(), r.URL, to)))
}

// refusal is an error that a retry will not fix.
type refusal struct{ error }

func (s *Session) allow(w http.ResponseWriter, r *http.Request, to Destination) bool {
	if s.hooks.Allow == nil {
		return true
	}
	err := s.hooks.Allow(r.Context(), to)
	if err != nil {
		s.fail(w, r, to, refusal{err})
	}
	return err == nil
}

// answer calls the Answered hook once for each host and port. Concurrent callers wait until the hook has returned.
func (s *Session) answer(from Destination) {
	if s.hooks.Answered == nil {
		return
	}
	s.mu.Lock()
	once := s.answered[from.Address()]
	if once == nil {
		once = new(sync.Once)
		s.answered[from.Address()] = once
	}
	s.mu.Unlock()
	once.Do(func() { s.hooks.Answered(from) })
}

func (s *Session) fail(w http.ResponseWriter, r *http.Request, to Destination, err error) {
	status, text := http.StatusBadGateway, to.Address()+": "+err.Error()
	if _, refused := errors.AsType[refusal](err); refused {
		status = http.StatusForbidden
	}
	if r.Context().Err() == nil { // Otherwise it is the command that gave up.
		s.report(text)
	}
	http.Error(w, "Vigil's proxy: "+text, status)
}

func (s *Session) report(problem string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.problems) < maxProblems && !slices.Contains(s.problems, problem) {
		s.problems = append(s.problems, problem)
	}
}
