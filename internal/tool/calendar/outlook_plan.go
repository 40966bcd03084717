package calendar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/schedule/when"
)

// An outlookWrite is a change as Graph takes it. With no old event it makes one, and with none wanted it deletes.
type outlookWrite struct {
	calendar, key string
	old           *outlookEvent
	wanted        *outlookFields
}

// set takes the texts and guests of a call.
func (f *outlookFields) set(args editArgs) {
	texts := args.texts()
	if title, given := texts[ical.PropSummary]; given {
		f.Subject = new(strings.TrimSpace(title))
	}
	if place, given := texts[ical.PropLocation]; given {
		f.Location, f.Locations = &outlookPlace{DisplayName: strings.TrimSpace(place)}, nil
	}
	if notes, given := texts[ical.PropDescription]; given {
		f.Body = outlookBody{"text", strings.TrimSpace(notes)}
	}
	f.Attendees = slices.Clone(f.Attendees)
	for _, address := range args.Invite {
		if !slices.ContainsFunc(f.Attendees, func(g outlookGuest) bool { return g.is(address) }) {
			guest := outlookGuest{Type: "required"}
			guest.Email.Address = address
			f.Attendees = append(f.Attendees, guest)
		}
	}
}

// planAdd translates a new event, which added describes.
func (o outlook) planAdd(args editArgs, added occurrence, key string) (_ *outlookWrite, err error) {
	var wanted outlookFields
	wanted.set(args)
	zoneName := "UTC"
	if rules := added.event.rules(); rules != nil {
		// A series keeps its time of day when the clocks change, so it needs the zone's name.
		if zoneName = when.ZoneName(o.local); zoneName == "" {
			return nil, errUnnamedZone
		}
		if wanted.Recurrence, err = recurrenceOf(rules[0], added.event.start); err != nil {
			return nil, err
		}
	}
	wanted.setSpan(span{added.start, added.end, added.allDay}, zoneName, o.local)
	return &outlookWrite{calendar: added.object.in.url, key: key, wanted: &wanted}, nil
}

// target reads the event that a call changes: the one that was listed, or its whole series.
func (o outlook) target(ctx context.Context, at occurrence, whole bool) (*outlookWrite, error) {
	listed := at.object.outlook
	id := listed.ID
	if whole {
		id = listed.SeriesID
	}
	old, err := o.get(ctx, id)
	switch {
	case err != nil:
		return nil, fmt.Errorf("calendar %s: %w", o.Name, err)
	case old == nil || !whole && old.ETag != listed.ETag:
		return nil, errChanged
	}
	return &outlookWrite{calendar: at.object.in.url, key: old.key(), old: old}, nil
}

// planCancel refuses what an undo could not bring back, unless there are guests: then the owner is asked, and told.
func (o outlook) planCancel(ctx context.Context, p *plan, at occurrence, whole bool) (err error) {
	if p.outlook, err = o.target(ctx, at, whole); err != nil {
		return err
	}
	old := p.outlook.old
	if old.hasGuests() {
		p.final = true
		return nil
	}
	intricate, err := o.hasExceptions(ctx, old)
	unknownZone := old.Recurrence != nil && zoneCalled(old.Zone) == nil
	if err == nil && (intricate || unknownZone || old.HasAttachments || old.Meeting.JoinURL != "") {
		return errors.New("an undo could not bring back its attachments, online meeting, time zone or changed dates; " +
			"ask the user to cancel it in Outlook")
	}
	return err
}

func (e outlookEvent) hasGuests() bool { return len(e.Attendees) > 0 || !e.IsOrganizer }

// planChange fills in a plan's write, and its text for the date that was listed. A nil `to` keeps the event's time.
func (o outlook) planChange(ctx context.Context, p *plan, at occurrence, whole bool, to *span, args editArgs) error {
	w, err := o.target(ctx, at, whole)
	switch {
	case err != nil:
		return err
	case args.Invite != nil && !w.old.IsOrganizer:
		return errNotOrganizer
	case strings.TrimSpace(args.Notes) != "" && w.old.Meeting.JoinURL != "":
		return errors.New("its notes hold its online meeting, which new ones would end; change them in Outlook")
	}
	listed := *at.object.outlook
	w.wanted = new(w.old.outlookFields)
	w.wanted.set(args)
	listed.set(args)
	if to != nil {
		listed.setSpan(*to, "UTC", o.local)
		if whole {
			err = o.moveSeries(ctx, w, at, *to)
		} else {
			w.wanted.setSpan(*to, "UTC", o.local)
		}
	}
	if err == nil {
		p.outlook = w
		p.text, err = listed.ics(o.Username, o.local)
	}
	return err
}

// moveSeries shifts a series in its own wall-clock time, so that one date comes to be at `to`.
func (o outlook) moveSeries(ctx context.Context, w *outlookWrite, at occurrence, to span) error {
	intricate, err := o.hasExceptions(ctx, w.old) // Outlook would drop them.
	if err != nil {
		return err
	}
	n := notation{zone: zoneCalled(w.old.Zone)}
	if intricate || n.zone == nil || w.old.Recurrence == nil || to.allDay != at.allDay {
		return errIntricate
	}
	if to.allDay {
		n = plainNotation(true, o.local)
	}
	first, err := time.Parse(outlookLayout, w.old.Start.DateTime)
	if err != nil {
		return err
	}
	moved := first.Add(n.wall(to.start).Sub(n.wall(at.start)))
	days := int(moved.Truncate(day).Sub(first.Truncate(day)) / day)
	if w.wanted.Recurrence, err = w.old.Recurrence.shifted(first, days); err != nil {
		return err
	}
	start := n.zone(moved)
	w.wanted.setSpan(span{start, start.Add(to.end.Sub(to.start)), to.allDay}, w.old.Zone, o.local)
	return nil
}

// tellsGuests looks at what is written, since a series may have guests that the listed date has not.
func (w *outlookWrite) tellsGuests() bool { return w != nil && w.old != nil && w.old.hasGuests() }
