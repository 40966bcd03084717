// This file keeps a TCP port open for an HTTP server.

package app

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"

	"github.com/vigil/vigil/internal/routine"
)

const (
	listenRetry   = 2 * time.Second
	shutdownGrace = 2 * time.Second
)

// Service is what answers on a port.
type Service interface {
	// Server returns a server with its handler and timeouts, and how many connections it takes at once.
	// ctx ends when the port is about to close.
	Server(ctx context.Context) (_ *http.Server, connections int)
}

// Port is one address.
type Port struct {
	Address string
	Service Service
	Log     *zap.Logger
	// Report is told why the address cannot be opened, and with nil that it is open.
	Report func(problem error)

	problem atomic.Pointer[error]
}

// Problem says why the address is not open, or is nil.
func (p *Port) Problem() error {
	if problem := p.problem.Load(); problem != nil {
		return *problem
	}
	return errors.New("the port is not open yet")
}

// Serve answers until ctx ends. A port that is taken stops nothing else: it is tried again until it is free.
func (p *Port) Serve(ctx context.Context) {
	for {
		listener, err := net.Listen("tcp", p.Address)
		if before := p.problem.Swap(&err); before == nil || (*before == nil) != (err == nil) {
			p.Report(err)
		}
		if err == nil {
			p.serve(ctx, listener)
		}
		if !routine.Sleep(ctx, listenRetry) {
			return
		}
	}
}

func (p *Port) serve(ctx context.Context, listener net.Listener) {
	server, connections := p.Service.Server(ctx)
	server.ErrorLog, _ = zap.NewStdLogAt(p.Log, zap.WarnLevel) // It fails only for an unknown level.
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(netutil.LimitListener(listener, connections)) }()
	select {
	case err := <-ended:
		p.Log.Warn("a port has failed", zap.String("address", p.Address), zap.Error(err))
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		_ = server.Shutdown(grace) // What is cut off has had no answer.
		<-ended                    //nolint:errcheck // It says only that the server was closed.
	}
	server.Close()
}
