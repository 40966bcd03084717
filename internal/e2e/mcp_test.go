package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// countingMCP returns a server's settings, and how many clients have connected to it.
func countingMCP(t *testing.T) (object, *atomic.Int32) {
	connections := new(atomic.Int32)
	server := sdk.NewServer(&sdk.Implementation{Name: "fake", Version: "1"}, nil)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "tools/list" {
				connections.Add(1)
			}
			return next(ctx, method, req)
		}
	})
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server {
		return server
	}, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return object{"url": listener.URL}, connections
}

func TestAddingAnMCPServerLeavesTheOthersConnected(t *testing.T) {
	t.Parallel()
	first, toFirst := countingMCP(t)
	second, toSecond := countingMCP(t)
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.config["mcp_servers"] = object{"first": first}
	v.start()
	v.await("the first server", func() bool { return toFirst.Load() > 0 })
	v.config["mcp_servers"] = object{"first": first, "second": second}
	v.saveConfig()
	v.await("the second server", func() bool { return toSecond.Load() > 0 })
	v.roundTrip(tg, "hello")
	if toFirst.Load() != 1 {
		t.Errorf("the first server was connected to %d times", toFirst.Load())
	}
}
