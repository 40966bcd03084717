package signin

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const patience = 15 * time.Minute

// ErrNotTheAnswer is Paste's refusal. The sign-in goes on waiting.
var ErrNotTheAnswer = errors.New("that is not where this link ends; " +
	"paste the whole address, with code= and state= in it")

// Redirect is the loopback address to which a provider sends the browser back.
type Redirect struct {
	// Port is the one that it listens on, at 127.0.0.1.
	Port int

	server  *http.Server
	state   atomic.Pointer[string]
	answers chan url.Values
}

// Listen opens a redirect. With port 0 it takes any free one.
func Listen(port int) (*Redirect, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, err
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	r := &Redirect{Port: address.Port, answers: make(chan url.Values, 1)}
	r.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(r.serve)}
	go func() { _ = r.server.Serve(listener) }() // It ends with Close.
	return r, nil
}

// Close stops listening.
func (r *Redirect) Close() { r.server.Close() }

// Expect says which state an answer must have. Until then none is taken.
func (r *Redirect) Expect(state string) { r.state.Store(&state) }

func (r *Redirect) belongs(query url.Values) bool {
	state := r.state.Load()
	return state != nil && subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(*state)) == 1 &&
		(query.Has("code") || query.Has("error"))
}

func (r *Redirect) take(query url.Values) {
	select {
	case r.answers <- query:
	default: // The first answer stands.
	}
}

func (r *Redirect) serve(w http.ResponseWriter, req *http.Request) {
	if !r.belongs(req.URL.Query()) {
		http.Error(w, "This is not the answer to the sign-in that Vigil is waiting for.", http.StatusBadRequest)
		return
	}
	const page = "Vigil has the answer. You can close this page.\n"
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	fmt.Fprint(w, page)
	_ = http.NewResponseController(w).Flush() // The server closes as soon as the answer is taken.
	r.take(req.URL.Query())
}

// Paste takes the address at which a browser on another device ended. Its only error is ErrNotTheAnswer.
func (r *Redirect) Paste(address string) error {
	_, text, _ := strings.Cut(strings.Trim(address, " \t\r\n\"'<>"), "?")
	text, _, _ = strings.Cut(text, "#")
	query, _ := url.ParseQuery(text) // What can be parsed is enough.
	if !r.belongs(query) {
		return ErrNotTheAnswer
	}
	r.take(query)
	return nil
}

// Answer waits for the browser or for Paste, and returns the query that holds the code. A refusal is an Error.
func (r *Redirect) Answer(ctx context.Context, subject Subject) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("no answer came in 15 minutes; start again"))
	defer cancel()
	select {
	case query := <-r.answers:
		if query.Has("error") {
			return nil, refusal(subject, query.Get("error"), query.Get("error_description"))
		}
		return query, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
