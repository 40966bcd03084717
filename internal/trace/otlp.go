package trace

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// These are OTLP's messages in its JSON encoding: ids in hex, enums as numbers and 64-bit integers as strings.
type (
	exportRequest struct {
		ResourceSpans []resourceSpans `json:"resourceSpans"`
	}
	resourceSpans struct {
		Resource   resource     `json:"resource"`
		ScopeSpans []scopeSpans `json:"scopeSpans"`
	}
	resource struct {
		Attributes attributes `json:"attributes"`
	}
	scopeSpans struct {
		Scope scope      `json:"scope"`
		Spans []otlpSpan `json:"spans"`
	}
	scope struct {
		Name string `json:"name"`
	}
	otlpSpan struct {
		TraceID      string     `json:"traceId"`
		SpanID       string     `json:"spanId"`
		ParentSpanID string     `json:"parentSpanId,omitempty"`
		Name         string     `json:"name"`
		Kind         int        `json:"kind"`
		Start        int64      `json:"startTimeUnixNano,string"`
		End          int64      `json:"endTimeUnixNano,string"`
		Attributes   attributes `json:"attributes"`
		Status       otlpStatus `json:"status,omitzero"`
	}
	otlpStatus struct {
		Code int `json:"code"`
	}
	attributes []keyValue
	keyValue   struct {
		Key   string   `json:"key"`
		Value anyValue `json:"value"`
	}
	anyValue struct {
		String string `json:"stringValue,omitempty"`
		Int    string `json:"intValue,omitempty"`
	}
)

const (
	kindInternal = 1
	kindClient   = 3
	statusError  = 2

	traceIDBytes = 16
	spanIDBytes  = 8
)

func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, keyValue{key, anyValue{String: value}})
	}
}

func (a *attributes) number(key string, value int64) {
	*a = append(*a, keyValue{key, anyValue{Int: strconv.FormatInt(value, 10)}})
}

// otlpID derives an id from Vigil's own, so a span can name its parent without a table.
func otlpID(id string, size int) string {
	sum := sha256.Sum256([]byte(strconv.Itoa(size) + id))
	return hex.EncodeToString(sum[:size])
}

// otlpSpans returns a run's span, and those of its calls.
func otlpSpans(cfg *config.Config, run store.Run, steps []store.Outline) []otlpSpan {
	span := spanOf(run, steps, 0)
	spans := []otlpSpan{toOTLP(cfg, run, span)}
	if run.Parent != "" {
		step, rest, _ := strings.Cut(run.Call, ".")
		index, _, _ := strings.Cut(rest, ".")
		spans[0].ParentSpanID = otlpID(run.Parent+"/"+step+"."+index, spanIDBytes)
	}
	for _, call := range span.Spans {
		spans = append(spans, toOTLP(cfg, run, call))
		spans[len(spans)-1].ParentSpanID = spans[0].SpanID
	}
	return spans
}

// toOTLP follows version 1.41 of the GenAI conventions. Labels and errors stay out, since they quote messages.
func toOTLP(cfg *config.Config, run store.Run, s *Span) otlpSpan {
	out := otlpSpan{TraceID: otlpID(run.Root, traceIDBytes), SpanID: otlpID(s.ID, spanIDBytes), Kind: kindInternal,
		Start: s.Start.UnixNano(), End: s.End.UnixNano()}
	a, name := &out.Attributes, s.Name
	a.text("gen_ai.operation.name", string(s.Operation))
	a.text("gen_ai.conversation.id", run.Address.String())
	switch s.Operation {
	case InvokeAgent:
		agent, _ := cfg.Agent(s.Name)
		a.text("gen_ai.agent.name", s.Name)
		a.text("gen_ai.provider.name", providerName(modelNamed(cfg, agent.Model)))
		a.text("vigil.run.id", s.ID)
		a.text("vigil.run.kind", string(s.Kind))
		a.text("vigil.run.status", string(s.Status))
	case Chat:
		model := modelNamed(cfg, s.Name)
		out.Kind, name = kindClient, cmp.Or(model.Model, s.Name)
		a.text("gen_ai.request.model", name)
		a.text("gen_ai.provider.name", providerName(model))
	case ExecuteTool:
		a.text("gen_ai.tool.name", s.Name)
		a.text("gen_ai.tool.call.id", s.CallID)
		a.text("gen_ai.tool.type", "function")
		a.text("vigil.refused_by", s.RefusedBy)
	}
	out.Name = string(s.Operation) + " " + name
	if u := s.Usage; s.Operation != ExecuteTool {
		a.number("gen_ai.usage.input_tokens", u.Input+u.CacheRead+u.CacheWrite) // The conventions count cached tokens in.
		a.number("gen_ai.usage.cache_read.input_tokens", u.CacheRead)
		a.number("gen_ai.usage.cache_creation.input_tokens", u.CacheWrite)
		a.number("gen_ai.usage.output_tokens", u.Output)
	}
	if s.Status == store.Failed {
		out.Status.Code = statusError
		a.text("error.type", "_OTHER")
	}
	return out
}

func modelNamed(cfg *config.Config, name string) config.Model {
	if i := slices.IndexFunc(cfg.Models, func(m config.Model) bool { return m.Name == name }); i >= 0 {
		return cfg.Models[i]
	}
	return config.Model{}
}

func providerName(model config.Model) string {
	switch model.Provider {
	case "gemini":
		return "gcp.gemini"
	case "mistral":
		return "mistral_ai"
	}
	return model.Provider
}
