package mcp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/agent"
)

func listen(t *testing.T, handler http.Handler) config.MCPServer {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer key" {
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return config.MCPServer{URL: server.URL + "/mcp", Headers: map[string]string{"authorization": "Bearer key"}}
}

func streamable(server *sdk.Server) *sdk.StreamableHTTPHandler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func overHTTP(t *testing.T, server *sdk.Server) config.MCPServer {
	t.Cleanup(func() {
		for session := range server.Sessions() {
			session.Close()
		}
	})
	return listen(t, streamable(server))
}

func namesOf(set []agent.Tool) (names []string) {
	for _, tool := range set {
		names = append(names, tool.Name)
	}
	return names
}

func TestHTTPTransports(t *testing.T) {
	server := newServer("echo")
	get := func(*http.Request) *sdk.Server { return server }
	sse := listen(t, sdk.NewSSEHandler(get, nil))
	sse.Type = "sse"
	stateless := listen(t, sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: true}))
	for _, cfg := range []config.MCPServer{overHTTP(t, server), stateless, sse} {
		if got, err := ready(t, cfg).call(t, "echo", `{"a":1}`); got != `{"a":1}` {
			t.Errorf("%v: got %q, %v", cfg, got, err)
		}
	}
}

func TestHTTPFailuresAreExplainedWithoutTheURL(t *testing.T) {
	noKey := overHTTP(t, newServer())
	noKey.Headers = nil
	hangsUp := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	hangsUp.URL += "/secret?key=secret"
	r := start(t, map[string]config.MCPServer{"a": noKey, "b": hangsUp})
	r.Ready(t.Context())
	wantError(t, r.Status()[0].Err, "Unauthorized")
	if err := r.Status()[1].Err; err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("error = %v", err)
	}
}

func TestServerThatForgetsTheSessionIsReconnected(t *testing.T) {
	first := newServer("echo")
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	handler.Store(streamable(first))
	r := ready(t, listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.Load().ServeHTTP(w, r)
	})))
	handler.Store(streamable(newServer("echo", "new")))
	for session := range first.Sessions() {
		defer session.Close()
	}
	eventually(t, "it answers again", func() bool {
		_, err := r.call(t, "echo", "{}")
		return err == nil && r.Status()[0].Tools == 2
	})
}

func TestChangedListReachesLaterRuns(t *testing.T) {
	server := newServer("old")
	r := ready(t, overHTTP(t, server))
	server.RemoveTools("old")
	addTool(server, "new", echo)
	eventually(t, "the list changes", func() bool {
		return slices.Equal(namesOf(r.Tools(all)), []string{"mcp_fake_new"})
	})
}

func TestSlowCallTimesOut(t *testing.T) {
	t.Parallel()
	server := newServer("echo")
	addTool(server, "hang", func(context.Context, string) string {
		<-t.Context().Done()
		return ""
	})
	cfg := overHTTP(t, server)
	cfg.Timeout = 200 * time.Millisecond
	_, err := ready(t, cfg).call(t, "hang", "{}")
	wantError(t, err, "no answer within 200ms")
}

func TestServerWithoutToolsIsHealthy(t *testing.T) {
	server := newServer()
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "tools/list" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}
			}
			return next(ctx, method, req)
		}
	})
	if got := ready(t, overHTTP(t, server)).Tools(all); len(got) != 0 {
		t.Errorf("tools = %v", namesOf(got))
	}
}

func TestEndlessListIsRefused(t *testing.T) {
	server := newServer("echo")
	page := slices.Repeat([]*sdk.Tool{{Name: "echo"}}, 500)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "tools/list" {
				return &sdk.ListToolsResult{Tools: page, NextCursor: "again"}, nil
			}
			return next(ctx, method, req)
		}
	})
	r := start(t, map[string]config.MCPServer{"fake": overHTTP(t, server)})
	r.Ready(t.Context())
	wantError(t, r.Status()[0].Err, "limit of 2000")
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 100)
	remote := []string{"a.b", "a_b", "get-one", long + "1", long + "2"}
	server := newServer()
	for _, name := range remote {
		addTool(server, name, func(context.Context, string) string { return name })
	}
	r := start(t, map[string]config.MCPServer{"my files": overHTTP(t, server)})
	r.Ready(t.Context())
	set := r.Tools(all)
	var reached []string
	for _, name := range namesOf(set) {
		if len(name) > 64 || strings.Contains(name, ".") || !strings.HasPrefix(name, "mcp_my_files_") {
			t.Errorf("bad name %q", name)
		}
		got, _ := call(t.Context(), set, name, "{}")
		reached = append(reached, got)
	}
	slices.Sort(reached)
	if !slices.Equal(reached, remote) ||
		!slices.IsSorted(namesOf(set)) ||
		set[2].Name != "mcp_my_files_get-one" {
		t.Errorf("%q reached %q", namesOf(set), reached)
	}
}

func TestAsk(t *testing.T) {
	for pattern, want := range map[string]int{
		"delete.*":         1,
		"Delete_File":      1,
		"mcp_fake_delete*": 1,
		"*":                2,
		"[":                2,
		"typo":             0,
	} {
		cfg := overHTTP(t, newServer("delete.file", "read"))
		cfg.Ask = []string{pattern}
		r := ready(t, cfg)
		var listed []string
		for _, tool := range r.Tools(all) {
			if tool.Preview == nil {
				continue
			}
			if preview, _ := tool.Preview(t.Context(), nil); preview.Act == agent.UsesListedTool {
				listed = append(listed, tool.Name)
			}
		}
		if len(listed) != want || want > 0 && listed[0] != "mcp_fake_delete_file" {
			t.Errorf("%s lists %q", pattern, listed)
		}
		if warned := r.logs.FilterFieldKey("entry").Len() > 0; warned != (want == 0) {
			t.Errorf("%s: warned = %v", pattern, warned)
		}
	}
}

// offers notes how tools were offered: the topic of each, or "" for one that is in every request.
type offers map[string]string

func (o offers) Offer(tools ...agent.Tool) { o.OfferOnDemand("", tools...) }

func (o offers) OfferOnDemand(topic string, tools ...agent.Tool) {
	for _, tool := range tools {
		o[tool.Name] = topic
	}
}

func TestManyToolsAreFoundOnDemand(t *testing.T) {
	server := newServer("create_issue", "secret_issue")
	for i := range 40 {
		addTool(server, fmt.Sprint("filler", i), echo)
	}
	r, many, few := ready(t, overHTTP(t, server)), offers{}, offers{}
	r.Offer(many, func(name string) bool { return !strings.Contains(name, "secret") })
	if len(many) != 41 || many["mcp_fake_create_issue"] != "fake" {
		t.Errorf("many = %v", many)
	}
	r.Offer(few, func(name string) bool { return strings.Contains(name, "issue") })
	if !reflect.DeepEqual(few, offers{"mcp_fake_create_issue": "", "mcp_fake_secret_issue": ""}) {
		t.Errorf("few = %v", few)
	}
	if got := r.Tools(func(string) bool { return false }); len(got) != 0 {
		t.Errorf("an empty grant has %q", namesOf(got))
	}
}

func TestResults(t *testing.T) {
	for want, result := range map[string]*sdk.CallToolResult{
		"[no output]": {},
		"Found 2 items.\n" + `{"items":["tea","jam"]}`: {
			Content:           []sdk.Content{&sdk.TextContent{Text: "Found 2 items."}},
			StructuredContent: object{"items": []string{"tea", "jam"}},
		},
		`{ "n": 2 }`: {Content: []sdk.Content{&sdk.TextContent{Text: `{ "n": 2 }`}}, StructuredContent: object{"n": 2}},
		"tea": {
			Content: []sdk.Content{&sdk.TextContent{Text: "tea"}}, StructuredContent: object{"result": "tea"},
		},
		`{"n":1}`: {StructuredContent: object{"n": 1}},
		"a\n[a sound is left out]\nb\nc: file:///c": {Content: []sdk.Content{
			&sdk.TextContent{Text: "a"},
			&sdk.AudioContent{},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{Text: "b"}},
			&sdk.ResourceLink{Name: "c", URI: "file:///c"},
		}},
	} {
		if got := render(t.Context(), result).Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestANewConfigKeepsTheServersThatDidNotChange(t *testing.T) {
	before := start(t, map[string]config.MCPServer{
		"fake":    playing("server"),
		"changed": playing("broken"),
		"removed": playing("broken"),
	})
	before.Ready(t.Context())
	pid, _ := before.call(t, "pid", "{}")
	after := running{
		Hub: before.With(map[string]config.MCPServer{
			"fake":    playing("server"),
			"changed": playing("server"),
			"added":   playing("server"),
		}),
	}
	if got, err := after.call(t, "pid", "{}"); got != pid || err != nil {
		t.Errorf("the server was process %s, and is now %q, %v", pid, got, err)
	}
	var kept []string
	for key := range after.Services() {
		if before.Services()[key] != nil {
			kept = append(kept, key.(*server).name)
		}
	}
	if !slices.Equal(kept, []string{"fake"}) || len(after.Status()) != 3 {
		t.Errorf("kept %v of %v", kept, after.Status())
	}
}

func TestAMaskedSecretIsNotSentToAToolThatMayStoreIt(t *testing.T) {
	tool := ready(t, overHTTP(t, newServer("write"))).Tools(all)[0]
	_, refusal := tool.Run(t.Context(), []byte(`{"content": "KEY=[secret]"}`))
	wantError(t, refusal, "not its value")
}
