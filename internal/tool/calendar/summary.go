package calendar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/text/clip"
)

// A listing has the start of an event's guests and description. One that was asked for by its words has them whole,
// as far as a result has room.
const (
	listedBytes = 300
	wholeBytes  = 5000
	linksBytes  = 1500
)

func (f *feed) summarize(c *ical.Component) string {
	text := cmp.Or(f.line(value(c, ical.PropSummary), 200), "(no title)")
	if strings.EqualFold(value(c, ical.PropStatus), "TENTATIVE") {
		text += " (tentative)"
	}
	if f.declined(c) {
		text += " (declined)"
	}
	if place := f.line(value(c, ical.PropLocation), 200); place != "" {
		text += " | at " + place
	}
	if linked := f.line(links(c), linksBytes); linked != "" {
		text += " | " + linked
	}
	parts := []string{text}
	var isCut bool
	for _, whole := range []string{f.people(c), value(c, ical.PropDescription)} {
		details := f.line(whole, wholeBytes)
		if len(f.words) == 0 && len(details) > listedBytes {
			details, isCut = clip.Short(details, listedBytes), true
		}
		if details != "" {
			parts = append(parts, details)
		}
	}
	text = strings.Join(parts, " | ")
	if isCut {
		text += " [query its title for the rest]"
	}
	return text
}

// links names an event's page, its calls and its attachments, each address once.
func links(c *ical.Component) string {
	var found []string
	seen := map[string]bool{"": true}
	for _, property := range slices.Concat([]string{ical.PropURL}, callProperties, []string{ical.PropAttach}) {
		label := cmp.Or(map[string]string{ical.PropURL: "link", ical.PropAttach: "attachment"}[property], "call")
		for _, prop := range c.Props[property] {
			address := unescape(prop.Value)
			if prop.Params.Get(ical.ParamEncoding) != "" { // The value is the file itself.
				address = "(not read)"
			}
			if !seen[address] {
				name := cmp.Or(prop.Params.Get("FILENAME"), prop.Params.Get("X-FILENAME"), prop.Params.Get("LABEL"))
				found = append(found, strings.TrimSpace(label+" "+name)+" "+address)
			}
			seen[address] = true
		}
	}
	return strings.Join(found, " | ")
}

// declined reports whether the calendar's owner has turned the invitation down. The owner's address is the login,
// or the calendar's name: Google names a person's calendar by it.
func (f *feed) declined(c *ical.Component) bool {
	return slices.ContainsFunc(c.Props[ical.PropAttendee], func(guest ical.Prop) bool {
		isGuest := func(own string) bool { return own != "" && strings.EqualFold(own, addressOf(guest)) }
		return answerOf(guest) == "declined" && slices.ContainsFunc([]string{f.Username, f.Name, f.title}, isGuest)
	})
}

// people names an event's organizer, and its guests with their answers.
func (f *feed) people(c *ical.Component) string {
	var parts, guests []string
	if organizer := c.Props.Get(ical.PropOrganizer); organizer != nil {
		parts = append(parts, "organizer "+f.person(*organizer))
	}
	for _, guest := range c.Props[ical.PropAttendee] {
		guests = append(guests, f.person(guest)+" ("+answerOf(guest)+")")
	}
	if guests != nil {
		parts = append(parts, "guests "+strings.Join(guests, ", "))
	}
	return strings.Join(parts, "; ")
}

func (f *feed) person(p ical.Prop) string {
	name, address := p.Params.Get(ical.ParamCommonName), addressOf(p)
	if f.namesOnly {
		if name == "" || strings.Contains(name, "@") { // Google gives the address as the name.
			return "somebody"
		}
		return name
	}
	if name == "" || address == "" || name == address {
		return cmp.Or(name, address)
	}
	return name + " <" + address + ">"
}

// addressOf returns "" for a person who has no mail address. iCloud gives it in a parameter.
func addressOf(p ical.Prop) string {
	if scheme, address, _ := strings.Cut(p.Value, ":"); strings.EqualFold(scheme, "mailto") {
		return strings.TrimSpace(address)
	}
	return p.Params.Get("EMAIL")
}

func answerOf(guest ical.Prop) string {
	answer := strings.ToLower(guest.Params.Get(ical.ParamParticipationStatus))
	if answer == "" || answer == "needs-action" {
		return "no answer"
	}
	return answer
}

// titleOf returns the name that a feed gives itself, ahead of its events.
func titleOf(data string) string {
	for line := range unfold(data) {
		switch {
		case propertyName(line) == "X-WR-CALNAME":
			return unescape(line[min(valueStart(line)+1, len(line)):])
		case strings.EqualFold(line, "BEGIN:VEVENT"):
			return ""
		}
	}
	return ""
}
