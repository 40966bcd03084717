// This file turns a panic into an error, so that it fails one call, write or run and no other.

package routine

import (
	"fmt"
	"runtime/debug"
)

// PanicError is a panic that was caught. Its stack is for the log, and is no part of its text.
type PanicError struct {
	Value any
	Stack string
}

func (e *PanicError) Error() string { return fmt.Sprintf("internal error: %v", e.Value) }

// Catch returns f's error, or a *PanicError if it panics.
func Catch(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &PanicError{p, string(debug.Stack())}
		}
	}()
	return f()
}
