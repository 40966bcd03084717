package models

import (
	"context"

	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/llm"
)

// checkOutputTokens is the least that every provider accepts. A reply that is cut off proves as much as a whole one.
const checkOutputTokens = 16

// Check asks the model once, with a tool on offer and with no retry or fallback, and returns what is wrong.
// The key must already be expanded.
func Check(ctx context.Context, cfg config.Model) error {
	cfg.MaxOutputTokens = checkOutputTokens
	model, err := connect(cfg)
	if err != nil {
		return err
	}
	_, err = model.Generate(ctx, llm.Request{
		Messages: []llm.Message{{Role: llm.User, Text: "Answer with the word OK."}},
		Tools:    []llm.Tool{{Name: "clock", Description: "Tells the time."}},
	})
	return err
}
