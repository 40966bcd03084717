package model

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/llm"
)

const testKey = "sk-test-secret"

var (
	formats  = []string{"chat", "responses", "messages"}
	readFile = []llm.Tool{{Name: "read_file", Schema: json.RawMessage(`{"type":"object"}`)}}
)

// bench is one model, without retries, on a fake that gives the queued replies in turn and then says "ok".
type bench struct {
	*testing.T
	*fakellm.Server
	cfg     config.Model
	replies chan fakellm.Reply
	// shown is the text of the latest reply, as a live view has it.
	shown string
}

func newBench(t *testing.T, api string) *bench {
	b := &bench{T: t, replies: make(chan fakellm.Reply, 1)}
	b.Server = fakellm.Start(t, func(fakellm.Request) fakellm.Reply {
		select {
		case reply := <-b.replies:
			return reply
		default:
			return fakellm.Reply{Text: "ok"}
		}
	})
	b.cfg = config.Model{
		Name: "main", Provider: "openai", API: api, Model: "m", BaseURL: b.URL + "/v1/", APIKey: testKey,
	}
	return b
}

func eachFormat(t *testing.T, test func(*bench)) {
	for _, api := range formats {
		t.Run(api, func(t *testing.T) { test(newBench(t, api)) })
	}
}

func (b *bench) try(ctx context.Context, reply fakellm.Reply, req llm.Request) (llm.Reply, error) {
	model, err := connect(b.cfg)
	if err != nil {
		b.Fatal(err)
	}
	b.replies <- reply
	b.shown, req.OnDelta = "", func(d llm.Delta) {
		if d.Reset {
			b.shown = ""
		}
		b.shown += d.Text
	}
	return model.Generate(ctx, req)
}

func (b *bench) ask(reply fakellm.Reply, history ...llm.Message) llm.Reply {
	b.Helper()
	before := stored(b.T, history)
	got, err := b.try(b.Context(), reply, llm.Request{System: "Be brief.", Messages: history, Tools: readFile})
	if err != nil {
		b.Fatal(err)
	}
	equal(b.T, "the history after the call", stored(b.T, history), before)
	return got
}

func (b *bench) last() fakellm.Request { return b.Requests()[len(b.Requests())-1] }

func user(text string) llm.Message      { return llm.Message{Role: llm.User, Text: text} }
func assistant(text string) llm.Message { return llm.Message{Role: llm.Assistant, Text: text} }
func hello() llm.Request                { return llm.Request{Messages: []llm.Message{user("hi")}} }

// answered returns the message followed by a result for each of its calls.
func answered(m llm.Message) []llm.Message {
	messages := []llm.Message{m}
	for _, call := range m.Calls {
		messages = append(messages, llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "result"})
	}
	return messages
}

// stored returns the messages as they are after a restart.
func stored(t *testing.T, messages []llm.Message) (loaded []llm.Message) {
	data, err := json.Marshal(messages)
	if err := errors.Join(err, json.Unmarshal(data, &loaded)); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}
