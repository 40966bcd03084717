package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/llm"
)

// cacheRule is how a provider's documents say that its prompt cache matches.
type cacheRule int

const (
	anyPrefix     cacheRule = iota
	atBreakpoints           // Only with a key, and only where a request ended or had a breakpoint.
	atMarks                 // Only where a request had a mark, at most lookBack blocks before one of its own.
)

const lookBack = 20

// promptCache holds the starts of earlier requests.
type promptCache struct {
	rule  cacheRule
	known map[string]bool
}

type cachedBlock struct {
	text   string
	marked bool
}

// blocksOf cuts a part of a request into the pieces that a cache compares.
func blocksOf(part any) (blocks []cachedBlock) {
	switch part := part.(type) {
	case string:
		return blocksOf(map[string]any{"type": "text", "text": part})
	case []any:
		for _, each := range part {
			blocks = append(blocks, blocksOf(each)...)
		}
	case map[string]any:
		marked := part["cache_control"] != nil || part["prompt_cache_breakpoint"] != nil
		blocks = slices.Concat(blocksOf(part["content"]), blocksOf(part["tool_calls"]))
		maps.DeleteFunc(part, func(key string, _ any) bool {
			return strings.Contains(key, "cache_") || key == "content" || key == "tool_calls"
		})
		if len(blocks) == 0 {
			blocks = []cachedBlock{{}}
		}
		rest, _ := json.Marshal(part)
		blocks[0].text += string(rest)
		blocks[len(blocks)-1].marked = blocks[len(blocks)-1].marked || marked
	}
	return blocks
}

// take returns how many blocks a request has, and how many of them were cached.
func (c promptCache) take(t *testing.T, raw string) (all, hit int) {
	var body map[string]any
	if err := json.Unmarshal([]byte(raw), &body); err != nil {
		t.Fatal(err)
	}
	blocks := blocksOf([]any{body["tools"], body["instructions"], body["system"], body["input"], body["messages"]})
	if body["cache_control"] != nil || c.rule == atBreakpoints {
		blocks[len(blocks)-1].marked = true
	}
	prefix, hasKey := body["prompt_cache_key"].(string)
	if c.rule == atBreakpoints && !hasKey || strings.Count(raw, "cache_control") > 4 {
		t.Fatalf("it lacks a key, or has too many marks: %s", raw)
	}
	for i, block := range blocks {
		prefix += block.text
		ahead := blocks[i:min(i+lookBack, len(blocks))]
		if c.known[prefix] && (c.rule != atMarks || slices.ContainsFunc(ahead, isMarked)) {
			hit = i + 1
		}
		c.known[prefix] = c.known[prefix] || block.marked || c.rule == anyPrefix
	}
	return len(blocks), hit
}

func isMarked(block cachedBlock) bool { return block.marked }

func TestEachProvidersCacheCanHit(t *testing.T) {
	for _, tc := range []struct {
		cfg  config.Model
		rule cacheRule
	}{
		{config.Model{Provider: "openai", API: "chat", Model: "gpt-5.5"}, anyPrefix},
		{config.Model{Provider: "openai", API: "chat", Model: "gpt-6"}, atBreakpoints},
		{config.Model{Provider: "openai", API: "responses", Model: "gpt-5.5"}, anyPrefix},
		{config.Model{Provider: "openai", API: "responses", Model: "gpt-6"}, atBreakpoints},
		{config.Model{Provider: "anthropic", Model: "claude"}, atMarks},
		{config.Model{Provider: "gemini", Model: "gemini"}, anyPrefix},
		{config.Model{Provider: "openrouter", Model: "anthropic/claude"}, atMarks},
		{config.Model{Provider: "openrouter", Model: "qwen/qwen3-max"}, atMarks},
		{config.Model{Provider: "openrouter", Model: "openai/gpt-6"}, atBreakpoints},
		{config.Model{Provider: "openrouter", Model: "google/gemini"}, anyPrefix},
		{config.Model{Provider: "ollama", Model: "llama"}, anyPrefix},
	} {
		t.Run(fmt.Sprint(tc.cfg.Provider, " ", tc.cfg.API, " ", tc.cfg.Model), func(t *testing.T) {
			b, cache := newBench(t, ""), promptCache{tc.rule, map[string]bool{}}
			b.cfg = tc.cfg
			b.cfg.BaseURL = b.URL
			history, before := []llm.Message{user("one")}, 0
			for step, calls := range []int{1, 25, 0, 2, 0} { // A reply without calls ends a turn.
				reply := fakellm.Reply{Reasoning: "hmm", Text: "Let me look."}
				reply.Calls = slices.Repeat([]fakellm.Call{{Tool: "read_file"}}, calls)
				history = append(stored(t, history), answered(b.ask(reply, history...).Message)...)
				if calls == 0 {
					history = append(history, user("more"))
				}
				all, hit := cache.take(t, b.last().Raw)
				equal(t, fmt.Sprint("blocks cached at step ", step), hit, before)
				before = all
			}

			b.ask(fakellm.Reply{Text: "ok"}, user("the task of a sibling, or of a later run"))
			all, hit := cache.take(t, b.last().Raw)
			equal(t, "blocks cached in a new conversation", hit, all-1)
		})
	}
}
