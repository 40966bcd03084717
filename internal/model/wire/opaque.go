package wire

import (
	"encoding/json"
	"slices"

	"github.com/vigil/vigil/pkg/llm"
)

// Pack stores what a source needs back with its message.
func Pack(source string, value any) *llm.Opaque {
	data, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	return &llm.Opaque{Source: source, Data: data}
}

// Unpack returns what Pack stored in an arranged message, or the zero value.
func Unpack[T any](m llm.Message) T {
	var value, zero T
	if m.Opaque == nil || json.Unmarshal(m.Opaque.Data, &value) != nil {
		return zero
	}
	return value
}

// Signed is the opaque data of a format whose reasoning is signed or encrypted.
type Signed[T any] struct {
	// Parts is the reply in its original order.
	Parts []T `json:"parts,omitempty"`
	// Anew marks a reply that was made without any earlier reasoning, which must then stay out.
	Anew bool `json:"anew,omitempty"`
}

// WithSigned is WithoutStale for a format whose opaque data is Signed.
func WithSigned[T any](messages []llm.Message, source string, stale []string,
	attempt func([]llm.Message) (llm.Reply, []T, error),
) (reply llm.Reply, err error) {
	var parts []T
	anew, err := WithoutStale(messages, source, stale, func(messages []llm.Message) (err error) {
		reply, parts, err = attempt(Arrange(messages, Rules{Source: source, AcceptsID: IsPlain}))
		return err
	})
	if err == nil && (anew || len(parts) > 0) {
		reply.Message.Opaque = Pack(source, Signed[T]{parts, anew})
	}
	return reply, err
}

// WithoutStale calls attempt with the history. The provider may refuse the reasoning in it as stale, as after
// compaction or a change of tools. Then it tries once more without any reasoning, and returns anew.
// The caller should store that in the reply's opaque data. Later requests then leave out the reasoning before
// that reply, and so are not refused again.
func WithoutStale(
	messages []llm.Message, source string, stale []string, attempt func([]llm.Message) error,
) (anew bool, err error) {
	messages = slices.Clone(messages)
	signed, cutOff := false, false
	for i, m := range slices.Backward(messages) {
		if cutOff || m.Opaque == nil || m.Opaque.Source != source {
			messages[i].Opaque = nil
			continue
		}
		signed, cutOff = true, Unpack[struct{ Anew bool }](m).Anew
	}
	if err = attempt(messages); !signed || !Says(err, stale...) {
		return false, err
	}
	for i := range messages {
		messages[i].Opaque = nil
	}
	return true, attempt(messages)
}

// FillCalls puts a message's calls, as they were cleaned and mapped, in the places that its signed parts keep for them.
// Calls without a place go last, and places without a call are dropped.
func FillCalls[T any](parts []T, calls []llm.Call, isPlace func(T) bool, fill func(place T, call llm.Call) T) []T {
	var filled []T
	for _, part := range parts {
		if !isPlace(part) {
			filled = append(filled, part)
		} else if len(calls) > 0 {
			filled = append(filled, fill(part, calls[0]))
			calls = calls[1:]
		}
	}
	for _, call := range calls {
		var none T
		filled = append(filled, fill(none, call))
	}
	return filled
}
