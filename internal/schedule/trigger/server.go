package trigger

import (
	"context"
	"net/http"
	"time"
)

// maxConnections bounds the memory of bodies whose signature has yet to be checked.
const maxConnections = 64

// Server implements port.Service.
func (h *Webhook) Server(context.Context) (_ *http.Server, connections int) {
	server := &http.Server{
		Handler:           h,
		MaxHeaderBytes:    32 << 10,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute,
	}
	server.SetKeepAlivesEnabled(false) // An idle connection would hold one of the few places.
	return server, maxConnections
}
