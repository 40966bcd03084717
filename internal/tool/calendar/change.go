package calendar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

// writeTimeout limits a write. A write is finished even if its run is stopped, so that its outcome is known.
const writeTimeout = 20 * time.Second

// kindName is also in the migration that brought earlier receipts into the ledger, as is the form of a version.
const kindName = "event"

// version is an object's state in the ledger, where the subject is its URL.
type version struct {
	// Server and Username name the account, whatever it is called and wherever it is listed.
	Server   string `json:"server"`
	Username string `json:"username"`
	Text     string `json:"text"`
	ETag     string `json:"etag,omitempty"`
	// Outlook is set in a Microsoft account, where Text is only shown.
	Outlook *outlookState `json:"outlook,omitempty"`
}

// version returns nil for an object that does not exist.
func (s source) version(text, etag string) json.RawMessage {
	if text == "" {
		return nil
	}
	return undo.Encode(version{Server: s.CalDAV, Username: s.Username, Text: text, ETag: etag})
}

// apply replaces an object, unless it has changed since it was read.
// Of the change, the caller sets only Destroys and Reverts.
func (s source) apply(ctx context.Context, ledger undo.Changes, change store.Change, old object, text string) error {
	server, err := s.connect()
	if err != nil {
		return err
	}
	defer server.close()
	change.Subject, change.Before, change.After = old.url, s.version(old.text, old.etag), s.version(text, "")
	return s.record(ctx, ledger, change, server.made, func(ctx context.Context) (json.RawMessage, error) {
		etag, err := server.replace(ctx, old, text)
		if err != nil || text == "" {
			return nil, err
		}
		stored, err := server.get(ctx, old.url) // A server may rewrite what it stores.
		if err == nil && stored.text != "" && (etag == "" || etag == stored.etag) {
			return s.version(stored.text, stored.etag), nil
		}
		return s.version(text, etag), nil
	})
}

// record enters a change before write makes it. write returns the version that the server then has.
// If its answer is lost, made is asked what came of it.
func (s source) record(ctx context.Context, ledger undo.Changes, change store.Change,
	made func(context.Context, store.Change) ([]store.Change, error),
	write func(context.Context) (json.RawMessage, error),
) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	change.Kind = kindName
	begun, err := ledger.Begin(ctx, change)
	if err != nil {
		return fmt.Errorf("nothing was changed, as it could not be recorded for undo: %w", err)
	}
	after, err := write(ctx)
	if err != nil {
		var done []store.Change
		if errors.Is(err, errUnanswered) {
			var unknown error
			if done, unknown = made(ctx, change); unknown != nil {
				done = []store.Change{change}
			}
		}
		return errors.Join(fmt.Errorf("calendar %s: %w", s.Name, err), ledger.Settle(begun, done...))
	}
	change.After = after
	if err := ledger.Settle(begun, change); err != nil {
		return fmt.Errorf("the change was made, but could not be recorded as done: %w", err)
	}
	return nil
}

// sameText ignores line ends and folding, which differ between a REPORT and a GET.
func sameText(a, b string) bool {
	return strings.Join(slices.Collect(unfold(a)), "\n") == strings.Join(slices.Collect(unfold(b)), "\n")
}

// hasGuests reports whether a server may write to people about a change to an object.
func hasGuests(text string) bool {
	for line := range unfold(text) {
		if len(line) > len("ATTENDEE") && strings.EqualFold(line[:len("ATTENDEE")], "ATTENDEE") {
			return true
		}
	}
	return false
}
