// Package ollama speaks Ollama's own chat API. Its OpenAI-compatible one cannot set the window,
// and overrides the temperature of a Modelfile.
package ollama

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync/atomic"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/llm/openai"
)

type model struct {
	wire.Client
	window int64
	// compatible serves once the address has proved to be a proxy that passes on only chat completions.
	compatible     llm.Model
	onlyCompatible atomic.Bool
	cannotThink    atomic.Bool
}

// New returns a model that is loaded with a window of that many tokens. The base URL may end in /v1 or /api.
func New(endpoint llm.Endpoint, window int64) llm.Model {
	m := &model{window: window, compatible: openai.Chat(endpoint)}
	endpoint.BaseURL = Root(endpoint.BaseURL)
	m.Endpoint = endpoint
	return m
}

// Root returns the address of the server that a base URL belongs to.
func Root(baseURL string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/v1"), "/api")
}

func (m *model) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if m.onlyCompatible.Load() {
		return m.compatible.Generate(ctx, req)
	}
	reply, err := m.attempt(ctx, req)
	if wire.Says(err, "does not support thinking") {
		m.cannotThink.Store(true)
		reply, err = m.attempt(ctx, req)
	}
	failure, failed := errors.AsType[*llm.Error](err)
	switch {
	case wire.Says(err, "context length", "available context"):
		failure.Cause = llm.Overflow
	// The path is unknown, not the model.
	case failed && failure.Cause == llm.UnknownModel && !strings.Contains(failure.Detail, "model"):
		reply, err = m.compatible.Generate(ctx, req)
		m.onlyCompatible.Store(err == nil)
	}
	return reply, err
}

func (m *model) attempt(ctx context.Context, req llm.Request) (llm.Reply, error) {
	source := m.Source("ollama")
	reply, err := m.Attempt(ctx, req, func(draft *wire.Draft) error {
		resp, err := m.PostJSON(ctx, "api/chat", m.request(req, source))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		draft.Watch(resp)
		return m.read(resp.Body, draft)
	})
	if reply.Message.Reasoning != "" { // Marks the thinking as this model's own.
		reply.Message.Opaque = wire.Pack(source, struct{}{})
	}
	return reply, err
}

// chunk is one line of a reply.
type chunk struct {
	Message      message
	Done         bool
	DoneReason   string `json:"done_reason"`
	InputTokens  int64  `json:"prompt_eval_count"`
	OutputTokens int64  `json:"eval_count"`
	Error        wire.Text
}

func (m *model) read(body io.Reader, draft *wire.Draft) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, wire.MaxReplyBytes)
	for !draft.Finished && !draft.Overfull() && lines.Scan() {
		if len(lines.Bytes()) == 0 {
			continue
		}
		var c chunk
		if err := json.Unmarshal(lines.Bytes(), &c); err != nil {
			return errors.Join(lines.Err(), err)
		}
		if c.Error != "" {
			return m.Refusal(0, lines.Bytes())
		}
		draft.Think(c.Message.Thinking)
		draft.Say(c.Message.Content)
		for _, call := range c.Message.Calls {
			draft.AddArgs(draft.AddCall(call.ID, call.Function.Name), string(call.Function.Arguments))
		}
		draft.Finished, draft.Truncated = c.Done, c.DoneReason == "length"
		draft.Usage = llm.Usage{Input: c.InputTokens, Output: c.OutputTokens}
	}
	return lines.Err()
}
