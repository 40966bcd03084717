package calendar

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/clip"
)

func (s source) mayWrite() error {
	if !s.Write {
		return fmt.Errorf(`calendar %s is read-only; `+
			`the owner can set "write": true on an account's calendar in config.json`, s.Name)
	}
	return nil
}

// sourceCalled reads "source", "source/collection", or a collection of the first source that may be changed.
func (c *Client) sourceCalled(name string) (_ source, collection string, err error) {
	for _, s := range c.sources {
		if head := clip.Head(name+"/", len(s.Name)+1); strings.EqualFold(head, s.Name+"/") {
			return s, strings.TrimPrefix(name[len(head)-1:], "/"), s.mayWrite()
		}
	}
	return c.sources[slices.IndexFunc(c.sources, func(s source) bool { return s.Write })], name, nil
}

func (c *Client) parseID(id string) (_ source, date time.Time, err error) {
	if parts := strings.Split(strings.TrimSpace(id), "."); len(parts) == 3 {
		number, _ := strconv.Atoi(parts[0])
		date, err = time.Parse(dateValue, parts[1])
		if err == nil && number >= 1 && number <= len(c.sources) {
			return c.sources[number-1], date, c.sources[number-1].mayWrite()
		}
	}
	return source{}, date, fmt.Errorf("%q is not an event's id; take one from the calendar tool", clip.Line(id, 40))
}

// feedFor lists a source's events in the 24 hours from a given time.
func (c *Client) feedFor(ctx context.Context, s source, from time.Time) (*feed, error) {
	f := &feed{source: s, local: c.loc, request: request{from: from, to: from.Add(day)}}
	if err := f.read(ctx, c.client); err != nil {
		return nil, fmt.Errorf("calendar %s: %w", s.Name, err)
	}
	return f, nil
}

// span parses the start and end in args. Whichever is missing comes from before, the event's old span, if any.
func (c *Client) span(args editArgs, before *span) (s span, err error) {
	isDate := func(text string) bool { return len(strings.TrimSpace(text)) == len(time.DateOnly) }
	if args.Start == "" && before != nil {
		s = *before
	} else {
		if s.start, err = c.parseTime(args.Start, 0); err != nil {
			return s, fmt.Errorf("start: %w", err)
		}
		s.allDay = isDate(args.Start)
		if s.allDay && before != nil && !before.allDay && args.End == "" {
			return s, errors.New("give the time of day as well; to make it all day, give dates for both start and end")
		}
	}
	dates := plainNotation(true, c.loc)
	switch sameKind := before != nil && before.allDay == s.allDay; {
	case args.End != "" && isDate(args.End) != s.allDay:
		return s, errors.New("start and end must both be times, or both be dates")
	case args.End != "":
		if s.end, err = c.parseTime(args.End, day); err != nil {
			return s, fmt.Errorf("end: %w", err)
		}
	case sameKind && s.allDay:
		s.end = dates.zone(dates.wall(s.start.Add(before.end.Sub(before.start))))
	case sameKind:
		s.end = s.start.Add(before.end.Sub(before.start))
	case s.allDay:
		s.end = dates.zone(dates.wall(s.start).Add(day))
	default:
		s.end = s.start.Add(usualLength)
	}
	if s.end.Before(s.start) || s.allDay && s.end.Equal(s.start) || s.start.Year() < 1900 || s.end.Year() > 2200 {
		return s, errors.New("end must be after start, and both between 1900 and 2200")
	}
	return s, nil
}

func (c *Client) planAdd(ctx context.Context, args editArgs) (p plan, err error) {
	if strings.TrimSpace(args.Title) == "" || args.Start == "" {
		return p, errors.New("add needs a title and a start")
	}
	when, err := c.span(args, nil)
	if err != nil {
		return p, err
	}
	var name string
	if p.source, name, err = c.sourceCalled(strings.TrimSpace(args.Calendar)); err != nil {
		return p, err
	}
	f, err := c.feedFor(ctx, p.source, when.start)
	if err != nil {
		return p, err
	}
	if p.old.in, err = chooseCollection(f.collections, name); err != nil {
		return p, err
	}
	guests, err := p.source.invitation(ctx, p.old.in, args.Invite)
	if err != nil {
		return p, err
	}
	uid := rand.Text()
	if p.text, err = c.newObject(uid, args, when, guests); err != nil {
		return p, err
	}
	p.old.url = p.old.in.url + uid + ".ics"
	added, err := c.preview(ctx, &p, when)
	if err != nil {
		return p, err
	}
	p.summary = "Added " + c.describe(added)
	if args.Repeat != "" {
		p.summary += ", repeating " + strings.Join(added.event.rules(), " ")
	}
	if p.source.IsGraph() {
		p.listing = "" // Its id depends on the one that Graph will give it.
		p.outlook, err = p.source.outlook(c.loc).planAdd(args, added, uid)
	}
	p.needless = slices.ContainsFunc(f.found, func(o occurrence) bool {
		return o.object.in == p.old.in && o.repeats() == added.repeats() && o.holds(added, args.Invite)
	})
	return p, err
}

// holds reports whether an event has the times, texts and guests of one that is to be added.
func (o occurrence) holds(added occurrence, guests []string) bool {
	for _, name := range []string{ical.PropSummary, ical.PropLocation, ical.PropDescription} {
		if value(o.event.Component, name) != value(added.event.Component, name) {
			return false
		}
	}
	var invited []string
	for _, guest := range o.event.Props[ical.PropAttendee] {
		invited = append(invited, addressOf(guest))
	}
	return o.start.Equal(added.start) && o.end.Equal(added.end) && o.allDay == added.allDay &&
		!slices.ContainsFunc(guests, func(address string) bool { return !hasAddress(invited, address) })
}

func chooseCollection(all []collection, name string) (collection, error) {
	var labels []string
	var fitting []collection
	for _, in := range all {
		if !in.readOnly {
			labels = append(labels, in.label)
			if name == "" || strings.EqualFold(name, in.name) {
				fitting = append(fitting, in)
			}
		}
	}
	switch {
	case labels == nil:
		return collection{}, errors.New("the server lets this login only read")
	case len(fitting) != 1:
		return collection{}, fmt.Errorf("set calendar to one of: %s", strings.Join(labels, ", "))
	}
	return fitting[0], nil
}

func (c *Client) newObject(uid string, args editArgs, at span, guests invitation) (string, error) {
	doc, e, n := ical.NewCalendar(), ical.NewEvent(), plainNotation(at.allDay, c.loc)
	if args.Repeat != "" {
		if !at.allDay && c.loc != time.UTC { // A series keeps its time of day when the clocks change.
			n = notation{zone: inLocation(c.loc), tzid: when.ZoneName(c.loc)}
			if n.tzid == "" { // A time with no zone is local to each reader, and an unknown zone may be read as UTC.
				return "", errUnnamedZone
			}
			doc.Children = append(doc.Children, definition(n.tzid, c.loc, at.start))
		}
		rule, err := c.newRule(args.Repeat, n, at.start)
		if err != nil {
			return "", err
		}
		setRaw(e.Component, ical.PropRecurrenceRule, rule)
	}
	setRaw(e.Component, ical.PropUID, uid)
	e.Props.SetDateTime(ical.PropDateTimeStamp, c.now().UTC())
	n.setTimes(e.Component, n.wall(at.start), at)
	for name, text := range args.texts() {
		setText(e.Component, name, text)
	}
	if err := guests.addTo(e.Component); err != nil {
		return "", err
	}
	doc.Children = append(doc.Children, e.Component)
	return encode(doc)
}

// newRule checks a rule, and writes its UNTIL as RFC 5545 wants it: a date for an all-day series, and in UTC for
// one that has a zone.
func (c *Client) newRule(text string, n notation, start time.Time) (string, error) {
	parts := strings.Split(strings.TrimPrefix(strings.ToUpper(strings.Trim(text, "; \r\n")), "RRULE:"), ";")
	for i, part := range parts {
		until, ok := strings.CutPrefix(strings.NewReplacer("-", "", ":", "").Replace(part), "UNTIL=")
		if !ok {
			continue
		}
		if n.isDate {
			until = clip.Head(until, len(dateValue))
		} else if wall, err := time.Parse(timeValue, clip.Head(until+"T235959", len(timeValue))); err == nil &&
			!strings.HasSuffix(until, "Z") {
			until = wall.Format(timeValue)
			if n.utc || n.tzid != "" {
				until = inLocation(c.loc)(wall).UTC().Format(timeValue) + "Z"
			}
		}
		parts[i] = "UNTIL=" + until
	}
	rule, first := strings.Join(parts, ";"), stamp{n.wall(start), n.zone, n.isDate}
	if strings.ContainsAny(rule, "\r\n") || strings.Contains(rule, "COUNT=") && strings.Contains(rule, "UNTIL=") {
		return "", errors.New("repeat is one rule, with COUNT or UNTIL but not both")
	}
	var walls []time.Time
	err := guard(func() (err error) { walls, err = new(expander).expand(rule, first, start, start); return err })
	if err != nil {
		return "", fmt.Errorf("repeat takes a rule like FREQ=WEEKLY;BYDAY=MO;COUNT=6, but %s",
			clip.Line(err.Error(), 150))
	}
	if !slices.ContainsFunc(walls, first.wall.Equal) {
		return "", fmt.Errorf("start, %s, is no date of that rule; give the first one", start.Format(dayLayout))
	}
	return rule, nil
}

// preview reads a plan's text as a listing will, and so also proves that the event comes out when it should.
func (c *Client) preview(ctx context.Context, p *plan, when span) (occurrence, error) {
	f := &feed{source: p.source, local: c.loc, request: request{from: when.start, to: when.start.Add(time.Second)}}
	err := f.addObject(ctx, &object{in: p.old.in, url: p.old.url, text: p.text})
	for _, o := range f.found {
		if o.start.Equal(when.start) && o.allDay == when.allDay {
			p.listing = c.entry(o)
			return o, err
		}
	}
	return occurrence{}, cmp.Or(err, errors.New("the event would not come out at that time, so nothing was changed; "+
		"choose another, or use a calendar program"))
}

func (c *Client) find(ctx context.Context, id string) (occurrence, error) {
	s, date, err := c.parseID(id)
	if err != nil {
		return occurrence{}, err
	}
	f, err := c.feedFor(ctx, s, date)
	if err != nil {
		return occurrence{}, err
	}
	i := slices.IndexFunc(f.found, func(o occurrence) bool { return o.id() == strings.TrimSpace(id) })
	if i < 0 {
		return occurrence{}, errors.New("that event has changed or is gone since it was listed; list it again" +
			f.notes())
	}
	return f.found[i], nil
}

func (c *Client) planChange(ctx context.Context, args editArgs, cancel bool) (plan, error) {
	scope, moves := strings.ToLower(args.Scope), args.Start+args.End != ""
	switch {
	case !cancel && args.Repeat != "":
		return plan{}, errors.New("to change how an event repeats, add a new one and cancel this one")
	case !cancel && !moves && len(args.texts())+len(args.Invite) == 0:
		return plan{}, errors.New("give a new start, end, title, location or notes, or people to invite")
	}
	at, err := c.find(ctx, args.ID)
	if err != nil {
		return plan{}, err
	}
	if at.repeats() && scope != "one" && scope != "series" {
		return plan{}, errors.New(`that event repeats; set scope to "one" for this date or "series" for all dates`)
	}
	p, whole, what := plan{source: at.series.source, old: *at.object}, at.repeats() && scope == "series", c.describe(at)
	if whole {
		what = "all dates of " + what
	} else if at.repeats() {
		what = "only " + what
	}
	p.summary = "Cancelled " + what
	when := span{at.start, at.end, at.allDay}
	var to *span
	if moves {
		if when, err = c.span(args, &when); err != nil {
			return p, err
		}
		to = &when
	}
	switch {
	case p.source.IsGraph() && cancel:
		err = p.source.outlook(c.loc).planCancel(ctx, &p, at, whole)
	case p.source.IsGraph():
		err = p.source.outlook(c.loc).planChange(ctx, &p, at, whole, to, args)
	case !cancel:
		p.text, err = c.changedObject(ctx, at, whole, to, args)
	case at.repeats() && !whole:
		p.text, err = c.withoutDate(at)
	}
	if err != nil || cancel {
		return p, err
	}
	changed, err := c.preview(ctx, &p, when)
	if p.source.IsGraph() && whole {
		p.listing = "" // Graph gives the dates of a moved series new ids.
	}
	if err == nil {
		p.summary = "Changed " + what + "\nto " + c.describe(changed)
	}
	return p, err
}

// withoutDate is a CalDAV object with one date of its series cancelled.
func (c *Client) withoutDate(at occurrence) (string, error) {
	r, err := revise(at, slices.MaxFunc([]time.Time{at.end, c.now()}, time.Time.Compare), c.now())
	if err != nil {
		return "", err
	}
	r.cancelOne()
	return r.text()
}

// changedObject is a CalDAV object as a call changes it. A nil `to` keeps the event's time.
func (c *Client) changedObject(
	ctx context.Context, at occurrence, whole bool, to *span, args editArgs,
) (string, error) {
	guests, err := at.series.invitation(ctx, at.object.in, args.Invite)
	if err != nil {
		return "", err
	}
	r, err := revise(at, slices.MaxFunc([]time.Time{at.end, orZero(to).end, c.now()}, time.Time.Compare), c.now())
	if err != nil {
		return "", err
	}
	var only *ical.Component
	if whole {
		err = r.changeSeries(to, args.texts())
	} else {
		only = r.changeOne(to, args.texts())
	}
	if err := cmp.Or(err, r.invite(guests, only)); err != nil {
		return "", err
	}
	return r.text()
}
