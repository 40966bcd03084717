package calendar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	usualLength  = time.Hour
	maxTextBytes = 16 << 10
)

type editArgs struct {
	Action   string   `json:"action" jsonschema:"add, change (also to move) or cancel"`
	ID       string   `json:"id,omitempty" jsonschema:"the event's, from calendar"`
	Scope    string   `json:"scope,omitempty" jsonschema:"one or series, for an event that repeats"`
	Title    string   `json:"title,omitempty"`
	Start    string   `json:"start,omitempty" jsonschema:"YYYY-MM-DDTHH:MM, or a date for all day"`
	End      string   `json:"end,omitempty" jsonschema:"a time, or the last day; default: as long as before, or an hour"`
	Location string   `json:"location,omitempty"`
	Notes    string   `json:"notes,omitempty"`
	Repeat   string   `json:"repeat,omitempty" jsonschema:"for add: an RRULE like FREQ=WEEKLY;COUNT=6"`
	Invite   []string `json:"invite,omitempty" jsonschema:"addresses to send an invitation to; the owner is asked"`
	Calendar string   `json:"calendar,omitempty" jsonschema:"for add"`
}

// texts are the properties that were given.
func (a editArgs) texts() map[string]string {
	texts := map[string]string{}
	given := map[string]string{ical.PropSummary: a.Title, ical.PropLocation: a.Location, ical.PropDescription: a.Notes}
	for name, text := range given {
		if strings.TrimSpace(text) != "" {
			texts[name] = text
		}
	}
	return texts
}

// A plan is a change that has been worked out and not yet made.
type plan struct {
	source        source
	old           object
	text, summary string
	// listing is the event as the calendar tool will list it.
	listing string
	// needless means that the calendar is as wanted already.
	needless bool
	// outlook is the change to a Microsoft account, where text is only shown. final means that it has no undo.
	outlook *outlookWrite
	final   bool
}

// An editor is the calendar_edit of one run.
type editor struct {
	*Client
	ledger undo.Changes
	// plans passes each call's plan from its Preview to its Run.
	plans sync.Map
}

// Actions are the tools that change a calendar, if the config allows that.
func (c *Client) Actions(ledger undo.Changes) []agent.Tool {
	if !slices.ContainsFunc(c.sources, func(s source) bool { return s.Write }) {
		return nil
	}
	e := &editor{Client: c, ledger: ledger}
	tool := agent.NewTool("calendar_edit",
		"Add, move, change or cancel a calendar event, meeting or appointment.", e.run)
	tool.Preview, tool.Traits = e.preview, agent.TraitsFrom(e.traits)
	tool.Forms = []llm.Form{{
		Name: "add_event", Purpose: "put an appointment in the calendar", Effect: llm.Schedules, Rare: true,
		Fixed:  map[string]string{"action": "add"},
		Fields: []llm.Field{{Name: "title"}, {Name: "start", Hint: "YYYY-MM-DDTHH:MM", Dated: true}},
	}}
	return []agent.Tool{tool}
}

func (e *editor) traits(args editArgs) agent.Traits {
	var s source // It stays empty for a call that will be refused.
	adds := strings.EqualFold(args.Action, "add")
	if adds {
		s, _, _ = e.sourceCalled(args.Calendar)
	} else {
		s, _, _ = e.parseID(args.ID)
	}
	return agent.Traits{Outward: s.Write, Undoable: true, Destination: s.address(), Outside: !adds}
}

// preview works the change out, and says whether it may reach other people.
func (e *editor) preview(ctx context.Context, raw json.RawMessage) (preview agent.Preview, _ error) {
	args, err := agent.DecodeArgs[editArgs](raw)
	if err != nil {
		return preview, err
	}
	p, err := e.plan(ctx, args)
	if err != nil {
		return preview, err
	}
	if !p.needless && (hasGuests(p.old.text) || hasGuests(p.text) || p.outlook.tellsGuests()) {
		parts := []string{"calendar_edit", p.summary, args.Title, args.Location, args.Notes}
		preview = agent.Preview{Act: agent.TellsGuests, Text: strings.TrimSpace(strings.Join(parts, "\n"))}
		if p.final {
			preview.Note = "This cannot be undone."
		}
	}
	e.plans.Store(agent.InvocationFrom(ctx).Key(), p)
	return preview, nil
}

func (e *editor) run(ctx context.Context, args editArgs) (agent.Result, error) {
	stored, _ := e.plans.LoadAndDelete(agent.InvocationFrom(ctx).Key())
	p, planned := stored.(plan)
	switch {
	case !planned:
		return agent.Result{}, errors.New("internal error: the change was not worked out")
	case p.needless:
		return agent.Text("That is in the calendar already, so nothing was added."), nil
	}
	change := store.Change{Destroys: strings.EqualFold(args.Action, "cancel")}
	var err error
	if p.outlook != nil {
		err = p.source.outlook(e.loc).apply(ctx, e.ledger, change, *p.outlook)
	} else {
		err = p.source.apply(ctx, e.ledger, change, p.old, p.text)
	}
	if err != nil {
		return agent.Result{}, err
	}
	if !p.final {
		p.summary += "\nThe user can take it back with /undo."
	}
	return agent.Text(strings.TrimSpace(p.summary + "\n" + p.listing)), nil
}

func (e *editor) plan(ctx context.Context, args editArgs) (p plan, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	texts := args.Title + "\n" + args.Location + "\n" + args.Notes
	if len(texts) > maxTextBytes {
		return plan{}, fmt.Errorf("title, location and notes are longer than %d KiB; shorten them", maxTextBytes>>10)
	}
	if err := secret.RefusePlaceholder(texts); err != nil {
		return plan{}, err
	}
	if args.Invite, err = parseGuests(args.Invite); err != nil {
		return p, err
	}
	switch strings.ToLower(args.Action) {
	case "add":
		p, err = e.planAdd(ctx, args)
	case "change", "move":
		p, err = e.planChange(ctx, args, false)
	case "cancel":
		return e.planChange(ctx, editArgs{ID: args.ID, Scope: args.Scope}, true)
	default:
		return p, fmt.Errorf("there is no action %q; use add, change or cancel", clip.Line(args.Action, 40))
	}
	if args.Invite != nil { // The description of an event may be cut short, and the owner must see every address.
		p.summary += "\nInviting " + strings.Join(args.Invite, ", ")
	}
	return p, err
}
