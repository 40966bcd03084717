package model

import (
	"context"
	"encoding/json"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// checkOutputTokens is the least that every provider accepts.
	// A reply that is cut off proves as much as a whole one.
	checkOutputTokens = 16
	// trialOutputTokens leaves a local model room to think before its call.
	trialOutputTokens = 512
)

var trialTool = llm.Tool{
	Name: "read_file", Description: "Read a text file.",
	Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
}

// Check asks the model for a call of a tool, with no retry or fallback, and returns what is wrong.
// needsGuidance is set for a local model that does not make the call as it is configured, and would if it were guided.
// The key must already be expanded.
func Check(ctx context.Context, cfg config.Model) (needsGuidance bool, err error) {
	if !cfg.Guided && !IsLocal(cfg) {
		_, err := try(ctx, cfg, checkOutputTokens)
		return false, err
	}
	reply, err := try(ctx, cfg, trialOutputTokens)
	switch {
	case cfg.Guided && err == nil && !called(reply):
		detail := `its server does not enforce JSON schemas, which "guided" needs; ` +
			`update the server, or remove "guided"`
		return false, &llm.Error{Cause: llm.Rejected, Model: cfg.Name, Detail: detail}
	case cfg.Guided:
		return false, err
	case llm.CauseOf(err) == llm.NoTools, reply.CallsInText:
		return true, nil
	case err != nil, called(reply), reply.Truncated:
		return false, err
	}
	// It ignored the tool, which says nothing of whether guidance would help.
	cfg.Guided = true
	reply, err = try(ctx, cfg, trialOutputTokens)
	return err == nil && called(reply), nil
}

func try(ctx context.Context, cfg config.Model, outputTokens int64) (llm.Reply, error) {
	cfg.MaxOutputTokens = outputTokens
	model, err := connect(cfg)
	if err != nil {
		return llm.Reply{}, err
	}
	return model.Generate(ctx, llm.Request{
		Messages: []llm.Message{{Role: llm.User, Text: "What does my file notes.txt say?"}},
		Tools:    []llm.Tool{trialTool},
	})
}

func called(reply llm.Reply) bool {
	return slices.ContainsFunc(reply.Message.Calls, func(c llm.Call) bool {
		return c.Name == trialTool.Name && c.Invalid == ""
	})
}

// IsLocal reports whether a model is served from this machine or network, in a format that can be guided.
func IsLocal(cfg config.Model) bool {
	p, err := presetFor(cfg)
	if err != nil || cfg.API == config.Responses || cfg.API == config.Messages {
		return false
	}
	base, err := url.Parse(cfg.BaseURL)
	if p.Local() || err != nil || cfg.Provider != "openai" || cfg.BaseURL == "" {
		return p.Local()
	}
	if address, err := netip.ParseAddr(base.Hostname()); err == nil {
		return address.IsLoopback() || address.IsPrivate()
	}
	return !strings.Contains(base.Hostname(), ".") || strings.HasSuffix(base.Hostname(), ".local")
}
