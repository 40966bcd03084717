package calendar

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"
)

const outlookLayout = "2006-01-02T15:04:05"

// outlookEvent is an event as Graph gives it.
type outlookEvent struct {
	outlookFields
	ID   string `json:"id"`
	ETag string `json:"@odata.etag"`
	// SeriesID is set on one date of a series.
	SeriesID string `json:"seriesMasterId"`
	// Zone is the one in which it was made, by its Windows or IANA name.
	Zone           string         `json:"originalStartTimeZone"`
	IsCancelled    bool           `json:"isCancelled"`
	IsOrganizer    bool           `json:"isOrganizer"`
	HasAttachments bool           `json:"hasAttachments"`
	Organizer      outlookGuest   `json:"organizer"`
	Response       outlookAnswer  `json:"responseStatus"`
	Meeting        outlookMeeting `json:"onlineMeeting"`
	Extended       []extended     `json:"singleValueExtendedProperties"`
}

// outlookFields are those that can be written. A request leaves out the ones that are zero.
type outlookFields struct {
	Subject    *string            `json:"subject,omitzero"`
	Body       outlookBody        `json:"body,omitzero"`
	Location   *outlookPlace      `json:"location,omitzero"`
	Locations  []outlookPlace     `json:"locations,omitzero"`
	Start      outlookTime        `json:"start,omitzero"`
	End        outlookTime        `json:"end,omitzero"`
	IsAllDay   *bool              `json:"isAllDay,omitzero"`
	Recurrence *outlookRecurrence `json:"recurrence,omitzero"`
	Attendees  []outlookGuest     `json:"attendees,omitzero"`

	// Vigil changes none of these. They come back with an event whose cancelling is undone.
	Categories      []string `json:"categories,omitzero"`
	Importance      string   `json:"importance,omitzero"`
	Sensitivity     string   `json:"sensitivity,omitzero"`
	ShowAs          string   `json:"showAs,omitzero"`
	IsReminderOn    *bool    `json:"isReminderOn,omitzero"`
	ReminderMinutes *int     `json:"reminderMinutesBeforeStart,omitzero"`
}

type outlookBody struct {
	ContentType string `json:"contentType"`
	Content     string `json:"content"`
}

type outlookPlace struct {
	DisplayName string          `json:"displayName"`
	Email       string          `json:"locationEmailAddress,omitzero"`
	URI         string          `json:"locationUri,omitzero"`
	Address     json.RawMessage `json:"address,omitzero"`
	Coordinates json.RawMessage `json:"coordinates,omitzero"`
}

type outlookTime struct {
	DateTime string `json:"dateTime"`
	TimeZone string `json:"timeZone"`
}

type outlookGuest struct {
	Email struct {
		Name    string `json:"name,omitzero"`
		Address string `json:"address"`
	} `json:"emailAddress"`
	Type   string        `json:"type,omitzero"`
	Status outlookAnswer `json:"status,omitzero"`
}

type outlookAnswer struct {
	Response string `json:"response"`
}

type outlookMeeting struct {
	JoinURL string `json:"joinUrl"`
}

// extended is a property of an app's own.
type extended struct {
	ID    string `json:"id"`
	Value string `json:"value"`
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}

// zoneCalled returns nil for a name that is not known.
func zoneCalled(name string) zone {
	if z := named(name); z != nil {
		return z
	}
	return named(windowsZone(name))
}

// span reads an event's times. Those of an all-day one are dates, whichever zone they name.
func (f outlookFields) span(local *time.Location) (s span, err error) {
	s.allDay = orZero(f.IsAllDay)
	read := func(t outlookTime) (time.Time, error) {
		wall, err := time.Parse(outlookLayout, t.DateTime)
		if s.allDay {
			return inLocation(local)(wall.Round(day)), err
		}
		z := zoneCalled(t.TimeZone)
		if z == nil {
			return wall, fmt.Errorf("its time zone %q is unknown", t.TimeZone)
		}
		return z(wall), err
	}
	if s.start, err = read(f.Start); err == nil {
		s.end, err = read(f.End)
	}
	return s, err
}

// setSpan writes times in a zone that zoneCalled knows.
func (f *outlookFields) setSpan(s span, zoneName string, local *time.Location) {
	n := notation{zone: zoneCalled(zoneName)}
	if s.allDay {
		n = plainNotation(true, local)
	}
	f.Start = outlookTime{n.wall(s.start).Format(outlookLayout), zoneName}
	f.End = outlookTime{n.wall(s.end).Format(outlookLayout), zoneName}
	f.IsAllDay = &s.allDay
}

// ics writes the event as the rest of the package reads events. One date of a series stands alone, as an override.
func (e outlookEvent) ics(username string, local *time.Location) (string, error) {
	when, err := e.span(local)
	if err != nil {
		return "", err
	}
	doc, c, n := ical.NewCalendar(), ical.NewEvent().Component, plainNotation(when.allDay, local)
	setRaw(c, ical.PropUID, "outlook")
	c.Props.SetDateTime(ical.PropDateTimeStamp, time.Unix(0, 0).UTC())
	n.setTimes(c, n.wall(when.start), when)
	if e.SeriesID != "" {
		c.Props.Set(n.prop(ical.PropRecurrenceID, n.wall(when.start)))
	}
	setText(c, ical.PropSummary, orZero(e.Subject))
	setText(c, ical.PropLocation, orZero(e.Location).DisplayName)
	setText(c, ical.PropDescription, e.Body.Content)
	setText(c, ical.PropURL, e.Meeting.JoinURL)
	if e.IsCancelled {
		setRaw(c, ical.PropStatus, "CANCELLED")
	} else if e.Response.Response == "tentativelyAccepted" {
		setRaw(c, ical.PropStatus, "TENTATIVE")
	}
	guests := slices.Clone(e.Attendees)
	if !e.IsOrganizer { // Only the organizer's copy has the guests' answers, so the owner's own is put in.
		var own outlookGuest
		own.Email.Address, own.Status = username, e.Response
		guests = append(slices.DeleteFunc(guests, func(g outlookGuest) bool { return g.is(username) }), own)
	}
	if len(guests) > 0 {
		c.Props.Set(personProp(ical.PropOrganizer, e.Organizer.Email.Name, e.Organizer.Email.Address))
	}
	answers := map[string]string{"accepted": "ACCEPTED", "declined": "DECLINED", "tentativelyAccepted": "TENTATIVE"}
	for _, guest := range guests {
		prop := personProp(ical.PropAttendee, guest.Email.Name, guest.Email.Address)
		prop.Params.Set(ical.ParamParticipationStatus, cmp.Or(answers[guest.Status.Response], "NEEDS-ACTION"))
		c.Props.Add(prop)
	}
	doc.Children = append(doc.Children, c)
	return encode(doc)
}

func (g outlookGuest) is(address string) bool { return strings.EqualFold(g.Email.Address, address) }

// withoutAnswers is the fields as far as an edit changes them. A guest's answer is no edit.
func (f outlookFields) withoutAnswers() outlookFields {
	guests := []outlookGuest{}
	for _, guest := range f.Attendees {
		guest.Status = outlookAnswer{}
		guests = append(guests, guest)
	}
	f.Attendees = guests
	return f
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // These types all have a JSON form.
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

// difference is the request that turns from into to. It holds nothing else, because Outlook writes to the guests about
// what it is sent, and drops a series' exceptions when it is sent its times.
func difference(from, to outlookFields) (patch outlookFields) {
	from, to = from.withoutAnswers(), to.withoutAnswers()
	if orZero(from.Subject) != orZero(to.Subject) {
		patch.Subject = new(orZero(to.Subject))
	}
	if from.Body != to.Body {
		patch.Body = to.Body
	}
	switch {
	case sameJSON(from.Location, to.Location):
	case len(to.Locations) > 1:
		patch.Locations = to.Locations
	default:
		patch.Location = new(orZero(to.Location))
	}
	if from.Start != to.Start || from.End != to.End || orZero(from.IsAllDay) != orZero(to.IsAllDay) ||
		!sameJSON(from.Recurrence, to.Recurrence) {
		patch.Start, patch.End, patch.IsAllDay, patch.Recurrence = to.Start, to.End, to.IsAllDay, to.Recurrence
	}
	if !sameJSON(from.Attendees, to.Attendees) {
		patch.Attendees = to.Attendees
	}
	return patch
}
