// This file calls the hooks around a request. Each layer of middleware keeps copies of the request and the reply on
// the stack of a run that waits for its model, and so all hooks share two layers.

package run

import (
	"context"

	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/llm"
)

// hooks are what the Builder's BeforeRequest, OnSend and AfterReply have added.
type hooks struct {
	before []func(context.Context, llm.Request) context.Context
	onSend []func([]llm.Message)
	after  []func(llm.Reply)
}

// asking lies outside the middleware of all Features. It also masks the reply.
type asking struct {
	next    llm.Model
	hooks   *hooks
	secrets *secret.Masker
}

func (m *asking) Generate(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	for _, f := range m.hooks.before {
		ctx = f(ctx, req)
	}
	reply, err = m.next.Generate(ctx, req)
	maskMessage(m.secrets, &reply.Message)
	if err == nil {
		for _, f := range m.hooks.after {
			f(reply)
		}
	}
	return reply, err
}

// sending lies inside all middleware.
type sending struct {
	next  llm.Model
	hooks *hooks
}

func (m *sending) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	for _, f := range m.hooks.onSend {
		f(req.Messages)
	}
	return m.next.Generate(ctx, req)
}
