// Package openai speaks OpenAI's two wire formats: chat completions, which most other providers
// and local servers copy, and the Responses API. A failure that may pass is left to the caller to retry.
package openai

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// quirks is a set of departures from plain chat completions.
type quirks uint32

const (
	noUsageOption    quirks = 1 << iota // Refuses stream_options.
	completionTokens                    // Wants max_completion_tokens for max_tokens.
	effortNone                          // Takes tools only with reasoning switched off.
	alternateRoles                      // Refuses a user's message unless it follows the assistant's.
	shortIDs                            // Takes only call ids of nine letters or digits.
	alwaysReasoning                     // Wants reasoning_content on each of the assistant's messages.
	neverReasoning                      // Refuses reasoning_content.
	signedCalls                         // Wants a thought signature on calls, whoever made them.
	cacheMarks                          // Caches a prompt only up to a mark.
	noBreakpoint                        // Refuses prompt_cache_breakpoint.
	nullOptions                         // Refuses null for an optional argument, unless the schema allows it.
)

func (q quirks) has(other quirks) bool { return q&other != 0 }

var knownQuirks = map[string]quirks{
	"deepseek": alwaysReasoning,
	"gemini":   signedCalls,
	"groq":     neverReasoning,
	"mistral":  noUsageOption | alternateRoles | shortIDs | neverReasoning,
}

// quirkBehind names the quirk that a refusal reveals. These vary with the server and the model, not the provider.
func quirkBehind(err error) quirks {
	switch {
	case wire.Says(err, "stream_options", "include_usage"):
		return noUsageOption
	case refusesBreakpoint(err):
		return noBreakpoint
	case wire.Says(err, "max_completion_tokens"):
		return completionTokens
	case wire.Says(err, "reasoning_effort") && wire.Says(err, "tools"):
		return effortNone
	case wire.Says(err, "roles must alternate", "role 'user' after role 'tool'"):
		return alternateRoles
	case wire.Says(err, "tool_use_failed") && wire.Says(err, "got null"):
		return nullOptions
	}
	return 0
}

type chat struct {
	wire.Client
	source string
	quirks atomic.Uint32
}

// Chat returns a model behind POST {BaseURL}/chat/completions.
func Chat(endpoint llm.Endpoint) llm.Model {
	c := &chat{Client: wire.Client{Endpoint: endpoint}}
	c.source = c.Source("chat")
	c.quirks.Store(uint32(knownQuirks[endpoint.Provider]))
	if endpoint.Provider == "openrouter" && strings.Contains(endpoint.Model, "anthropic/") {
		c.quirks.Or(uint32(cacheMarks))
	}
	return c
}

// staleChatReasoning is how services, and those behind OpenRouter, refuse reasoning that is sent back.
var staleChatReasoning = []string{"reasoning", "thinking", "signature", "encrypted"}

func (c *chat) Generate(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	var extras chatExtras
	attempt := func(messages []llm.Message) (err error) {
		req.Messages = messages
		reply, extras, err = c.adjusting(ctx, req)
		return err
	}
	anew, err := wire.WithoutStale(req.Messages, c.source, staleChatReasoning, attempt)
	extras.Anew = anew
	if err == nil && !extras.empty() {
		reply.Message.Opaque = wire.Pack(c.source, extras)
	}
	return reply, err
}

// adjusting repeats a request for as long as refusals reveal quirks.
func (c *chat) adjusting(ctx context.Context, req llm.Request) (llm.Reply, chatExtras, error) {
	secondChance := true
	for {
		tried := quirks(c.quirks.Load())
		reply, extras, err := c.attempt(ctx, req, tried)
		switch learnt := quirkBehind(err); {
		case learnt != 0 && !tried.has(learnt):
			c.quirks.Or(uint32(learnt))
		case secondChance && wire.Says(err, "output_parse_failed"): // Groq could not read what the model wrote.
			secondChance = false
		default:
			return reply, extras, err
		}
	}
}

func (c *chat) attempt(ctx context.Context, req llm.Request, q quirks) (llm.Reply, chatExtras, error) {
	stream := chatStream{client: &c.Client}
	reply, err := c.Attempt(ctx, req, func(draft *wire.Draft) error {
		stream.draft = draft
		err := c.send(ctx, c.request(req, q), &stream)
		// Groq checks calls itself, and refuses the whole request over a faulty one.
		refusal, ok := errors.AsType[*llm.Error](err)
		if ok && wire.Says(err, "tool_use_failed") && quirkBehind(err)&^q == 0 {
			draft.Garbled(refusal.FailedCall, refusal.Detail)
			return nil
		}
		return err
	})
	stream.kept.Details = joinDetails(stream.kept.Details)
	return reply, stream.kept, err
}

func (c *chat) send(ctx context.Context, body chatRequest, into *chatStream) error {
	resp, err := c.PostJSON(ctx, "chat/completions", body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return wire.ReadEvents(resp, into.draft, into.read)
}

func (q quirks) acceptsID(id string) bool {
	if q.has(shortIDs) {
		return len(id) == 9 && wire.IsPlain(id) && !strings.ContainsAny(id, "_-")
	}
	return id != "" && len(id) <= 40
}
