// Package calendar lists the events of ICS feeds and files, CalDAV accounts and Microsoft accounts for the model, and
// changes those of an account where the config allows it.
//
// A feed's URL is its password, so no result or error holds it. Each call reads the calendars afresh.
package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	day          = 24 * time.Hour
	readTimeout  = 45 * time.Second
	maxRangeDays = 2 * 366
	dayLayout    = "Mon 2006-01-02"
	timeLayout   = dayLayout + " 15:04"
)

// Client reaches the configured calendars. It is safe for concurrent use.
type Client struct {
	sources []source
	loc     *time.Location
	client  *http.Client
	now     func() time.Time
	signIns signin.Store
	// namesOnly keeps the addresses of organizers and guests from a reader who is not the owner.
	namesOnly bool
}

// New reads nothing yet. Times are shown in loc, which is also the zone of events that name none.
func New(calendars []config.Calendar, loc *time.Location) *Client {
	r := &Client{loc: loc, client: &http.Client{CheckRedirect: checkRedirect}, now: time.Now}
	for i, c := range calendars {
		c.Name = clip.Line(cmp.Or(c.Name, fmt.Sprint("#", i+1)), 60)
		r.sources = append(r.sources, source{Calendar: c, number: i + 1})
	}
	return r.WithSignIns(signin.Store{})
}

// WithSignIns gives a new client the tokens of its OAuth accounts. Without them those are not signed in.
func (c *Client) WithSignIns(store signin.Store) *Client {
	c.signIns = store
	for i, s := range c.sources {
		c.sources[i].session = store.Account(s.Username, s.OAuth, signin.CalendarUse(s.Calendar))
	}
	return c
}

type arguments struct {
	From   string `json:"from,omitempty" jsonschema:"YYYY-MM-DD[THH:MM]"`
	To     string `json:"to,omitempty" jsonschema:"inclusive, or a length like 2h"`
	Query  string `json:"query,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

// A request asks for the events that overlap a range and hold every one of some words.
type request struct {
	from, to time.Time
	words    []string
}

// Tool is the calendar tool.
func (c *Client) Tool() agent.Tool {
	tool := agent.NewTool("calendar", "List calendar events, by default from now to the end of tomorrow.", c.list)
	tool.Forms = []llm.Form{{Name: "calendar", Purpose: "see appointments", Effect: llm.Reads, Fields: []llm.Field{
		{Name: "from", Hint: "the first day, as YYYY-MM-DD", Dated: true}, {Name: "to", Hint: "the last day"},
	}}}
	tool.Repeatable, tool.Traits = true, agent.Always(agent.Traits{Outside: true})
	return tool
}

// Check reads every calendar. An event that cannot be read is no failure; the tool mentions those.
func (c *Client) Check(ctx context.Context) error {
	feeds, errs := c.readAll(ctx, request{from: c.now(), to: c.now().Add(day)})
	for _, f := range feeds {
		writable := func(c collection) bool { return !c.readOnly }
		if f.Write && f.collections != nil && !slices.ContainsFunc(f.collections, writable) {
			errs = append(errs, fmt.Errorf(`calendar %s: the server lets this login only read; remove "write", `+
				`or use another login`, f.Name))
		}
	}
	return errors.Join(errs...)
}

func (c *Client) readAll(ctx context.Context, req request) ([]feed, []error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	feeds, errs := make([]feed, len(c.sources)), make([]error, len(c.sources))
	var reads sync.WaitGroup
	for i, s := range c.sources {
		reads.Go(func() {
			feeds[i] = feed{source: s, request: req, local: c.loc, namesOnly: c.namesOnly}
			if err := feeds[i].read(ctx, c.client); err != nil {
				errs[i] = fmt.Errorf("calendar %s: %w", s.Name, err)
			}
		})
	}
	reads.Wait()
	return feeds, slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func (c *Client) list(ctx context.Context, args arguments) (agent.Result, error) {
	req, err := c.request(args)
	if err != nil {
		return agent.Result{}, err
	}
	feeds, errs := c.readAll(ctx, req)
	if len(errs) == len(feeds) && len(errs) > 0 {
		return agent.Result{}, errors.Join(errs...)
	}
	var events []occurrence
	var notes string
	for _, err := range errs {
		notes += "\nCould not read " + err.Error()
	}
	for _, f := range feeds {
		events, notes = append(events, f.found...), notes+f.notes()
	}
	notes = clip.Short(notes, tool.MaxOutput/4)
	slices.SortStableFunc(events, func(a, b occurrence) int { return a.start.Compare(b.start) })
	text := fmt.Sprintf("Events from %s to %s (%s): %d", req.from.Format(timeLayout),
		req.to.Format(timeLayout), c.loc, len(events))
	if _, err := time.ParseDuration(args.To); err == nil && args.From == "" {
		// This stays the same as the clock moves on, so that an order can sleep on it.
		text = fmt.Sprintf("Events in the next %s (%s): %d", args.To, c.loc, len(events))
	}
	partial := notes != "" // Each tells of something that could not be read.
	for i := max(args.Offset, 0); i < len(events); i++ {
		entry := "\n" + c.entry(events[i])
		if len(text)+len(entry)+len(notes) > tool.MaxOutput-100 {
			text += fmt.Sprintf("\n[%d more; repeat with offset %d.]", len(events)-i, i)
			partial = true
			break
		}
		text += entry
	}
	return agent.Result{Text: text + notes, Partial: partial}, nil
}

func (c *Client) request(args arguments) (req request, err error) {
	req = request{from: c.now().In(c.loc), words: strings.Fields(strings.ToLower(clip.Head(args.Query, 500)))}
	if args.From != "" {
		if req.from, err = c.parseTime(args.From, 0); err != nil {
			return req, err
		}
	}
	year, month, date := req.from.Date()
	req.to = inLocation(c.loc)(time.Date(year, month, date+2, 0, 0, 0, 0, time.UTC)).In(c.loc)
	if length, notLength := time.ParseDuration(args.To); notLength == nil {
		req.to = req.from.Add(length)
	} else if args.To != "" {
		if req.to, err = c.parseTime(args.To, day); err != nil {
			return req, err
		}
	}
	if !req.to.After(req.from) || req.to.Sub(req.from) > maxRangeDays*day || req.from.Year() < 1900 ||
		req.to.Year() > 2200 {
		return req, errors.New("to must be after from, by at most two years, and both between 1900 and 2200")
	}
	return req, nil
}

// parseTime reads a time or a date. A bare date means its midnight plus the given duration.
func (c *Client) parseTime(text string, ofDay time.Duration) (time.Time, error) {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return inLocation(c.loc)(date.Add(ofDay)).In(c.loc), nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, c.loc); err == nil {
			return t.In(c.loc), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date like 2026-03-31 or a time like 2026-03-31T14:00",
		clip.Line(text, 40))
}

func (c *Client) describe(o occurrence) string {
	start, end := o.start.In(c.loc), o.end.In(c.loc)
	when := start.Format(timeLayout)
	switch last := end.Add(-time.Second).Format(dayLayout); {
	case o.allDay && last == start.Format(dayLayout):
		when = last + " all day"
	case o.allDay:
		when = start.Format(dayLayout) + " to " + last + " all day"
	case end.Equal(start):
	case end.Format(dayLayout) == start.Format(dayLayout):
		when += end.Format("-15:04")
	default:
		when += " to " + end.Format(timeLayout)
	}
	if len(c.sources) > 1 || o.calendar != o.series.Name {
		return when + " | " + o.event.text + " | calendar " + o.calendar
	}
	return when + " | " + o.event.text
}

// entry describes an event, and adds its id if it may be changed. The id comes first on the line, so that an event's
// own text cannot forge one.
func (c *Client) entry(o occurrence) string {
	switch {
	case o.object == nil || !o.series.Write || o.object.in.readOnly:
		return c.describe(o)
	case o.repeats():
		return "id " + o.id() + " (repeats) | " + c.describe(o)
	}
	return "id " + o.id() + " | " + c.describe(o)
}
