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
	noBreakpoint                        // Refuses prompt_cache_breakpoint or prompt_cache_key.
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
	if endpoint.Provider == "openrouter" && cachesAtMarks(endpoint.Model) {
		c.quirks.Or(uint32(cacheMarks))
	}
	return c
}

// staleChatReasoning is how services, and those behind OpenRouter, refuse reasoning that is sent back.
var staleChatReasoning = []string{"reasoning", "thinking", "signature", "encrypted"}

// chatExchange is one call of Generate, with the outcome of its latest attempt.
type chatExchange struct {
	*chat
	req    llm.Request
	reply  llm.Reply
	extras chatExtras
}

func (c *chat) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	x := &chatExchange{chat: c, req: req}
	anew, err := wire.WithoutStale(req.Messages, c.source, staleChatReasoning, func(messages []llm.Message) error {
		x.req.Messages = messages
		return x.adjusting(ctx)
	})
	x.extras.Anew = anew
	if err == nil && !x.extras.empty() {
		x.reply.Message.Opaque = wire.Pack(c.source, x.extras)
	}
	return x.reply, err
}

// adjusting repeats a request for as long as refusals reveal quirks.
func (x *chatExchange) adjusting(ctx context.Context) error {
	secondChance := true
	for {
		tried := quirks(x.quirks.Load())
		err := x.attempt(ctx, tried)
		switch learnt := quirkBehind(err); {
		case learnt != 0 && !tried.has(learnt):
			x.quirks.Or(uint32(learnt))
		case secondChance && wire.Says(err, "output_parse_failed"): // Groq could not read what the model wrote.
			secondChance = false
		default:
			return err
		}
	}
}

func (x *chatExchange) attempt(ctx context.Context, q quirks) (err error) {
	stream := chatStream{client: &x.Client}
	x.reply, err = x.Attempt(ctx, x.req, func(draft *wire.Draft) error {
		stream.draft = draft
		err := x.send(ctx, x.request(&x.req, q), &stream)
		// Groq checks calls itself, and refuses the whole request over a faulty one.
		refusal, ok := errors.AsType[*llm.Error](err)
		if ok && wire.Says(err, "tool_use_failed") && quirkBehind(err)&^q == 0 {
			draft.Garbled(refusal.FailedCall, refusal.Detail)
			return nil
		}
		return err
	})
	x.extras = stream.kept
	x.extras.Details = joinDetails(x.extras.Details)
	return err
}

func (c *chat) send(ctx context.Context, body *chatRequest, into *chatStream) error {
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
