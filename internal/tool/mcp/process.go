package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/vigil/vigil/internal/config"
)

// stopGrace is how long a server has to exit after its input closes, and again after SIGTERM.
const stopGrace = time.Second

// process is a local server, in a process group of its own that does not outlive it.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	stop   context.CancelFunc
	tasks  sync.WaitGroup
	// stderrTail is the last few lines of its stderr.
	stderrTail []string
}

// startProcess starts a server, which is stopped when ctx ends.
func startProcess(ctx context.Context, cfg config.MCPServer, log *zap.Logger) (*process, error) {
	cmd := exec.Command(locate(cfg), cfg.Args...)
	cmd.Env = environment(cfg)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Through these pipes, Wait lets the last output be read, but is not held up by a descendant that keeps them open.
	stdout, stdoutEnd := io.Pipe()
	stderr, stderrEnd := io.Pipe()
	cmd.Stdout = stdoutEnd
	cmd.Stderr = stderrEnd
	cmd.WaitDelay = stopGrace / 2
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check its command, or give the full path", err)
	}
	ctx, stop := context.WithCancel(ctx)
	p := &process{cmd: cmd, stdin: stdin, stdout: stdout, stop: stop}
	release, exited := watchGroup(cmd.Process.Pid), make(chan struct{})
	p.tasks.Go(func() { p.logStderr(stderr, log) })
	p.tasks.Go(func() {
		_ = cmd.Wait()
		_, _ = stdoutEnd.Close(), stderrEnd.Close()
		close(exited)
	})
	p.tasks.Go(func() {
		<-ctx.Done()
		p.end(exited)
		release()
	})
	return p, nil
}

func (p *process) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: p.stdout, Writer: p.stdin}
}

func (p *process) end(exited <-chan struct{}) {
	_ = p.stdin.Close()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-exited:
		case <-time.After(stopGrace):
		}
		_ = syscall.Kill(-p.cmd.Process.Pid, signal)
	}
	_ = p.stdout.Close()
}

// explain stops the process, and adds how it ended to the reason why the connection did.
func (p *process) explain(reason error) error {
	p.stop()
	p.tasks.Wait()
	err := fmt.Errorf("%w (%s)", reason, p.cmd.ProcessState)
	if len(p.stderrTail) > 0 {
		err = errors.Join(err, errors.New("stderr: "+strings.Join(p.stderrTail, "\n")))
	}
	return err
}

// logStderr leaves out overlong lines rather than cutting them, since half a secret would not be masked.
func (p *process) logStderr(stderr io.Reader, log *zap.Logger) {
	lines, limit := bufio.NewReader(stderr), rate.NewLimiter(1, 200)
	for overlong := false; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		if text := strings.TrimSpace(string(line)); !overlong && !more && text != "" {
			p.stderrTail = append(p.stderrTail[max(0, len(p.stderrTail)-4):], text)
			if limit.Allow() {
				log.Info("MCP server wrote", zap.String("stderr", text))
			}
		}
		overlong = more
	}
}

// watchGroup adds a shell to a process group. The shell kills the group once its input closes, which happens if the
// daemon dies. A parent-death signal would miss what npx or uvx start, and macOS has none. Where there is no shell,
// the server still sees its own input close.
func watchGroup(group int) (release func()) {
	watcher := exec.Command("/bin/sh", "-c", "trap '' TERM; read _; kill -s KILL 0")
	watcher.Env = []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	input, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func() {}
	}
	return func() { _, _ = input.Close(), watcher.Wait() }
}

func environment(cfg config.MCPServer) []string {
	env := []string{} // Nil would inherit everything.
	for _, name := range []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range cfg.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// locate looks for the command on the server's own PATH before the daemon's.
func locate(cfg config.MCPServer) string {
	for _, dir := range filepath.SplitList(cfg.Env["PATH"]) {
		path, err := exec.LookPath(filepath.Join(dir, cfg.Command))
		if err == nil && !strings.Contains(cfg.Command, "/") {
			return path
		}
	}
	return cfg.Command
}
