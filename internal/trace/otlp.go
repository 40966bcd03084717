package trace

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

const (
	traceIDBytes = 16
	spanIDBytes  = 8
)

type attributes []*commonpb.KeyValue

// text adds a string, unless it is empty. The model chooses some of them, and Protobuf takes only valid UTF-8.
func (a *attributes) text(key, value string) {
	if value != "" {
		text := &commonpb.AnyValue_StringValue{StringValue: strings.ToValidUTF8(value, "\ufffd")}
		*a = append(*a, &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: text}})
	}
}

func (a *attributes) number(key string, value int64) {
	number := &commonpb.AnyValue_IntValue{IntValue: value}
	*a = append(*a, &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: number}})
}

// otlpID derives an id from Vigil's own, so a span can name its parent without a table.
func otlpID(id string, size int) []byte {
	sum := sha256.Sum256([]byte(strconv.Itoa(size) + id))
	return sum[:size]
}

// otlpSpans returns a run's span, and those of its calls.
func otlpSpans(cfg *config.Config, run store.Run, steps []store.Outline) []*tracepb.Span {
	span := spanOf(run, steps, 0)
	spans := []*tracepb.Span{toOTLP(cfg, run, span)}
	if run.Parent != "" && !isCalled(run) {
		spans[0].ParentSpanId = otlpID(run.Parent, spanIDBytes)
	} else if run.Parent != "" {
		step, rest, _ := strings.Cut(run.Call, ".")
		index, _, _ := strings.Cut(rest, ".")
		spans[0].ParentSpanId = otlpID(run.Parent+"/"+step+"."+index, spanIDBytes)
	}
	for _, call := range span.Spans {
		spans = append(spans, toOTLP(cfg, run, call))
		spans[len(spans)-1].ParentSpanId = spans[0].SpanId
	}
	return spans
}

// isCalled reports whether a child was started by a call of its parent's.
func isCalled(child store.Run) bool { return !run.IsSpeech(child) }

// toOTLP follows version 1.41 of the GenAI conventions. Labels and errors stay out, since they quote messages.
func toOTLP(cfg *config.Config, run store.Run, s *Span) *tracepb.Span {
	out := &tracepb.Span{
		TraceId:           otlpID(run.Root, traceIDBytes),
		SpanId:            otlpID(s.ID, spanIDBytes),
		Kind:              tracepb.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: uint64(s.Start.UnixNano()),
		EndTimeUnixNano:   uint64(s.End.UnixNano()),
	}
	name := s.Name
	var a attributes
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
		out.Kind = tracepb.Span_SPAN_KIND_CLIENT
		name = cmp.Or(model.Model, s.Name)
		a.text("gen_ai.request.model", name)
		a.text("gen_ai.provider.name", providerName(model))
	case ExecuteTool:
		a.text("gen_ai.tool.name", s.Name)
		a.text("gen_ai.tool.call.id", s.CallID)
		a.text("gen_ai.tool.type", "function")
		a.text("vigil.refused_by", s.RefusedBy)
	}
	out.Name = strings.ToValidUTF8(string(s.Operation)+" "+name, "\ufffd")
	if s.Operation != ExecuteTool {
		u := s.Usage
		// The conventions count cached tokens as input.
		a.number("gen_ai.usage.input_tokens", u.Input+u.CacheRead+u.CacheWrite)
		a.number("gen_ai.usage.cache_read.input_tokens", u.CacheRead)
		a.number("gen_ai.usage.cache_creation.input_tokens", u.CacheWrite)
		a.number("gen_ai.usage.output_tokens", u.Output)
	}
	if s.Status == store.Failed {
		out.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR}
		a.text("error.type", "_OTHER")
	}
	out.Attributes = a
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
