package openai

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// staleReasoning is how OpenAI refuses reasoning, such as that encrypted for another account.
var staleReasoning = []string{"invalid_encrypted_content", "of type 'reasoning'", "required 'reasoning' item"}

type responses struct {
	wire.Client
	source string
	// noReasoning is set once the model has turned out to have none.
	noReasoning atomic.Bool
	// noBreakpoint is set once the server has refused one.
	noBreakpoint atomic.Bool
}

// Responses returns a model behind POST {BaseURL}/responses. The provider is told to store nothing:
// each request holds the whole conversation, with the model's reasoning in encrypted form.
func Responses(endpoint llm.Endpoint) llm.Model {
	r := &responses{Client: wire.Client{Endpoint: endpoint}}
	r.source = r.Source("responses")
	return r
}

func (r *responses) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	attempt := func(messages []llm.Message) (llm.Reply, []item, error) {
		reply, items, err := r.attempt(ctx, req, messages)
		if refusesBreakpoint(err) {
			r.noBreakpoint.Store(true)
			reply, items, err = r.attempt(ctx, req, messages)
		}
		if wire.Says(err, "encrypted content is not supported") {
			r.noReasoning.Store(true)
			return r.attempt(ctx, req, messages)
		}
		return reply, items, err
	}
	return wire.WithSigned(req.Messages, r.source, staleReasoning, attempt)
}

func (r *responses) attempt(ctx context.Context, req llm.Request, messages []llm.Message) (llm.Reply, []item, error) {
	stream := responsesStream{client: &r.Client}
	reply, err := r.Attempt(ctx, req, func(draft *wire.Draft) error {
		resp, err := r.PostJSON(ctx, "responses", r.request(req, messages))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		stream.draft = draft
		return wire.ReadEvents(resp, draft, stream.read)
	})
	return reply, stream.replayable(), err
}

type responsesEvent struct {
	Type     string
	Delta    wire.Text
	Item     item
	Error    wire.Text
	Response struct {
		Error      wire.Text
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int64        `json:"input_tokens"`
			Output  int64        `json:"output_tokens"`
			Details cacheDetails `json:"input_tokens_details"`
		}
	}
}

type responsesStream struct {
	client *wire.Client
	draft  *wire.Draft
	items  []item
}

func (s *responsesStream) read(data []byte) (last bool, err error) {
	var event responsesEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return true, err
	}
	if event.Type == "error" || event.Error != "" {
		return true, s.client.Refusal(0, data)
	}
	switch event.Type {
	case "response.output_text.delta":
		s.draft.Say(string(event.Delta))
	case "response.refusal.delta":
		s.draft.Refused = true
		s.draft.Say(string(event.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		s.draft.Think(string(event.Delta))
	case "response.output_item.added":
		if event.Item.Type == "message" {
			s.draft.Say("\n\n") // It separates one message from the last. Before the first, it is dropped.
		}
	case "response.output_item.done":
		s.keep(event.Item)
	case "response.failed":
		return true, s.client.Refusal(0, []byte(event.Response.Error))
	case "response.completed", "response.incomplete":
		if event.Response.Incomplete.Reason == "content_filter" {
			return true, s.client.Fail(llm.Rejected, "its content filter stopped the reply")
		}
		usage := event.Response.Usage
		s.draft.Usage = usage.Details.usage(usage.Input, usage.Output)
		s.draft.Finished, s.draft.Truncated = true, event.Type == "response.incomplete"
		return true, nil
	}
	return false, nil
}

func (s *responsesStream) keep(it item) {
	switch it.Type {
	case "function_call":
		s.draft.AddArgs(s.draft.AddCall(it.CallID, it.Name), it.Arguments)
		s.items = append(s.items, item{Type: it.Type, ID: it.ID}) // The rest is in the message's calls.
	case "message":
		s.items = append(s.items, it)
	case "reasoning":
		s.items = append(s.items,
			item{Type: it.Type, ID: it.ID, Summary: it.Summary, EncryptedContent: it.EncryptedContent})
	}
}

// replayable returns the items to send back. The provider refuses reasoning that no other item follows, so that is
// left off. It also refuses reasoning that is not encrypted, since it has stored none, and then nothing is sent back.
func (s *responsesStream) replayable() []item {
	items := s.items
	for len(items) > 0 && items[len(items)-1].Type == "reasoning" {
		items = items[:len(items)-1]
	}
	if slices.ContainsFunc(items, func(it item) bool { return it.Type == "reasoning" && it.EncryptedContent == "" }) {
		return nil
	}
	return items
}
