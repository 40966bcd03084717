package control

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

// exhausted fails its first Accept, as a process does that has no file descriptor left.
type exhausted struct {
	net.Listener
	failed bool
}

func (l *exhausted) Accept() (net.Conn, error) {
	if !l.failed {
		l.failed = true
		return nil, syscall.EMFILE
	}
	return l.Listener.Accept()
}

func TestSocketWorksInALongHomeAndOutlivesAFailedAccept(t *testing.T) {
	home := config.Home(filepath.Join(t.TempDir(), strings.Repeat("long", 40)))
	if err := os.MkdirAll(home.State(), 0o700); err != nil {
		t.Fatal(err)
	}
	listener, err := Listen(home)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer cancel()
	server := Server{Say: func(text string) (string, error) { return "run of " + text, nil }}
	serving.Go(func() { _ = server.Serve(ctx, &exhausted{Listener: listener}) })
	if run, err := (Client{home}).Say(ctx, "hello"); run != "run of hello" {
		t.Errorf("got %q, %v", run, err)
	}
	if info, err := os.Stat(filepath.Join(home.State(), socketName)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
}
