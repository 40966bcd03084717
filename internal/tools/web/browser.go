package web

import (
	"context"
	"net"
)

// CheckHost refuses a host that has no address which the guard permits.
func (c *Client) CheckHost(ctx context.Context, host string) error {
	_, err := c.guard.resolve(ctx, host)
	return err
}

// Dial connects to an address that the guard permits.
func (c *Client) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.guard.dialChecked(ctx, network, address)
}
