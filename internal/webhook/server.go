package webhook

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"

	"github.com/vigil/vigil/internal/sleep"
)

const (
	// maxConnections bounds the memory of bodies whose signature has yet to be checked.
	maxConnections = 64
	listenRetry    = 2 * time.Second
	shutdownGrace  = 2 * time.Second
)

// Server keeps one address open for a Handler.
type Server struct {
	Address string
	Handler *Handler
	// Report is told why the address cannot be opened, and with nil that it is open.
	Report func(problem error)

	problem atomic.Pointer[error]
}

// Problem says why the address is not open, or is nil.
func (s *Server) Problem() error {
	if problem := s.problem.Load(); problem != nil {
		return *problem
	}
	return nil
}

// Serve answers until ctx ends. A port that is taken stops nothing else: it is tried again until it is free.
func (s *Server) Serve(ctx context.Context) {
	for {
		listener, err := net.Listen("tcp", s.Address)
		if before := s.problem.Swap(&err); before == nil || (*before == nil) != (err == nil) {
			s.Report(err)
		}
		if err == nil {
			s.serve(ctx, netutil.LimitListener(listener, maxConnections))
		}
		if !sleep.For(ctx, listenRetry) {
			return
		}
	}
}

func (s *Server) serve(ctx context.Context, listener net.Listener) {
	log, _ := zap.NewStdLogAt(s.Handler.Log, zap.WarnLevel) // It fails only for an unknown level.
	server := &http.Server{Handler: s.Handler, ErrorLog: log, MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute}
	server.SetKeepAlivesEnabled(false) // An idle connection would hold one of the few places.
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		s.Handler.Log.Warn("the webhooks' port has failed", zap.Error(err))
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		_ = server.Shutdown(grace) // What is cut off has had no 202.
		<-ended                    //nolint:errcheck // It says only that the server was closed.
	}
	server.Close()
}
