package model

import (
	"context"
	"fmt"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

// outageShown is how long a temporary failure is reported, if the model is not asked again.
const outageShown = time.Hour

// Failure returns why a model's latest call failed, or nil if it has answered since.
// A fallback's answer does not count.
func (s *Set) Failure(name string) error {
	m := s.members[name]
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.lasting == nil && time.Since(m.coolUntil) > outageShown {
		return nil
	}
	return m.failure
}

// Try makes one small call of a model, with no retry or fallback. An answer ends its cool-down.
func (s *Set) Try(ctx context.Context, name string) error {
	m := s.members[name]
	if m == nil {
		return fmt.Errorf("there is no model %q; the models are %q", name, s.names)
	}
	req := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Answer with the word OK."}}}
	return m.ask(ctx, &req, new(llm.Reply), false)
}
