package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"mvdan.cc/sh/v3/syntax"
)

// signInState is what the latest request showed of a server's sign-in.
type signInState int32

const (
	unknown signInState = iota
	wanted              // The server asks for one, and there is none.
	working
	lapsed
)

// bearer is the transport that adds a sign-in's token, and renews it. Without a sign-in it changes nothing.
type bearer struct {
	next            http.RoundTripper
	logins          Logins
	server, address string
	state           *atomic.Int32
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	home, err := url.Parse(b.address)
	if err != nil || req.URL.Scheme != home.Scheme || req.URL.Host != home.Host ||
		req.Header.Get("Authorization") != "" {
		return b.next.RoundTrip(req)
	}
	before := signInState(b.state.Load())
	resp, token, err := b.send(req, "")
	repeatable := req.Body == nil || req.GetBody != nil
	if err == nil && resp.StatusCode == http.StatusUnauthorized && token != "" && repeatable {
		resp.Body.Close()
		resp, token, err = b.send(req, token)
	}
	switch refused := err == nil && resp.StatusCode == http.StatusUnauthorized; {
	case errors.Is(err, errLapsed) || refused && token != "":
		b.change(before, lapsed)
	case refused:
		b.change(before, wanted)
	case err == nil && token != "":
		b.change(before, working)
	case err == nil:
		b.change(before, unknown)
	}
	if errors.Is(err, errLapsed) {
		err = fmt.Errorf("%w; run `%s`", err, LoginCommand(b.server))
	}
	return resp, err
}

func (b bearer) send(req *http.Request, rejected string) (_ *http.Response, token string, err error) {
	if token, err = b.logins.token(req.Context(), b.server, b.address, rejected); err != nil {
		return nil, "", err
	}
	req = req.Clone(req.Context())
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if rejected != "" && req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, "", err
		}
	}
	resp, err := b.next.RoundTrip(req)
	return resp, token, err
}

// change records a new sign-in state, unless another request has changed it meanwhile and so has newer information.
func (b bearer) change(from, to signInState) {
	if from != to && b.state.CompareAndSwap(int32(from), int32(to)) && to >= working && b.logins.Changed != nil {
		b.logins.Changed(b.server, to == lapsed)
	}
}

// withSignIn says what to do about a failure that the lack of a sign-in has caused.
func (s *server) withSignIn(err error) error {
	switch signInState(s.signIn.Load()) {
	case wanted:
		return fmt.Errorf("it asks for a sign-in; run `%s`, or put its key in headers (%w)", LoginCommand(s.name), err)
	case lapsed:
		return fmt.Errorf("%w; run `%s`", errLapsed, LoginCommand(s.name))
	}
	return err
}

// LoginCommand is what an owner types to sign in to a server.
func LoginCommand(server string) string {
	quoted, _ := syntax.Quote(server, syntax.LangBash) // Only a NUL cannot be quoted, or typed.
	return "vigil mcp login " + quoted
}
