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
		switch p := recover().(type) {
		case nil:
		case *PanicError: // It comes from Aside, with the stack that matters.
			err = p
		default:
			err = &PanicError{p, string(debug.Stack())}
		}
	}()
	return f()
}

// Aside calls f on a goroutine of its own, waits for it, and passes on its panic. It is for work that needs a deep
// stack for a moment, which a goroutine that then waits for long would keep.
func Aside(f func()) {
	done := make(chan error, 1)
	go func() {
		defer close(done)
		done <- Catch(func() error {
			f()
			return nil
		})
	}()
	if err := <-done; err != nil {
		panic(err)
	}
}
