package wire

import (
	"errors"

	"github.com/vigil/vigil/pkg/llm"
)

// unservedError marks a request that the provider answered with an error status, or never received.
type unservedError struct{ error }

func (e unservedError) Unwrap() error { return e.error }

// Unserved reports whether a request is known not to have been worked on.
func Unserved(err error) bool {
	_, ok := errors.AsType[unservedError](err)
	return ok
}

// meter tells the meter how long the reply has grown, and returns an error if it may grow no longer.
func (d *Draft) meter() error {
	if d.attempt == nil {
		return nil
	}
	return d.attempt.Streamed(int64(d.size()/llm.BytesPerToken + 1 + len(d.Calls)))
}

// costNothing reports whether a failed request is known to be free. Any doubt counts as a cost.
func (d *Draft) costNothing(err error) bool {
	if Unserved(err) {
		return true
	}
	// Some providers send a refusal as the first event of a stream.
	cause := llm.CauseOf(err)
	return cause != "" && cause != llm.Unavailable && d.size() == 0 && d.Usage == llm.Usage{}
}
