// Package anthropic speaks Anthropic's Messages API, with prompt caching and signed thinking.
// A failure that may pass is left to the caller to retry.
//
// The official SDK makes the request and decodes the stream. The bodies are this package's own
// few types, because the SDK's cover every server-side tool and would double what it links.
package anthropic

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/vigil/vigil/internal/models/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// staleThinking is how Anthropic refuses thinking once what came before it has changed.
var staleThinking = []string{"bound to a different conversation", "`thinking` block", "`redacted_thinking` block"}

type model struct {
	wire.Client
	source  string
	options []option.RequestOption
}

// New returns a model behind POST {BaseURL}/v1/messages. It takes no credentials from the environment.
func New(endpoint llm.Endpoint) llm.Model {
	m := &model{Client: wire.Client{Endpoint: endpoint}}
	m.source = m.Source("messages")
	m.options = []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(endpoint.BaseURL, "/"), "/v1")),
		option.WithHTTPClient(&m.Client),
		option.WithMaxRetries(0),
		option.WithStreamIdleTimeout(0), // The HTTP client keeps its own.
		option.WithoutOpenTelemetry(),
	}
	if endpoint.APIKey != "" {
		m.options = append(m.options, option.WithAPIKey(endpoint.APIKey))
	}
	return m
}

func (m *model) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return wire.WithSigned(req.Messages, m.source, staleThinking, func(messages []llm.Message) (llm.Reply, []block, error) {
		s := stream{client: &m.Client}
		reply, err := m.Attempt(ctx, req, func(draft *wire.Draft) error {
			s.draft = draft
			return m.send(ctx, m.request(req, messages), &s)
		})
		return reply, s.replayable(), err
	})
}

func (m *model) send(ctx context.Context, body request, into *stream) error {
	data, err := json.Marshal(body)
	if err != nil {
		return m.Fail(llm.Rejected, err.Error())
	}
	// NewClient would set up every service, and read keys and addresses from the environment.
	client := sdk.Client{Options: m.options}
	var resp *http.Response
	if err := client.Post(ctx, "v1/messages", nil, &resp, option.WithRequestBody("application/json", wire.Body(data))); err != nil {
		return err
	}
	defer resp.Body.Close()
	into.draft.Watch(resp)
	events := ssestream.NewStream[event](ssestream.NewDecoder(resp), nil)
	for e := range events.All() {
		if err := into.read(e); err != nil || into.draft.Finished || into.draft.Overfull() {
			return err
		}
	}
	if refusal, ok := errors.AsType[*sdk.Error](events.Err()); ok {
		return m.Refusal(0, []byte(refusal.RawJSON()))
	}
	return events.Err()
}
