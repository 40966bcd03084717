package undo

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

// Kind is a kind of thing that runs change, such as files or events. Only Name and Describe are required.
type Kind struct {
	Name string
	// Describe says what a change did, in a few plain words such as "deleted notes/a.txt".
	Describe func(c store.Change) string
	// DescribeUndo says what putting a change back does, such as "restored notes/a.txt". By default Describe is used.
	DescribeUndo func(c store.Change) string
	// Brief returns the changes that are worth a line of their own, the most telling first. By default all are.
	Brief func(changes []store.Change) []store.Change
	// Unsure reports whether somebody else may have made a change. It is then put back only if a person confirms.
	Unsure func(c store.Change) bool
	// Lost reports whether what a change replaced was not kept.
	Lost func(c store.Change) bool
	// Receipt is Describe in signs and names, for a reader of any language.
	Receipt func(c store.Change) string
	// Texts returns the subject as text before and after a change. The ledger masks and compares the two.
	Texts func(c store.Change) (before, after string, err error)
	// Settle finds out what came of a change that a crash left begun, and returns the changes that were made.
	// It is called at start, before any run goes on. If it is nil or fails, the change counts as made.
	Settle func(ctx context.Context, begun store.Change) (made []store.Change, err error)
	// Restore puts changes back, and gets them newest first. It enters each one's Opposite like any other change,
	// or else calls Leave. An error leaves all that it has not dealt with. It is nil for what cannot be put back.
	Restore func(ctx context.Context, u *Undoing, changes []store.Change) error
	// Prune removes what was kept for changes that have left the ledger. It is called daily.
	Prune func(ctx context.Context) error
}

// Reasons for which Restore leaves a change.
var (
	ErrChangedSince = errors.New("it has changed since")
	ErrNotAllowed   = errors.New("you may not change that")
)

// Undoing is what Restore has of an undo.
type Undoing struct {
	// Recorder must not be used in a dry run.
	Recorder
	// DryRun is set if Restore is only to call Leave for what it would leave. It must not wait for a server then.
	DryRun bool
	// As holds the rights that the asker has today, and Files is their way to the disk. Restore keeps within them.
	As    access.Identity
	Files *sandbox.Files
	Setup *run.Setup
	Store *store.Store

	left map[int64]error
}

// Leave says why a change is not put back. The asker is told.
func (u *Undoing) Leave(c store.Change, why error) { u.left[c.Seq] = why }

// Encode returns a state in the form of a change's Before or After. It must be of a type that JSON can hold.
func Encode(state any) json.RawMessage {
	data, err := json.Marshal(state)
	if err != nil {
		panic(err)
	}
	return data
}

// Decode returns the states of a change. One that is empty gives the zero value.
func Decode[T any](c store.Change) (before, after T, err error) {
	if len(c.Before) > 0 {
		err = json.Unmarshal(c.Before, &before)
	}
	if len(c.After) > 0 {
		err = errors.Join(err, json.Unmarshal(c.After, &after))
	}
	return before, after, err
}
