package llm

import (
	"errors"
	"fmt"
	"time"
)

// Cause is why a model call failed, in the terms that decide what happens next.
type Cause string

// The causes of a failed call. Only RateLimited and Unavailable are temporary.
const (
	BadKey       Cause = "bad_key"
	NoCredit     Cause = "no_credit"
	NoTools      Cause = "no_tools"
	UnknownModel Cause = "unknown_model"
	Overflow     Cause = "overflow"
	Rejected     Cause = "rejected"
	// NoPlan is a subscription that is not signed in, not eligible or used up.
	NoPlan Cause = "no_plan"
	// Runaway is a reply that went on past any sensible size. Asking again would cost as much again.
	Runaway     Cause = "runaway"
	RateLimited Cause = "rate_limited"
	Unavailable Cause = "unavailable"
)

var advice = map[Cause]string{
	BadKey:       "refused its key; check api_key in config.json",
	NoCredit:     "has no credit left; top up the account or choose another model",
	NoPlan:       "cannot use its plan",
	NoTools:      "cannot use tools; choose a model that can, or switch tools on in its server (llama.cpp: --jinja)",
	UnknownModel: "was not found; check model and base_url in config.json",
	Overflow: "was sent more than fits its window; start afresh with /new, " +
		"or correct context_window in config.json",
	Rejected:    "rejected the request",
	Runaway:     "did not stop writing; set max_output_tokens in config.json",
	RateLimited: "is over its rate limit; try again later, or add fallbacks in config.json",
	Unavailable: "is not answering; try again later, or check base_url in config.json",
}

// Error is a failed model call. Its text is fit to show to a user.
type Error struct {
	Cause Cause
	// Model is the configured name.
	Model string
	// Detail is the provider's own explanation, cut short.
	Detail string
	// Status is the HTTP status, if there was one.
	Status int
	// FailedCall is what the model wrote, if the provider has refused that as a tool call.
	FailedCall string
	// PortClosed is set if the host is there, but nothing listens at the address.
	PortClosed bool
	// RetryAfter is the wait that the provider asked for, if any.
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	text := fmt.Sprintf("model %q %s", e.Model, advice[e.Cause])
	if e.Detail == "" {
		return text
	}
	return text + " (" + e.Detail + ")"
}

// CauseOf returns the cause of a model's error, or "" for any other error.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return ""
}
