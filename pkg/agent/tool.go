package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vigil/vigil/pkg/llm"
)

// Tool is something that a model can call.
type Tool struct {
	llm.Tool
	// Run does the work. An error becomes a result that the model can act on.
	Run func(ctx context.Context, args json.RawMessage) (Result, error)
	// Gate, if set, may refuse or hold a call before it counts as begun, for example to wait for approval.
	// It is asked again after a crash, unless the call had begun.
	Gate func(ctx context.Context, args json.RawMessage) error
	// Repeatable marks a tool that may run again when a crash has interrupted it.
	// For any other, the model is told that the outcome is unknown.
	Repeatable bool
	// Traits, if set, says what a call with these arguments would do.
	Traits func(args json.RawMessage) Traits
	// Preview, if set, works out what a call would do, and does none of it. Its error is for arguments that cannot
	// be carried out. A host's Gate calls it.
	Preview func(ctx context.Context, args json.RawMessage) (Preview, error)
}

// Result is what a call produced.
type Result struct {
	Text    string
	IsError bool
	// Partial is set if Text lacks some of what was asked for, as when it is one page of several.
	Partial bool
	// Images are shown to a model that has vision. Any other is told that it cannot see them.
	Images []llm.Image
	// Details is kept with the result for the host. The model never sees it.
	Details map[string]any
	// Effect, if set, is applied by the Journal in the same commit as the result.
	Effect Effect
}

// Effect is a change that has to happen exactly once, together with the recording of its call's result.
type Effect interface {
	// Apply makes the change, and may rewrite the result. An error becomes the result.
	// The context is the Journal's, and carries its transaction if it has one.
	Apply(ctx context.Context, result *Result) error
}

// Text is a result that holds only text.
func Text(text string) Result { return Result{Text: text} }

// Failure is the result of a call that went wrong. An error with a method Details() map[string]any fills in Details.
func Failure(err error) Result {
	result := Result{Text: "Error: " + err.Error(), IsError: true}
	var detailed interface{ Details() map[string]any }
	if errors.As(err, &detailed) {
		result.Details = detailed.Details()
	}
	return result
}

// NotMade is the key in a Result's Details that marks a call which was refused before it read or changed anything.
const NotMade = "not_made"

// Refusal returns an error whose Failure is marked NotMade.
func Refusal(err error) error { return refusal{err} }

type refusal struct{ error }

func (r refusal) Unwrap() error         { return r.error }
func (refusal) Details() map[string]any { return map[string]any{NotMade: true} }

// NewTool makes a tool whose schema is derived from the struct Args, so the two cannot drift apart.
// A field is optional if its json tag has omitempty, and its jsonschema tag describes it.
// NewTool panics if Args has no JSON Schema.
func NewTool[Args any](name, description string, run func(context.Context, Args) (Result, error)) Tool {
	return Tool{
		Tool: llm.Tool{Name: name, Description: description, Schema: schemaOf(reflect.TypeFor[Args]()).json},
		Run: func(ctx context.Context, raw json.RawMessage) (Result, error) {
			args, err := DecodeArgs[Args](raw)
			if err != nil {
				return Result{}, err
			}
			return run(ctx, args)
		},
	}
}

// DecodeArgs checks a call's arguments against the schema of Args and decodes them. A null counts as left out.
func DecodeArgs[Args any](raw json.RawMessage) (args Args, err error) {
	err = schemaOf(reflect.TypeFor[Args]()).decode(raw, &args)
	return args, err
}

func (s *schema) decode(raw json.RawMessage, args any) error {
	var fields map[string]any
	err := json.Unmarshal(raw, &fields)
	if err == nil {
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
		err = s.resolved().Validate(fields)
	}
	if err == nil {
		err = json.Unmarshal(raw, args)
	}
	if err != nil {
		return fmt.Errorf("bad arguments: %w", err)
	}
	return nil
}

type schema struct {
	json json.RawMessage
	// resolved is derived anew at the first call, since it is large and most tools are never called.
	resolved func() *jsonschema.Resolved
}

// schemas saves deriving a schema each time a host builds the tools for a run.
var schemas sync.Map

func schemaOf(key reflect.Type) *schema {
	if known, ok := schemas.Load(key); ok {
		return known.(*schema)
	}
	shown := deriveSchema(key)
	shown.AdditionalProperties = nil // Unknown arguments are still refused. Saying so would lengthen every request.
	s := &schema{
		json:     must(json.Marshal(shown)),
		resolved: sync.OnceValue(func() *jsonschema.Resolved { return must(deriveSchema(key).Resolve(nil)) }),
	}
	schemas.Store(key, s)
	return s
}

func deriveSchema(args reflect.Type) *jsonschema.Schema {
	derived := must(jsonschema.ForType(args, nil))
	for _, property := range derived.Properties {
		if len(property.Types) == 2 { // Some providers refuse the ["null", type] of slices and pointers.
			property.Type, property.Types = property.Types[1], nil
		}
	}
	if derived.Properties == nil { // OpenAI wants the key even when it is empty.
		derived.Properties = map[string]*jsonschema.Schema{}
	}
	return derived
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("agent: tool schema: %w", err))
	}
	return value
}
