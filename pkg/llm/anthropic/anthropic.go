// Package anthropic speaks Anthropic's Messages API, with prompt caching and signed thinking.
// A failure that may pass is left to the caller to retry.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// apiVersion and the key as a bearer token are what Anthropic's own Go SDK sends, as of its version 2.27.
const apiVersion = "2026-10-21"

// staleThinking is how Anthropic refuses thinking once what came before it has changed.
var staleThinking = []string{"bound to a different conversation", "`thinking` block", "`redacted_thinking` block"}

type model struct {
	wire.Client
	source string
}

// New returns a model behind POST {BaseURL}/v1/messages. It takes no credentials from the environment.
func New(endpoint llm.Endpoint) llm.Model {
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimRight(endpoint.BaseURL, "/"), "/v1")
	endpoint.MaxOutputTokens = cmp.Or(endpoint.MaxOutputTokens, defaultMaxTokens)
	if endpoint.Provider == "anthropic" { // apiVersion has no temperature. Others who copy the format may take one.
		endpoint.Temperature = nil
	}
	m := &model{Client: wire.Client{Endpoint: endpoint}}
	m.source = m.Source("messages")
	return m
}

func (m *model) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	attempt := func(messages []llm.Message) (llm.Reply, []block, error) {
		s := stream{client: &m.Client}
		reply, err := m.Attempt(ctx, req, func(draft *wire.Draft) error {
			s.draft = draft
			return m.send(ctx, m.request(req, messages), &s)
		})
		return reply, s.replayable(), err
	}
	return wire.WithSigned(req.Messages, m.source, staleThinking, attempt)
}

func (m *model) send(ctx context.Context, body request, into *stream) error {
	data, err := json.Marshal(body)
	if err != nil {
		return m.Fail(llm.Rejected, err.Error())
	}
	req, err := m.NewRequest(ctx, "v1/messages", "application/json", data)
	if err != nil {
		return err
	}
	req.Header.Set("Anthropic-Version", apiVersion)
	resp, err := m.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return wire.ReadEvents(resp, into.draft, func(data []byte) (last bool, err error) {
		var e event
		if err := json.Unmarshal(data, &e); err != nil {
			return true, err
		}
		if e.Type == "error" {
			return true, m.Refusal(0, data)
		}
		err = into.read(e)
		return into.draft.Finished, err
	})
}
