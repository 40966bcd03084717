package proxy

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
)

type checkKey struct{}

// checking returns a context whose connections to a destination are put to the Dialing hook.
func (s *Session) checking(ctx context.Context, target *url.URL, to Destination) context.Context {
	upstream, _ := s.proxy.options.Upstream(&http.Request{URL: target})
	if s.hooks.Dialing == nil || upstream != nil { // That is the owner's choice, and may itself be private.
		return ctx
	}
	return context.WithValue(ctx, checkKey{}, func(at netip.Addr) error {
		if !s.begin() { // A transport goes on dialling when its request has ended.
			return net.ErrClosed
		}
		defer s.working.Done()
		if err := s.hooks.Dialing(ctx, to, at); err != nil {
			return refusal{err}
		}
		return nil
	})
}

// checkAddress is a dialer's last step before it connects.
func checkAddress(ctx context.Context, _, address string, _ syscall.RawConn) error {
	check, ok := ctx.Value(checkKey{}).(func(netip.Addr) error)
	if !ok {
		return nil
	}
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return check(at.Addr().Unmap())
}
