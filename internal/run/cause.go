package run

import (
	"errors"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// causeError is a reason for a run to fail, with the Cause that is stored for code to read.
type causeError struct {
	cause store.Cause
	error
}

func (e *causeError) Unwrap() error { return e.error }

func because(cause store.Cause, err error) error { return &causeError{cause, err} }

func causeOf(err error) store.Cause {
	if e, ok := errors.AsType[*causeError](err); ok {
		return e.cause
	}
	switch {
	case errors.Is(err, access.ErrStranger):
		return store.NotAdmitted
	case llm.CauseOf(err) != "":
		return store.ModelFailed
	}
	return store.OtherCause
}
