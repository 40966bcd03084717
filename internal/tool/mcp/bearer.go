package mcp

import (
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/vigil/vigil/internal/signin"
)

// signInState is what the latest request showed of a server's sign-in.
type signInState int32

const (
	unknown signInState = iota
	wanted              // The server asks for one, and there is none.
	working
	lapsed
)

// bearer is the transport that adds a sign-in's token. Without a sign-in it changes nothing.
type bearer struct {
	next    http.RoundTripper
	session *signin.Session
	address string
	state   *atomic.Int32
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	home, err := url.Parse(b.address)
	if err != nil || req.URL.Scheme != home.Scheme || req.URL.Host != home.Host ||
		req.Header.Get("Authorization") != "" {
		return b.next.RoundTrip(req)
	}
	before := signInState(b.state.Load())
	signedIn, next := b.session.Exists(), b.next
	if signedIn {
		next = b.session.Transport(next)
	}
	resp, err := next.RoundTrip(req)
	switch refused := err == nil && resp.StatusCode == http.StatusUnauthorized; {
	case signin.HasEnded(err) || refused && signedIn:
		b.change(before, lapsed)
	case refused:
		b.change(before, wanted)
	case err == nil && signedIn:
		b.change(before, working)
	case err == nil:
		b.change(before, unknown)
	}
	return resp, err
}

// change records a new sign-in state, unless another request has changed it meanwhile and so has newer information.
func (b bearer) change(from, to signInState) {
	if from != to && b.state.CompareAndSwap(int32(from), int32(to)) && to >= working {
		b.session.Report(to == lapsed)
	}
}

// withSignIn says what to do about a failure that the lack of a sign-in has caused.
func (s *server) withSignIn(err error) error {
	subject := signin.MCPServer(s.name)
	switch signInState(s.signIn.Load()) {
	case wanted:
		return fmt.Errorf("it asks for a sign-in; run `%s`, or put its key in headers (%w)", subject.Command(), err)
	case lapsed:
		return &signin.Error{Cause: signin.Lapsed, Subject: subject}
	}
	return err
}
