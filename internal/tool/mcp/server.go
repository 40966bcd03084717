package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/signin"
)

const (
	connectTimeout = 2 * time.Minute // npx and uvx download the server on first use.
	longestRetry   = time.Minute
	reconnectWait  = 5 * time.Second
	maxTools       = 2000
)

// server supervises the connection to one MCP server.
type server struct {
	name                    string
	config                  config.MCPServer
	session                 *signin.Session
	log                     *zap.Logger
	firstRetry, listTimeout time.Duration

	tried     chan struct{} // Closed after the first attempt.
	triedOnce sync.Once
	relist    chan struct{}
	signIn    atomic.Int32 // A signInState.

	mu        sync.Mutex
	tools     []remoteTool // The latest list, which outlasts a link.
	link      *link
	connected chan struct{} // Closed while there is a link.
	err       error
}

// link is a live session. Calls end with its context.
type link struct {
	*sdk.ClientSession
	ctx context.Context
}

func (s *server) supervise(ctx context.Context) {
	logged := ""
	for delay := s.firstRetry; ; delay = min(2*delay, longestRetry) {
		began := time.Now()
		err := s.explain(s.attempt(ctx))
		s.set(nil, err)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > connectTimeout+longestRetry { // It was healthy for a while.
			delay, logged = s.firstRetry, ""
		}
		if err.Error() != logged {
			logged = err.Error()
			s.log.Warn("MCP server is down; retrying", zap.Error(err))
		}
		if !routine.Sleep(ctx, delay) {
			return
		}
	}
}

// attempt connects, serves until the connection is lost, and says why it was.
func (s *server) attempt(ctx context.Context) error {
	if s.config.Command == "" {
		transport, release := s.httpTransport()
		defer release()
		return s.serve(ctx, transport)
	}
	p, err := startProcess(ctx, s.config, s.log)
	if err != nil {
		return err
	}
	return p.explain(s.serve(ctx, p.transport()))
}

func (s *server) serve(ctx context.Context, transport sdk.Transport) error {
	client := sdk.NewClient(&sdk.Implementation{Name: "vigil", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.askToRelist() },
	})
	handshake, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session, err := client.Connect(handshake, transport, nil)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { end(errors.Join(errors.New("the connection closed"), session.Wait())) })
	for ctx.Err() == nil {
		if err := s.list(ctx, session); err != nil {
			end(fmt.Errorf("list its tools: %w", err))
			break
		}
		s.set(&link{session, ctx}, nil)
		select {
		case <-s.relist:
		case <-ctx.Done():
		}
	}
	s.set(nil, s.explain(context.Cause(ctx)))
	if pipes, ok := transport.(*sdk.IOTransport); ok { // Close would wait for a write that the server does not read.
		_ = pipes.Writer.Close()
	}
	_ = session.Close()
	watching.Wait()
	return context.Cause(ctx)
}

// explain prepares a failure for the log, the status and the model: it adds sign-in advice and hides the URL's path.
func (s *server) explain(err error) error { return s.withoutURL(s.withSignIn(err)) }

// askToRelist also serves as a health check, since a server that cannot list its tools is restarted.
func (s *server) askToRelist() {
	select {
	case s.relist <- struct{}{}:
	default:
	}
}

func (s *server) list(ctx context.Context, session *sdk.ClientSession) error {
	ctx, cancel := context.WithTimeout(ctx, s.listTimeout)
	defer cancel()
	found, seen := map[string]remoteTool{}, 0
	for tool, err := range session.Tools(ctx, nil) {
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			break // It has only prompts or resources.
		} else if err != nil {
			return err
		}
		seen++
		if seen > maxTools { // Also ends a cursor that repeats.
			return fmt.Errorf("it has more than the limit of %d", maxTools)
		}
		found[tool.Name] = s.describe(tool)
	}
	list := slices.Collect(maps.Values(found))
	for _, pattern := range s.config.Ask {
		if !slices.ContainsFunc(list, func(t remoteTool) bool { return t.matches(pattern) }) {
			s.log.Warn("an entry in ask matches no tool of this MCP server", zap.String("entry", pattern))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = list
	return nil
}

func (s *server) set(l *link, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case l != nil && s.link == nil:
		close(s.connected)
	case l == nil && s.link != nil:
		s.connected = make(chan struct{})
	}
	s.link, s.err = l, err
	s.triedOnce.Do(func() { close(s.tried) })
}

// await returns the link, waiting briefly for a restart.
func (s *server) await(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, reconnectWait)
	defer cancel()
	for {
		s.mu.Lock()
		l := s.link
		connected := s.connected
		err := s.err
		s.mu.Unlock()
		if l != nil {
			return l, nil
		}
		select {
		case <-connected:
		case <-ctx.Done():
			return nil, fmt.Errorf("MCP server %s is down, so the call was not made: %w", s.name, err)
		}
	}
}
