package mcp

import (
	"bufio"
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
)

func TestServerGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("DAEMON_SECRET", "hunter2")
	cfg := playing("server")
	dir, name := filepath.Split(cfg.Command)
	cfg.Command, cfg.Env["PATH"], cfg.Env["own_Key"] = name, dir, "1"
	r := ready(t, cfg)
	env, err := r.call(t, "env", "{}")
	if strings.Contains(env, "hunter2") || !strings.Contains(env, "own_Key=1") || !strings.Contains(env, "PATH="+dir) {
		t.Errorf("got %q, %v", env, err)
	}
	r.stop()
	logs := r.logs.FilterFieldKey("stderr")
	if logs.Len() != 1 || logs.FilterField(zap.String("stderr", "server starting")).Len() != 1 {
		t.Errorf("logged %v", logs.All())
	}
}

func TestDeadServerRestartsWithoutItsChildren(t *testing.T) {
	t.Parallel()
	r := ready(t, playing("server"))
	before := r.Tools(all)
	child, _ := r.call(t, "fork", "{}") // It keeps the server's output open.
	_, err := r.call(t, "crash", "{}")
	wantError(t, err, "the outcome is unknown")
	if got := len(r.Tools(all)); got != len(before) {
		t.Errorf("%d tools while it restarts, want %d", got, len(before))
	}
	wantGone(t, pidOf(t, child))
	eventually(t, "an earlier run's tools work again", func() bool {
		got, _ := call(t.Context(), before, "mcp_fake_echo", `{"id":9007199254740993}`)
		return got == `{"id":9007199254740993}`
	})
}

func TestStuckServerIsRestarted(t *testing.T) {
	t.Parallel()
	cfg := playing("server")
	cfg.Timeout = time.Second
	r := start(t, map[string]config.MCPServer{"fake": cfg}, func(s *server) { s.listTimeout = time.Second })
	var first string
	eventually(t, "it answers within a second", func() bool { // On a busy machine, a healthy server may take longer.
		first, _ = r.call(t, "pid", "{}")
		return first != ""
	})
	if err := syscall.Kill(pidOf(t, first), syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	_, err := r.call(t, "echo", `{"more than a pipe holds":"`+strings.Repeat("a", 1<<20)+`"}`)
	wantError(t, err, "no answer within 1s")
	wantGone(t, pidOf(t, first))
	eventually(t, "it answers again", func() bool { _, err := r.call(t, "pid", "{}"); return err == nil })
}

func TestStopEndsTheProcessGroup(t *testing.T) {
	t.Parallel()
	r := ready(t, playing("server"))
	server, _ := r.call(t, "pid", "{}")
	child, _ := r.call(t, "fork", "{}")
	failed := make(chan error)
	go func() { _, err := r.call(t, "hang", "{}"); failed <- err }()
	r.stop()
	wantError(t, <-failed, "MCP server fake")
	wantGone(t, pidOf(t, server))
	wantGone(t, pidOf(t, child))
}

func TestDaemonsDeathEndsTheProcessGroup(t *testing.T) {
	t.Parallel()
	daemon := exec.Command(playing("daemon").Command)
	daemon.Env = []string{roleVariable + "=daemon"}
	out, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	child, _ := bufio.NewReader(out).ReadString('\n')
	_, _ = daemon.Process.Kill(), daemon.Wait()
	wantGone(t, pidOf(t, child))
}

func TestBadServersAreExplainedAndHarmNoOther(t *testing.T) {
	t.Parallel()
	r := start(t, map[string]config.MCPServer{
		"broken":  playing("broken"),
		"fake":    playing("server"),
		"missing": {Command: "no-such-program"},
	})
	r.Ready(t.Context())
	status := r.Status()
	wantError(t, status[0].Err, "exit status 3")
	wantError(t, status[0].Err, "TOKEN is not set")
	wantError(t, status[2].Err, "check its command")
	if status[1] != (Status{Name: "fake", Tools: 6}) {
		t.Errorf("status = %v", status[1])
	}
	eventually(t, "it has retried", func() bool {
		return r.logs.FilterField(zap.String("stderr", "TOKEN is not set")).Len() > 3
	})
	if n := r.logs.FilterField(zap.String("mcp_server", "missing")).Len(); n != 1 {
		t.Errorf("one lasting failure was logged %d times", n)
	}
}

func TestSilentServerHoldsNothingUp(t *testing.T) {
	t.Parallel()
	r := start(t, map[string]config.MCPServer{"fake": playing("deaf")})
	r.readyBy = time.Now().Add(200 * time.Millisecond)
	r.Ready(context.WithoutCancel(t.Context()))
	wantError(t, r.Status()[0].Err, "still connecting")
}
