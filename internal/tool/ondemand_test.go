package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

func offer(_ context.Context, run *run.Builder) error {
	for _, name := range []string{"create_issue", "delete_issue", "secret_issue"} {
		tool := agent.Tool{
			Tool: llm.Tool{
				Name:        "mcp_git_" + name,
				Description: "Does " + name + ".",
				Schema:      json.RawMessage(`{"type":"object"}`),
			},
		}
		if name == "create_issue" {
			tool.Schema = json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`)
		}
		tool.Run = func(_ context.Context, args json.RawMessage) (agent.Result, error) {
			return agent.Text(string(args)), nil
		}
		if name == "delete_issue" {
			tool.Gate = func(context.Context, json.RawMessage) error { return errors.New("denied") }
		}
		run.OfferOnDemand("tracker", tool)
	}
	return nil
}

func TestToolsAreFoundAndCalledWithinTheGrant(t *testing.T) {
	for _, c := range []struct{ tool, args, want string }{
		{
			"find_tools",
			`{"query":"Delete issues"}`,
			"mcp_git_delete_issue: Does delete_issue.\nArguments: {\"type\":\"object\"}\n\nmcp_git_create_issue:",
		},
		{"find_tools", `{"query":"tracker"}`, "mcp_git_create_issue: "},
		{"find_tools", `{"query":"secret"}`, "Search for one of these to see its arguments: mcp_git_create_issue, "},
		{"mcp_search", `{}`, "Search for one of these"},
		{
			"call_tool",
			`{"name":"mcp_git_create_issue","arguments":"{\"n\":9007199254740993}"}`,
			`{"n":9007199254740993}`,
		},
		{"call_tool", `{"name":"mcp_git_create_issue","arguments":{"n":1}}`, `{"n":1}`},
		{"call_tool", `{"name":"mcp_git_create_issue","arguments":{"n":"2"}}`, `{"n":2}`},
		{"call_tool", `{"name":"mcp_git_create_issue","arguments":null}`, `{}`},
		{"mcp_call", `{"name":"mcp_git_create_issue"}`, `{}`},
		{"mcp_git_create_issue", `{"n":2}`, `{"n":2}`},
		{"call_tool", `{"name":"mcp_git_create_issue","arguments":"[1]"}`, "Error: arguments must be a JSON object"},
		{"call_tool", `{"name":"mcp_git_delete_issue"}`, "Error: denied"},
		{"call_tool", `{"name":"mcp_git_secret_issue"}`, "Error: you have no tool"},
		{"mcp_git_secret_issue", `{}`, "Error: you have no tool"},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := runstest.Start(t, runstest.Options{
				Config: `"agents": {"entries": [` +
					`{"id": "main", "tools": ["message", "mcp_git_create_issue", "mcp_git_delete_issue"]}]}`,
				Script: func(r runstest.Request) runstest.Reply {
					return r.Step("done", llm.Call{Name: c.tool, Args: json.RawMessage(c.args)})
				},
				Wire: func(h *runstest.Host) []func(context.Context) error {
					h.Setup.Features = append(h.Setup.Features, offer)
					return nil
				}})
			h.Say(runstest.Owner, "go")
			synctest.Wait()
			last := h.Requests("go")[1]
			if names := last.ToolNames(); !slices.Equal(names, []string{"call_tool", "find_tools", "message"}) {
				t.Errorf("the request shows %v", names)
			}
			got := last.Results()[0]
			leaksSecret := c.tool == "find_tools" && strings.Contains(got, "secret")
			if !strings.HasPrefix(got, c.want) || leaksSecret {
				t.Errorf("%s %s: got %q, want %q", c.tool, c.args, got, c.want)
			}
		})
	}
}
