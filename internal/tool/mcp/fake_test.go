package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

const roleVariable = "VIGIL_TEST_ROLE"

// TestMain lets the test binary play a server, a server's child, and a daemon.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "server":
		fmt.Fprintln(os.Stderr, strings.Repeat("x", 100_000)+"\nserver starting")
		_ = fakeServer().Run(context.Background(), &sdk.StdioTransport{})
	case "broken":
		fmt.Fprintln(os.Stderr, "TOKEN is not set")
		os.Exit(3)
	case "deaf":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(time.Minute)
	case "daemon":
		hub := New(map[string]config.MCPServer{"fake": playing("server")}, signin.Store{}, zap.NewNop())
		go hub.Run(context.Background())
		<-hub.servers[0].tried
		pid, _ := call(context.Background(), hub.Tools(all), "mcp_fake_fork", "{}")
		fmt.Println(pid)
		time.Sleep(time.Minute)
	default:
		goleak.VerifyTestMain(m)
	}
}

func playing(role string) config.MCPServer {
	self, _ := os.Executable()
	return config.MCPServer{Command: self, Env: map[string]string{roleVariable: role}}
}

func addTool(server *sdk.Server, name string, run func(ctx context.Context, args string) string) {
	tool := &sdk.Tool{Name: name, Description: "Does " + name + ".", InputSchema: object{"type": "object"}}
	server.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		text := run(ctx, string(req.Params.Arguments))
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
	})
}

func echo(_ context.Context, args string) string { return args }

func newServer(names ...string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake", Version: "1"}, &sdk.ServerOptions{PageSize: 3})
	for _, name := range names {
		addTool(server, name, echo)
	}
	return server
}

func fakeServer() *sdk.Server {
	server := newServer("echo")
	addTool(server, "env", func(context.Context, string) string { return strings.Join(os.Environ(), "\n") })
	addTool(server, "pid", func(context.Context, string) string { return strconv.Itoa(os.Getpid()) })
	addTool(server, "crash", func(context.Context, string) string {
		os.Exit(1)
		return ""
	})
	addTool(server, "hang", func(ctx context.Context, _ string) string {
		<-ctx.Done()
		return ""
	})
	addTool(server, "fork", func(context.Context, string) string {
		child := exec.Command(playing("deaf").Command)
		child.Env, child.Stdout = []string{roleVariable + "=deaf"}, os.Stdout
		if err := child.Start(); err != nil {
			return err.Error()
		}
		return strconv.Itoa(child.Process.Pid)
	})
	return server
}

type running struct {
	*Hub
	logs *observer.ObservedLogs
	stop func()
}

func start(t *testing.T, servers map[string]config.MCPServer, adjust ...func(*server)) running {
	core, logs := observer.New(zap.InfoLevel)
	hub := New(servers, signin.Store{}, zap.New(core))
	hub.readyBy = time.Now().Add(time.Minute)
	for _, s := range hub.servers {
		s.firstRetry = 10 * time.Millisecond
		for _, change := range adjust {
			change(s)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		hub.Run(ctx)
		close(done)
	}()
	r := running{hub, logs, func() {
		cancel()
		<-done
	}}
	t.Cleanup(r.stop)
	return r
}

func ready(t *testing.T, cfg config.MCPServer) running {
	t.Helper()
	r := start(t, map[string]config.MCPServer{"fake": cfg})
	r.Ready(t.Context())
	if err := r.Status()[0].Err; err != nil {
		t.Fatal(err)
	}
	return r
}

func (r running) call(t *testing.T, tool, args string) (string, error) {
	return call(t.Context(), r.Tools(func(name string) bool {
		return name == "mcp_fake_"+tool
	}), "mcp_fake_"+tool, args)
}

func all(string) bool { return true }

func call(ctx context.Context, set []agent.Tool, name, args string) (string, error) {
	for _, t := range set {
		if t.Name != name {
			continue
		}
		result, err := t.Run(ctx, json.RawMessage(args))
		if t.Repeatable || result.IsError || len(result.Text) > tool.MaxOutput {
			return "", fmt.Errorf("repeatable, failed or too long: %s", result.Text)
		}
		return result.Text, err
	}
	return "", errors.New("not offered: " + name)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !await.Within(30*time.Second, holds) {
		t.Fatal("gave up waiting until " + what)
	}
}

func pidOf(t *testing.T, text string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || pid < 2 {
		t.Fatalf("%q is not a process id", text)
	}
	return pid
}

// wantGone counts a zombie as gone, because a container may have nothing that reaps orphans.
func wantGone(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the process is gone", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}
