package trigger

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// maxConnections is high enough that idle connections, which cost little, leave room for a real sender.
	maxConnections = 4096
	// maxUnverifiedBytes bounds all the bodies whose signature has yet to be checked.
	maxUnverifiedBytes = 64 << 20
)

var errBusy = errors.New("too many bodies are being read")

// Server implements port.Service.
func (h *Webhook) Server(context.Context) (_ *http.Server, connections int) {
	server := &http.Server{
		Handler:           h,
		MaxHeaderBytes:    32 << 10,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute,
	}
	server.SetKeepAlivesEnabled(false) // Events are too rare to be worth a waiting connection.
	return server, maxConnections
}

// unverifiedBody counts its bytes in a shared total as they arrive, so a sender that stalls holds up nobody.
type unverifiedBody struct {
	io.Reader
	total *atomic.Int64
	own   int64
}

func (b *unverifiedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.own += int64(n)
	if b.total.Add(int64(n)) > maxUnverifiedBytes {
		return n, errBusy
	}
	return n, err
}

func (b *unverifiedBody) release() { b.total.Add(-b.own) }
