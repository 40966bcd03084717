// Package tool holds what the built-in tools share. Each family of tools has a sub-package.
package tool

import "context"

// MaxOutput is the most text, in bytes, that one call returns. A tool that cuts its output says how to read on.
const MaxOutput = 16 << 10

// Question asks an owner to allow one call.
type Question struct {
	// Subject is exactly what will run. "Always allow" remembers it.
	Subject string
	// Reason says why it needs approval.
	Reason string
}

// Approver returns nil once an owner has allowed the call that ctx belongs to, and otherwise says why not.
// Its error may also park the run, which makes the call again once there is an answer. So tools call it from their
// Gate, and return that error.
type Approver func(ctx context.Context, q Question) error
