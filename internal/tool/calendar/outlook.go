package calendar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool/graph"
)

// keyProperty marks an event that Vigil has made. Graph chooses an event's id, so this is how one is found whose
// making went unanswered, or that an undo has made anew.
const keyProperty = "String {6b1f0c52-8a47-4d0e-9d53-7c2e5a9f41b8} Name VigilKey"

// An outlook is a Microsoft account's calendars.
type outlook struct {
	source
	client *graph.Client
	local  *time.Location
}

func (s source) outlook(local *time.Location) outlook {
	return outlook{s, graph.New(s.OAuth, s.session), local}
}

func calendarPath(id string) string { return "/me/calendars/" + url.PathEscape(id) }
func eventPath(id string) string    { return "/me/events/" + url.PathEscape(id) }

func (o outlook) discover(ctx context.Context) ([]collection, error) {
	found, err := graph.List[struct {
		ID      string `json:"id"`
		Name    string `json:"name"`
		CanEdit bool   `json:"canEdit"`
	}](ctx, o.client, graph.Request{Method: http.MethodGet, Path: "/me/calendars"})
	if err != nil {
		return nil, err
	}
	var all []collection
	for _, c := range found {
		all = append(all, collection{url: calendarPath(c.ID), name: clip.Line(c.Name, 60), readOnly: !c.CanEdit})
	}
	return o.choose(all)
}

// query returns each date in a range as an object of its own, since Graph works out the series. Its times are in UTC.
// The range is a day wider at each end, because Graph may place all-day events in another zone.
func (o outlook) query(ctx context.Context, in collection, from, to time.Time) (objects []object, err error) {
	events, err := graph.List[outlookEvent](ctx, o.client, graph.Request{
		Method: http.MethodGet, Path: in.url + "/calendarView",
		Query: url.Values{
			"startDateTime": {from.UTC().Add(-day).Format(time.RFC3339)},
			"endDateTime":   {to.UTC().Add(day).Format(time.RFC3339)},
			"$top":          {"250"},
		},
		Header: http.Header{"Prefer": {`outlook.body-content-type="text"`}},
	})
	for _, e := range events {
		text, unreadable := e.ics(o.Username, o.local)
		if unreadable != nil {
			err = fmt.Errorf("one of its events is left out: %w", unreadable)
			continue
		}
		objects = append(objects, object{in: in, url: eventPath(e.ID), etag: e.ETag, text: text, outlook: &e})
	}
	return objects, err
}

// get returns nil if there is no such event. A series' times are in its own zone, if that is known.
func (o outlook) get(ctx context.Context, id string) (*outlookEvent, error) {
	var e outlookEvent
	err := o.client.Do(ctx, graph.Request{
		Method: http.MethodGet, Path: eventPath(id),
		Query: url.Values{"$expand": {"singleValueExtendedProperties($filter=id eq '" + keyProperty + "')"}},
	}, &e)
	if graph.StatusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	when, err := e.span(o.local)
	if err == nil && e.Recurrence != nil && zoneCalled(e.Zone) != nil {
		e.setSpan(when, e.Zone, o.local)
	}
	return &e, err
}

// key names an event for good. A date of a series has its master's properties, which do not count.
func (e outlookEvent) key() string {
	if len(e.Extended) > 0 && e.SeriesID == "" {
		return e.Extended[0].Value
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(e.ID)))
}

// locate returns an event as it is now, by its id or else by its key. It returns nil if there is none.
func (o outlook) locate(ctx context.Context, known outlookState) (*outlookEvent, error) {
	if known.Event.ID != "" {
		if e, err := o.get(ctx, known.Event.ID); e != nil || err != nil {
			return e, err
		}
	}
	filter := fmt.Sprintf("singleValueExtendedProperties/Any(ep: ep/id eq '%s' and ep/value eq '%s')",
		keyProperty, known.Key)
	found, err := graph.List[outlookEvent](ctx, o.client, graph.Request{
		Method: http.MethodGet, Path: known.Calendar + "/events", Query: url.Values{"$filter": {filter}},
	})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return o.get(ctx, found[0].ID)
}

// hasExceptions reports whether a series has a date that was changed or cancelled by itself.
func (o outlook) hasExceptions(ctx context.Context, e *outlookEvent) (bool, error) {
	if e.Recurrence == nil {
		return false, nil
	}
	var series struct {
		Cancelled []string   `json:"cancelledOccurrences"`
		Changed   []struct{} `json:"exceptionOccurrences"`
	}
	err := o.client.Do(ctx, graph.Request{Method: http.MethodGet, Path: eventPath(e.ID), Query: url.Values{
		"$select": {"cancelledOccurrences,exceptionOccurrences"}, "$expand": {"exceptionOccurrences"},
	}}, &series)
	return len(series.Cancelled)+len(series.Changed) > 0, err
}

// write makes, changes or deletes an event. It fails if the event has changed since it was read.
func (o outlook) write(ctx context.Context, w outlookWrite) (id string, err error) {
	var body struct {
		outlookFields
		Extended []extended `json:"singleValueExtendedProperties,omitzero"`
	}
	r := graph.Request{Header: http.Header{"Content-Type": {"application/json"}}}
	if w.old == nil {
		r.Method, r.Path = http.MethodPost, w.calendar+"/events"
		body.outlookFields, body.Extended = w.wanted.withoutAnswers(), []extended{{keyProperty, w.key}}
	} else {
		r.Method, r.Path = http.MethodDelete, eventPath(w.old.ID)
		r.Header.Set("If-Match", w.old.ETag)
	}
	if w.old != nil && w.wanted != nil {
		r.Method, body.outlookFields = http.MethodPatch, difference(w.old.outlookFields, *w.wanted)
	}
	var made struct {
		ID string `json:"id"`
	}
	if w.wanted == nil {
		err = o.client.Do(ctx, r, nil)
	} else if r.Body, err = json.Marshal(body); err == nil {
		err = o.client.Do(ctx, r, &made)
	}
	switch status := graph.StatusOf(err); {
	case status == http.StatusPreconditionFailed || status == http.StatusNotFound && w.old != nil:
		return "", errChanged
	case errors.Is(err, graph.ErrUnanswered):
		return "", fmt.Errorf("%w; %w", err, errUnanswered)
	}
	return cmp.Or(made.ID, orZero(w.old).ID), err
}
