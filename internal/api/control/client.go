package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/pkg/agent"
)

var (
	// ErrNotRunning is returned when no daemon listens in the home.
	ErrNotRunning = errors.New("no daemon is running; start one with `vigil run`")
	errGone       = errors.New("the daemon has stopped")
)

// The wait between two looks at a turn doubles up to longestPoll. A message mostly means that the turn has ended,
// so after one it begins again at pollAfterMessage, which gives the daemon time to note the delivery.
const (
	firstPoll        = 50 * time.Millisecond
	pollAfterMessage = time.Millisecond
	longestPoll      = 400 * time.Millisecond
)

// Client reaches the daemon of a home.
type Client struct{ Home config.Home }

// Stream is a connection after its first response.
type Stream struct {
	conn *net.UnixConn
	in   *json.Decoder
	stop func() bool
}

// Close ends the stream at once.
func (s *Stream) Close() {
	s.stop()
	s.conn.Close()
}

// Finish asks the daemon to end the stream after what has happened so far.
func (s *Stream) Finish() { _ = s.conn.CloseWrite() }

func (c Client) open(ctx context.Context, req request) (*Stream, reply, error) {
	var conn *net.UnixConn
	err := atSocket(c.Home, func(path string) (err error) {
		conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return nil, reply{}, ErrNotRunning
	}
	s := &Stream{conn: conn, in: json.NewDecoder(conn), stop: context.AfterFunc(ctx, func() { conn.Close() })}
	// No newline follows the request: the daemon would take it for an attached terminal's first acknowledgement.
	line, _ := json.Marshal(req)
	var response reply
	if _, err = conn.Write(line); err == nil {
		err = s.in.Decode(&response)
	}
	if err != nil {
		response.Error = errGone.Error()
	}
	if err := errors.Join(context.Cause(ctx), response.err()); err != nil {
		s.Close()
		return nil, response, err
	}
	return s, response, nil
}

func (c Client) call(ctx context.Context, req request) (reply, error) {
	s, response, err := c.open(ctx, req)
	if err == nil {
		s.Close()
	}
	return response, err
}

// Do is an api.Client that needs a running daemon.
func (c Client) Do(ctx context.Context, req api.Request) (api.Response, error) {
	response, err := c.call(ctx, request{Op: opCall, Call: req})
	return response.Response, err
}

// Await waits until what is awaited has ended, and all messages have been shown.
// It notices that sooner if shown, which may be nil, tells it of each message.
func (c Client) Await(ctx context.Context, awaited api.Awaited, shown <-chan struct{}) (api.Progress, error) {
	for pause := firstPoll; ; pause = min(2*pause, longestPoll) {
		progress, err := api.ShowProgress.Call(ctx, c.Do, awaited)
		if err != nil || !progress.Busy {
			return progress, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		case <-shown:
			pause = pollAfterMessage
			routine.Sleep(ctx, pause)
		}
		if ctx.Err() != nil {
			return progress, context.Cause(ctx)
		}
	}
}

// IsRunning reports whether a daemon listens in the home.
func (c Client) IsRunning(ctx context.Context) bool {
	_, err := c.Do(ctx, api.ShowProgress.With(api.Awaited{}))
	return !errors.Is(err, ErrNotRunning)
}

// Say sends a message to the terminal's chat, and returns the id of the turn that took it, or "" if it needed none.
func (c Client) Say(ctx context.Context, text string) (run string, err error) {
	response, err := c.call(ctx, request{Op: opSay, Text: text})
	return response.Turn, err
}

// Subscribe opens a stream for ReadEvents. Nothing that happens after it has returned is missed.
func (c Client) Subscribe(ctx context.Context) (*Stream, error) {
	s, _, err := c.open(ctx, request{Op: opEvents})
	return s, err
}

// Attach opens a stream for ReadFrames.
func (c Client) Attach(ctx context.Context) (*Stream, error) {
	s, _, err := c.open(ctx, request{Op: opAttach})
	return s, err
}

// ReadEvents hands over each event until the stream ends.
func (s *Stream) ReadEvents(handle func(agent.Event) error) error { return read(s, handle) }

// ReadFrames shows each frame until the stream ends. A frame counts as delivered once show has returned.
func (s *Stream) ReadFrames(show func(terminal.Frame)) error {
	return read(s, func(frame terminal.Frame) error {
		show(frame)
		_, err := s.conn.Write([]byte{'\n'})
		return err
	})
}

func read[T any](s *Stream, handle func(T) error) error {
	for {
		var item T
		err := s.in.Decode(&item)
		if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errGone, err)
		}
		if err := handle(item); err != nil {
			return err
		}
	}
}
