package calendar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// writeTimeout limits a write. A write is finished even if its run is stopped, so that the change gets a receipt.
const writeTimeout = 20 * time.Second

// Change is something that was done to a calendar, with all that it takes to undo it.
type Change struct {
	// Summary says what was done, in plain text.
	Summary string `json:"summary"`
	// Server and Username name the account, whatever it is called and wherever it is listed.
	Server   string `json:"server"`
	Username string `json:"username"`
	URL      string `json:"url"`
	// Before and After are the object's text, which is empty where it does not exist. ETag belongs to After.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	ETag   string `json:"etag,omitempty"`
}

// apply replaces an object, unless it has changed since it was read.
func (s source) apply(ctx context.Context, old object, text, summary string) (Change, error) {
	if err := ctx.Err(); err != nil {
		return Change{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	server, err := s.connect()
	if err != nil {
		return Change{}, err
	}
	defer server.close()
	change := Change{Summary: summary, Server: s.CalDAV, Username: s.Username, URL: old.url,
		Before: old.text, After: text}
	if change.ETag, err = server.replace(ctx, old, text); err != nil {
		return Change{}, fmt.Errorf("calendar %s: %w", s.Name, err)
	}
	if text != "" { // A server may rewrite what it stores.
		stored, err := server.get(ctx, old.url)
		if err == nil && stored.text != "" && (change.ETag == "" || change.ETag == stored.etag) {
			change.After = stored.text
		}
	}
	return change, nil
}

// Undo puts back what a change replaced, and returns that as a change of its own. It refuses if the event has been
// edited since. It may be called again after a crash.
func (c *Client) Undo(ctx context.Context, change Change) (Change, error) {
	i := slices.IndexFunc(c.sources, func(s source) bool {
		return s.Write && s.CalDAV == change.Server && s.Username == change.Username
	})
	if i < 0 {
		return Change{}, errors.New("the config no longer allows changes to that calendar")
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	server, err := c.sources[i].connect()
	if err != nil {
		return Change{}, err
	}
	defer server.close()
	summary := "Undone: " + change.Summary
	switch now, err := server.get(ctx, change.URL); {
	case err != nil:
		return Change{}, fmt.Errorf("calendar %s: %w", server.Name, err)
	case sameText(now.text, change.Before):
		change.Summary, change.Before, change.After, change.ETag = summary, change.After, now.text, now.etag
		return change, nil
	case !sameText(now.text, change.After) && (change.ETag == "" || change.ETag != now.etag):
		return Change{}, errors.New("that event has been changed again since, so it was left as it is")
	default:
		return server.apply(ctx, now, change.Before, summary)
	}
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
