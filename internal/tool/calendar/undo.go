package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

// Kind is the kind of change that calendar_edit makes. client returns that of the config in force.
func Kind(client func() *Client) undo.Kind {
	return undo.Kind{
		Name:     kindName,
		Describe: func(c store.Change) string { return describeChange(c, client().loc) },
		Texts: func(c store.Change) (string, string, error) {
			before, after, err := undo.Decode[version](c)
			return before.Text, after.Text, err
		},
		Settle: func(ctx context.Context, begun store.Change) ([]store.Change, error) {
			return client().made(ctx, begun)
		},
		Restore: func(ctx context.Context, u *undo.Undoing, changes []store.Change) error {
			tools := u.As.Grant.Tools
			if !u.As.Owner && (u.As.Visitor() || !tools.Has("calendar") || !tools.Has("calendar_edit")) {
				return undo.ErrNotAllowed
			}
			for _, c := range changes {
				_, err := client().sourceOf(c)
				if err == nil && !u.DryRun {
					err = client().revert(ctx, u, c)
				}
				if err != nil {
					u.Leave(c, err)
				}
			}
			return nil
		},
	}
}

// describeChange leaves out the event's title, which a stranger may have written.
func describeChange(c store.Change, loc *time.Location) string {
	before, after, _ := undo.Decode[version](c)
	verb := "changed"
	switch {
	case before.Text == "":
		verb = "added"
	case after.Text == "":
		verb = "deleted"
	case c.Destroys:
		verb = "cancelled a date of"
	}
	_, event, _ := strings.Cut(cmp.Or(before.Text, after.Text), "BEGIN:VEVENT")
	for line := range unfold(event) {
		if !strings.HasPrefix(line, "DTSTART") {
			continue
		}
		value := line[strings.LastIndex(line, ":")+1:]
		if start, err := time.Parse(timeValue+"Z", value); err == nil {
			value = start.In(loc).Format(dateValue)
		}
		if date, err := time.Parse(dateValue, value[:min(len(value), len(dateValue))]); err == nil {
			return verb + " the event of " + date.Format(dayLayout)
		}
	}
	return verb + " an event"
}

func (c *Client) sourceOf(change store.Change) (source, error) {
	before, after, err := undo.Decode[version](change)
	known := cmp.Or(before, after)
	i := slices.IndexFunc(c.sources, func(s source) bool {
		return s.Write && s.address() == known.Server && s.Username == known.Username
	})
	if i < 0 {
		return source{}, cmp.Or(err, errors.New("the config no longer allows changes to that calendar"))
	}
	return c.sources[i], err
}

func (c *Client) made(ctx context.Context, change store.Change) ([]store.Change, error) {
	s, err := c.sourceOf(change)
	if err != nil {
		return nil, err
	}
	if s.IsGraph() {
		return s.outlook(c.loc).made(ctx, change)
	}
	server, err := s.connect()
	if err != nil {
		return nil, err
	}
	defer server.close()
	return server.made(ctx, change)
}

// made finds out whether a write whose answer was lost went through.
func (s server) made(ctx context.Context, change store.Change) ([]store.Change, error) {
	before, after, err := undo.Decode[version](change)
	if err != nil {
		return nil, err
	}
	now, err := s.get(ctx, change.Subject)
	if err != nil || sameText(now.text, before.Text) || before.ETag != "" && before.ETag == now.etag {
		return nil, err
	}
	// A server may reorder what it stores. Any other difference may be somebody's edit, which an undo must leave.
	if after.Text != "" && slices.Equal(slices.Sorted(unfold(now.text)), slices.Sorted(unfold(after.Text))) {
		change.After = s.version(now.text, now.etag)
	}
	return []store.Change{change}, nil
}

// revert puts back what a change replaced, unless the event has been edited since.
func (c *Client) revert(ctx context.Context, ledger undo.Changes, change store.Change) error {
	before, after, err := undo.Decode[version](change)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	s, err := c.sourceOf(change)
	if err != nil {
		return err
	}
	if s.IsGraph() {
		return s.outlook(c.loc).revert(ctx, ledger, change)
	}
	server, err := s.connect()
	if err != nil {
		return err
	}
	defer server.close()
	switch now, err := server.get(ctx, change.Subject); {
	case err != nil:
		return fmt.Errorf("calendar %s: %w", server.Name, err)
	case sameText(now.text, before.Text):
		return recordAsUndone(ctx, ledger, change)
	case !sameText(now.text, after.Text) && (after.ETag == "" || after.ETag != now.etag):
		return undo.ErrChangedSince
	default:
		return server.apply(ctx, ledger, store.Change{Reverts: change.Seq}, now, before.Text)
	}
}

// recordAsUndone is for a change whose event is as before it already.
func recordAsUndone(ctx context.Context, ledger undo.Changes, change store.Change) error {
	begun, err := ledger.Begin(ctx, change.Opposite())
	return errors.Join(err, ledger.Settle(begun, change.Opposite()))
}
