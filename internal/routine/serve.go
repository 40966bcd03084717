package routine

import (
	"net"
	"net/http"
)

// ServeConn hands one connection to a server, and returns at once. The server keeps it until either is closed.
func ServeConn(server *http.Server, conn net.Conn) {
	listener := &oneConnection{conn: conn}
	_ = server.Serve(listener) // It ends with the error of the second Accept.
	if !listener.accepted {
		conn.Close()
	}
}

// oneConnection is a listener that has one connection to give.
type oneConnection struct {
	conn     net.Conn
	accepted bool
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }
