package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

// Changes is what a tool that changes things on a server needs of a Recorder.
type Changes interface {
	Begin(ctx context.Context, changes ...store.Change) (begun []store.Change, err error)
	Settle(begun []store.Change, made ...store.Change) error
}

const actKind = "act"

// act is something that a call did beyond the machine.
type act struct {
	Tool string `json:"tool"`
	// To is a host or the recipients. It has no path or query, which could hold a secret or a stranger's text.
	To string `json:"to,omitempty"`
	// Unsure is set if the call failed or was cut off, which it may have been after it took effect.
	Unsure bool `json:"unsure,omitempty"`
}

func (a act) change() store.Change {
	return store.Change{Kind: actKind, Subject: a.Tool, After: Encode(a)}
}

// Acts is the kind of change that cannot be put back, such as a sent mail or a click.
var Acts = Kind{Name: actKind, Describe: func(c store.Change) string {
	_, a, _ := Decode[act](c)
	text := "acted through " + a.Tool
	if a.Unsure {
		text = "may have " + text
	}
	if a.To != "" {
		text += " (to " + a.To + ")"
	}
	return text
}}

// RecordActs is the Feature that enters each call which acts outward and has no undo of its own.
func (l *Ledger) RecordActs(_ context.Context, b *run.Builder) error {
	recorder := l.For(b.Handle)
	b.Wrap(func(tool agent.Tool) agent.Tool {
		call := tool.Run
		tool.Run = func(ctx context.Context, args json.RawMessage) (agent.Result, error) {
			traits := tool.TraitsOf(args)
			// What lasts, such as a new watch, acts only later and is undone as an order.
			if !traits.Outward || traits.Undoable || traits.Lasting {
				return call(ctx, args)
			}
			done := act{Tool: tool.Name, To: recipient(traits.Destination), Unsure: true}
			begun, err := recorder.Begin(ctx, done.change())
			if err != nil {
				return agent.Result{}, fmt.Errorf("nothing was done, as it could not be recorded: %w", err)
			}
			result, err := call(ctx, args)
			if errors.Is(err, run.ErrParked) { // It waits for a person, and is made again then.
				return result, errors.Join(err, recorder.Settle(begun))
			}
			done.Unsure = err != nil || result.IsError
			// If this fails the entry stays begun, and counts as made. The model must still learn what happened.
			_ = recorder.Settle(begun, done.change())
			return result, err
		}
		return tool
	})
	return nil
}

// RecordRequests adds to the hooks of a run's commands. Each host to which a command sends
// a request that may change something, such as a POST, is entered once. Requests in a tunnel cannot be seen.
func (r Recorder) RecordRequests(hooksOf func(context.Context) proxy.Hooks) func(context.Context) proxy.Hooks {
	return func(call context.Context) (hooks proxy.Hooks) {
		if hooksOf != nil { // A run may have only keys.
			hooks = hooksOf(call)
		}
		allow := hooks.Allow
		var entered sync.Map
		hooks.Allow = func(ctx context.Context, to proxy.Destination) error {
			if allow != nil {
				if err := allow(ctx, to); err != nil {
					return err
				}
			}
			if !slices.Contains(changingMethods, to.Method) {
				return nil
			}
			sent := act{Tool: "a " + to.Method + " request", To: to.Host}
			enter := sync.OnceValue(func() error {
				return r.ledger.store.Write(func(tx *store.Tx) error { return r.Record(call, tx, sent.change()) })
			})
			first, _ := entered.LoadOrStore(sent, enter)
			return first.(func() error)()
		}
		return hooks
	}
}

var changingMethods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

func recipient(destination string) string {
	if u, err := url.Parse(destination); err == nil && u.Host != "" {
		destination = u.Host
	} else if err == nil && u.Scheme == "mailto" {
		destination = u.Opaque
	}
	return clip.Line(destination, 100)
}
