package control

import (
	"context"
	"encoding/json"
	"io"
	"net"
)

// Follow calls tell whenever what operations answer may have changed, and with false every few seconds while
// nothing has.
// Its first call says that it is following. It returns when ctx ends or the daemon is gone.
type Follow func(ctx context.Context, tell func(changed bool)) error

// Follow follows the daemon's changes. It returns ErrNotRunning if there is no daemon.
func (c Client) Follow(ctx context.Context, tell func(changed bool)) error {
	s, _, err := c.open(ctx, request{Op: opChanges})
	if err != nil {
		return err
	}
	defer s.Close()
	return read(s, func(changed bool) error {
		tell(changed)
		return nil
	})
}

func (s Server) streamChanges(conn net.Conn, out *json.Encoder) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	_ = out.Encode(reply{})
	_ = s.Follow(ctx, func(changed bool) { _ = out.Encode(changed) })
}
