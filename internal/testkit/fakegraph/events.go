package fakegraph

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	mainCalendar = "main/calendar="
	layout       = "2006-01-02T15:04:05"
	extended     = "singleValueExtendedProperties"
)

var writable = strings.Fields("subject body location locations start end isAllDay recurrence attendees categories " +
	"importance sensitivity showAs isReminderOn reminderMinutesBeforeStart " + extended)

// required has the fields that each type of pattern and range must have.
var required = map[any][]string{
	"daily": {"interval"}, "weekly": {"interval", "daysOfWeek", "firstDayOfWeek"},
	"absoluteMonthly": {"interval", "dayOfMonth"}, "relativeMonthly": {"interval", "daysOfWeek"},
	"absoluteYearly": {"interval", "dayOfMonth", "month"}, "relativeYearly": {"interval", "daysOfWeek", "month"},
	"noEnd": {"startDate"}, "endDate": {"startDate", "endDate"}, "numbered": {"startDate", "numberOfOccurrences"},
}

// An event is a single one, a series or one date of a series. Its fields are as they were written.
type event struct {
	id      string
	version int
	fields  Object
	// dates has the exceptions of a series by their ids. A cancelled one has no fields.
	dates  map[string]*event
	series *event
}

func object(value any) Object {
	o, _ := value.(Object)
	return o
}

func list(value any) []any {
	l, _ := value.([]any)
	return l
}

// timeOf knows the IANA zones, and one of Windows.
func timeOf(value any) (time.Time, error) {
	name := strings.Replace(fmt.Sprint(object(value)["timeZone"]), "W. Europe Standard Time", "Europe/Berlin", 1)
	loc, err := time.LoadLocation(name)
	if err != nil {
		return time.Time{}, err
	}
	return time.ParseInLocation(layout, fmt.Sprint(object(value)["dateTime"]), loc)
}

func (e *event) span() (start, end time.Time) {
	start, _ = timeOf(e.fields["start"]) // Both were checked when they were written.
	end, _ = timeOf(e.fields["end"])
	return start, end
}

// Put adds an event as Outlook would, from JSON that may also have fields which cannot be written.
// If there is one with the same subject, that is edited instead.
func (s *Server) Put(fields string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var given Object
	if err := json.Unmarshal([]byte(fields), &given); err != nil {
		panic(err)
	}
	for _, e := range s.events {
		if e.fields["subject"] == given["subject"] {
			maps.Copy(e.fields, given)
			e.version++
			return
		}
	}
	s.add(given)
}

func (s *Server) add(fields Object) *event {
	s.serial++
	e := &event{id: fmt.Sprintf("AAMk/%d=", s.serial), fields: fields, dates: map[string]*event{}}
	s.events = append(s.events, e)
	return e
}

// instances returns an event's dates in its first two years.
func (e *event) instances() (dates []*event) {
	pattern, span := object(object(e.fields["recurrence"])["pattern"]), object(object(e.fields["recurrence"])["range"])
	if pattern == nil {
		return []*event{e}
	}
	first, end := e.span()
	interval, _ := pattern["interval"].(float64)
	for days, count := 0, 0.0; days < 730 && span["numberOfOccurrences"] != count; days++ {
		start := first.AddDate(0, 0, days)
		if span["type"] == "endDate" && start.Format(time.DateOnly) > fmt.Sprint(span["endDate"]) {
			break
		}
		weekly := pattern["type"] == "weekly" && days/7%int(interval) == 0 &&
			slices.Contains(list(pattern["daysOfWeek"]), any(strings.ToLower(start.Weekday().String())))
		if !weekly && (pattern["type"] != "daily" || days%int(interval) != 0) {
			continue
		}
		count++
		date := &event{id: e.id + start.Format("20060102"), fields: maps.Clone(e.fields), series: e}
		delete(date.fields, "recurrence")
		zone := object(e.fields["start"])["timeZone"]
		date.fields["start"] = Object{"dateTime": start.Format(layout), "timeZone": zone}
		date.fields["end"] = Object{"dateTime": end.AddDate(0, 0, days).Format(layout), "timeZone": zone}
		if date = cmp.Or(e.dates[date.id], date); date.fields != nil {
			dates = append(dates, date)
		}
	}
	return dates
}

func (e *event) etag() string {
	return fmt.Sprintf(`W/"%d.%d"`, cmp.Or(e.series, e).version, e.version)
}

// show gives times in UTC, the dates of an all-day event as they are, and a body as HTML unless text is preferred.
func (e *event) show(r *http.Request) Object {
	shown := Object{
		"id": e.id, "@odata.etag": e.etag(), "isOrganizer": true, "attendees": []any{}, "isAllDay": false,
		"showAs": "busy", "location": Object{"displayName": ""}, "onlineMeeting": nil, "recurrence": nil,
		"originalStartTimeZone": object(e.fields["start"])["timeZone"],
		"organizer":             Object{"emailAddress": Object{"address": "ann@example.com"}},
	}
	maps.Copy(shown, e.fields)
	if e.series != nil {
		shown["seriesMasterId"] = e.series.id
	}
	for _, name := range []string{"start", "end"} {
		t, _ := timeOf(e.fields[name])
		if e.fields["isAllDay"] != true {
			t = t.UTC()
		}
		shown[name] = Object{"dateTime": t.Format(layout + ".0000000"), "timeZone": "UTC"}
	}
	text, _ := object(e.fields["body"])["content"].(string)
	text = strings.TrimSuffix(strings.TrimPrefix(text, "<html>"), "</html>")
	shown["body"] = Object{"contentType": "html", "content": "<html>" + text + "</html>"}
	if r.Header.Get("Prefer") == `outlook.body-content-type="text"` {
		shown["body"] = Object{"contentType": "text", "content": text}
	}
	if !strings.HasPrefix(r.FormValue("$expand"), extended+"($filter=id eq 'String {") {
		delete(shown, extended)
	}
	return shown
}

func (s *Server) view(r *http.Request) (int, Object) {
	from, err := time.Parse(time.RFC3339, r.FormValue("startDateTime"))
	to, otherErr := time.Parse(time.RFC3339, r.FormValue("endDateTime"))
	if err != nil || otherErr != nil {
		return refuse(http.StatusBadRequest, "ErrorInvalidParameter", "This request requires a time window.")
	}
	var found []Object
	for _, e := range s.events {
		for _, date := range e.instances() {
			start, end := date.span()
			if r.PathValue("calendar") == mainCalendar && start.Before(to) && end.After(from) {
				found = append(found, date.show(r))
			}
		}
	}
	return s.page(r, found)
}

func (s *Server) filter(r *http.Request) (int, Object) {
	var found []Object
	for _, e := range s.events {
		for _, p := range list(e.fields[extended]) {
			const form = extended + "/Any(ep: ep/id eq '%s' and ep/value eq '%s')"
			if r.FormValue("$filter") == fmt.Sprintf(form, object(p)["id"], object(p)["value"]) {
				found = append(found, e.show(r))
			}
		}
	}
	return s.page(r, found)
}

func (s *Server) withEvent(serve func(*http.Request, *event) (int, Object)) handler {
	return func(r *http.Request) (int, Object) {
		for _, series := range s.events {
			for _, e := range append(series.instances(), series) {
				if e.id != r.PathValue("id") {
					continue
				}
				if match := r.Header.Get("If-Match"); match != "" && match != e.etag() {
					return refuse(http.StatusPreconditionFailed, "ErrorIrreconcilableConflict", "It has changed.")
				}
				return serve(r, e)
			}
		}
		return refuse(http.StatusNotFound, "ErrorItemNotFound", "The specified object was not found in the store.")
	}
}

func (s *Server) get(r *http.Request, e *event) (int, Object) {
	if !strings.Contains(r.FormValue("$select"), "cancelledOccurrences") {
		return http.StatusOK, e.show(r)
	}
	cancelled, changed := []string{}, []Object{}
	for id, date := range e.dates {
		if date.fields == nil {
			cancelled = append(cancelled, id)
		} else if r.FormValue("$expand") == "exceptionOccurrences" {
			changed = append(changed, date.show(r))
		}
	}
	return http.StatusOK, Object{"cancelledOccurrences": cancelled, "exceptionOccurrences": changed}
}

// merged returns old with a request's fields, or says what is wrong with them.
func merged(r *http.Request, old Object) (given, all Object, problem string) {
	if json.NewDecoder(r.Body).Decode(&given) != nil || r.Header.Get("Content-Type") != "application/json" {
		return nil, nil, "the body is not JSON"
	}
	all = maps.Clone(old)
	for name, value := range given {
		if !slices.Contains(writable, name) {
			return nil, nil, name + " cannot be written"
		}
		all[name] = value
	}
	start, err := timeOf(all["start"])
	end, otherErr := timeOf(all["end"])
	switch {
	case err != nil || otherErr != nil || end.Before(start):
		return nil, nil, "the times are not valid"
	case all["isAllDay"] == true && start.Format(time.TimeOnly)+end.Format(time.TimeOnly) != "00:00:0000:00:00":
		return nil, nil, "an all-day event must begin and end at midnight"
	}
	for name, part := range object(all["recurrence"]) {
		needs, known := required[object(part)["type"]]
		if !known || slices.ContainsFunc(needs, func(field string) bool { return object(part)[field] == nil }) ||
			name == "range" && object(part)["startDate"] != start.Format(time.DateOnly) {
			return nil, nil, "the recurrence's " + name + " is not valid"
		}
	}
	return given, all, ""
}

func guestsOf(fields Object) (addresses []string) {
	for _, guest := range list(fields["attendees"]) {
		addresses = append(addresses, fmt.Sprint(object(object(guest)["emailAddress"])["address"]))
	}
	return addresses
}

// tell writes to the guests as Exchange does: to all, unless only the list of guests has changed.
func (s *Server) tell(before, after Object, onlyGuests bool) {
	for _, address := range guestsOf(after) {
		if !slices.Contains(guestsOf(before), address) {
			s.told = append(s.told, "invite "+address)
		} else if !onlyGuests {
			s.told = append(s.told, "update "+address)
		}
	}
	for _, address := range guestsOf(before) {
		if !slices.Contains(guestsOf(after), address) {
			s.told = append(s.told, "cancel "+address)
		}
	}
}

func (s *Server) create(r *http.Request) (int, Object) {
	_, fields, problem := merged(r, Object{})
	switch {
	case r.PathValue("calendar") != mainCalendar:
		return refuse(http.StatusForbidden, "ErrorAccessDenied", "Access is denied.")
	case problem != "":
		return refuse(http.StatusBadRequest, "ErrorInvalidRequest", problem)
	}
	s.tell(nil, fields, false)
	return http.StatusCreated, s.add(fields).show(r)
}

func (s *Server) update(r *http.Request, e *event) (int, Object) {
	given, fields, problem := merged(r, e.fields)
	if problem != "" {
		return refuse(http.StatusBadRequest, "ErrorInvalidRequest", problem)
	}
	s.tell(e.fields, fields, len(given) == 1 && given["attendees"] != nil)
	e.fields = fields
	e.version++
	if e.series != nil {
		e.series.dates[e.id] = e
	} else if given["start"] != nil || given["recurrence"] != nil {
		clear(e.dates)
	}
	return http.StatusOK, e.show(r)
}

func (s *Server) remove(_ *http.Request, e *event) (int, Object) {
	s.tell(e.fields, nil, false)
	if e.series != nil {
		e.series.dates[e.id] = &event{}
	}
	s.events = slices.DeleteFunc(s.events, func(other *event) bool { return other == e })
	return http.StatusNoContent, nil
}
