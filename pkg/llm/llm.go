// Package llm is the interface between Vigil and a language model.
// Each wire format has a sub-package, which normalises what its providers
// send into an answer, reasoning and tool calls, so nothing else has to.
package llm

import (
	"context"
	"encoding/json"
)

// Model answers a conversation.
type Model interface {
	// Generate returns one complete reply or an error, never part of a reply.
	// Its calls have a name, ids that differ from each other, and a JSON object as Args.
	// It does not modify the request.
	Generate(ctx context.Context, req Request) (Reply, error)
}

// ModelFunc lets a function serve as a Model.
type ModelFunc func(ctx context.Context, req Request) (Reply, error)

// Generate calls f.
func (f ModelFunc) Generate(ctx context.Context, req Request) (Reply, error) { return f(ctx, req) }

// Request is everything that a model sees.
type Request struct {
	System string
	// Messages has each call followed by its result. Otherwise roles come in any order:
	// it may start with the assistant, or hold the same role twice in a row.
	Messages []Message
	Tools    []Tool
	// NoToolUse forbids calls but leaves Tools in place, so that the cached prefix holds.
	NoToolUse bool
	// Format, if set, is a JSON Schema that the text of the reply has to match. Responses and Messages ignore it.
	Format json.RawMessage
	// OnDelta, if set, receives the answer as it is written. It must not block.
	OnDelta func(Delta)
}

// Delta is a piece of an answer. Reasoning is never part of it.
type Delta struct {
	Text string
	// Reset withdraws all earlier pieces, because the attempt failed and another begins.
	Reset bool
}

// Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation. Its JSON form is stored, and so is stable.
type Message struct {
	Role      Role    `json:"role"`
	Text      string  `json:"text,omitempty"`
	Images    []Image `json:"images,omitempty"`
	Reasoning string  `json:"reasoning,omitempty"`
	Calls     []Call  `json:"calls,omitempty"`
	Opaque    *Opaque `json:"opaque,omitempty"`
	// Brief, if set, has the parts of a user's message. Whoever changes Text has to change it too.
	Brief *Brief `json:"brief,omitempty"`
	// CallID and IsError belong to a ToolResult.
	CallID  string `json:"call_id,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
}

// Image is a picture in a user's message or a tool's result.
type Image struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
	// Path, if set, names a file with the same data, which can be stored in its place. It is not sent to a model.
	Path string `json:"path,omitempty"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// Invalid says why the call cannot run, such as arguments that were cut off. Args is then {}.
	Invalid string `json:"invalid,omitempty"`
}

// Opaque is what a provider needs back with its own message, such as signed reasoning.
type Opaque struct {
	// Source names the provider and model. Data is replayed to that source alone.
	Source string          `json:"source"`
	Data   json.RawMessage `json:"data"`
}

// Tool describes a tool to a model.
type Tool struct {
	Name        string
	Description string
	// Schema is a JSON Schema for an object.
	Schema json.RawMessage
	// Forms are its usual uses, for a small model. Without any, such a model gets the whole of Schema.
	Forms []Form
}

// Reply is a model's message and what it cost.
type Reply struct {
	Message Message
	Usage   Usage
	// Model is the configured name of the model that answered, which may be a fallback.
	Model string
	// Truncated is set when the reply stopped at the output limit.
	Truncated bool
	// Refused is set when the provider has marked the text as the model's refusal to answer.
	Refused bool
	// CallsInText is set when the calls were read out of the text, because the server had not recognised them.
	CallsInText bool
}

// Usage counts tokens. The four counts do not overlap.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`
}

// Total is the sum of all four counts.
func (u Usage) Total() int64 { return u.Input + u.CacheRead + u.CacheWrite + u.Output }

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}
