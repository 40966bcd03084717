// Package control is the socket in the home through which the command line reaches a running daemon.
//
// Whoever can open it is an owner, which is why it lies in the private state folder, and why confined
// commands cannot open Unix sockets. A connection carries one request as a line of JSON, and then its answer or stream.
package control

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxRequest = 4 << 20
	// maxSocketPath is macOS's limit, which is lower than Linux's.
	maxSocketPath = 103
	socketName    = "vigil.sock"
	acceptRetry   = 100 * time.Millisecond
)

type op string

const (
	opCall    op = "call"
	opSay     op = "say"
	opEvents  op = "events"
	opAttach  op = "attach"
	opChat    op = "chat"
	opChanges op = "changes"
)

type request struct {
	Op op `json:"op"`
	// Call is the operation to run, and Text what is said.
	Call api.Request `json:"call,omitzero"`
	Text string      `json:"text,omitempty"`
}

// reply is the first thing that the daemon writes.
type reply struct {
	api.Response
	// Turn is the id of the turn that took what was said.
	Turn  string `json:"turn,omitempty"`
	Error string `json:"error,omitempty"`
}

func (r reply) withError(err error) reply {
	if err != nil {
		return reply{Error: err.Error()}
	}
	return r
}

func (r reply) err() error {
	if r.Error == "" {
		return nil
	}
	return errors.New(r.Error)
}

// Server answers the socket.
type Server struct {
	Do        api.Client
	Say       func(text string) (run string, err error)
	Subscribe func() (events <-chan agent.Event, cancel func())
	Follow    Follow
	// Attach serves a terminal until its connection closes.
	Attach func(net.Conn)
	// Chat serves the page's chat, over HTTP on the rest of a connection.
	Chat http.Handler
}

// atSocket calls use with a path to the home's socket. One that is too long goes through a temporary link to
// its folder.
func atSocket(home config.Home, use func(path string) error) error {
	path := filepath.Join(home.State(), socketName)
	if len(path) <= maxSocketPath {
		return use(path)
	}
	link := filepath.Join(os.TempDir(), "vigil-"+rand.Text()[:12])
	if err := os.Symlink(home.State(), link); err != nil {
		return err
	}
	defer os.Remove(link)
	return use(filepath.Join(link, socketName))
}

// Listen creates the socket. The caller must hold the home's lock, which makes one that is there already a leftover.
func Listen(home config.Home) (listener net.Listener, err error) {
	err = atSocket(home, func(path string) (err error) {
		_ = os.Remove(path)
		if listener, err = net.Listen("unix", path); err != nil {
			return err
		}
		return os.Chmod(path, 0o600)
	})
	if err != nil {
		return nil, fmt.Errorf("create the socket in %s: %w", home.State(), err)
	}
	return listener, nil
}

// Serve answers until ctx ends, and then closes the listener and every connection.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil && err != nil {
			return nil
		}
		if err != nil { // Such as running out of file descriptors, which passes, and is no reason to stop the daemon.
			time.Sleep(acceptRetry)
			continue
		}
		serving.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			s.serve(ctx, conn)
		})
	}
}

func (s Server) serve(ctx context.Context, conn net.Conn) {
	var req request
	out := json.NewEncoder(conn)
	if err := json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&req); err != nil {
		_ = out.Encode(reply{Error: "bad request: " + err.Error()})
		return
	}
	switch req.Op {
	case opCall:
		response, err := s.Do(ctx, req.Call)
		_ = out.Encode(reply{Response: response}.withError(err))
	case opSay:
		run, err := s.Say(req.Text)
		_ = out.Encode(reply{Turn: run}.withError(err))
	case opAttach:
		_ = out.Encode(reply{})
		s.Attach(conn)
	case opChat:
		_ = out.Encode(reply{})
		serveHTTP(conn, s.Chat)
	case opEvents:
		s.stream(conn, out)
	case opChanges:
		s.streamChanges(conn, out)
	default:
		const format = "the daemon does not know %q; restart it, so that it is the same version as this command"
		_ = out.Encode(reply{Error: fmt.Sprintf(format, req.Op)})
	}
}

func (s Server) stream(conn net.Conn, out *json.Encoder) {
	events, cancel := s.Subscribe()
	defer cancel()
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		close(gone)
	}()
	_ = out.Encode(reply{})
	for {
		select {
		case event := <-events:
			_ = out.Encode(event)
		case <-gone:
			for range len(events) { // A client that has only stopped writing wants the rest.
				_ = out.Encode(<-events)
			}
			return
		}
	}
}
