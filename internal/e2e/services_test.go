package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

func TestAnAgentWithOneMCPToolReadsItsLongResult(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "notes", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "all"}, func(
		context.Context, *sdk.CallToolRequest, struct{},
	) (*sdk.CallToolResult, any, error) {
		text := strings.Repeat("a note\n", 3000) + "the last note"
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	})
	notes := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(notes.Close)
	tg := newTelegram(t)
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		switch results := r.Results(); len(results) {
		case 0:
			return fakellm.Reply{Calls: []fakellm.Call{{Tool: "mcp_notes_all"}}}
		case 1:
			args := regexp.MustCompile(`\{"id".*?\}`).FindString(results[0])
			return fakellm.Reply{Calls: []fakellm.Call{{Tool: "read_on", Args: args}}}
		default:
			return fakellm.Reply{Text: strings.ReplaceAll(results[1], "a note\n", "")}
		}
	}, tg)
	v.config["mcp_servers"] = object{"notes": object{"url": notes.URL}}
	v.config["agents"] = object{"entries": []object{{"id": "main", "tools": []string{"mcp_notes_all"}}}}
	v.start()
	say(tg, "read my notes")
	v.awaitText(tg, "the last note")
}

func TestTheModelIsToldTheDateOfALateMessageAndNoExcludedTool(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "noted"} }, tg)
	v.config["timezone"] = "UTC"
	v.config["agents"] = object{"entries": []object{{"id": "main", "excluded_tools": []string{"web_fetch"}}}}
	v.start()
	written := time.Now().Add(-13 * time.Hour).UTC()
	tg.Post(faketelegram.Message{From: 1001, Text: "Remind me tomorrow", Fields: object{"date": written.Unix()}})
	v.awaitText(tg, "noted")
	request := v.llm.Requests()[0]
	wantIn(t, "the prompt", request.Prompt(), written.Format("written Monday 2006-01-02 15:04"))
	wantNotIn(t, "the request", request.Raw, "web_fetch")
}
