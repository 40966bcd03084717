package calendar

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"github.com/emersion/go-ical"

	"github.com/vigil/vigil/internal/text/clip"
)

const maxInvited = 50

var errNotOrganizer = errors.New("only an event's organizer can invite people to it")

// parseGuests returns bare addresses, each once, so that the owner is shown exactly who is written to.
func parseGuests(entries []string) (addresses []string, err error) {
	for _, entry := range entries {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		list, err := mail.ParseAddressList(entry)
		if err != nil {
			return nil, fmt.Errorf("invite takes addresses like bo@example.com, not %q", clip.Line(entry, 60))
		}
		for _, guest := range list {
			if strings.ContainsAny(guest.Address, " \t\"?,;") { // A mailto: address would read these otherwise.
				return nil, fmt.Errorf("a calendar cannot invite %q", clip.Line(guest.Address, 60))
			}
			if !hasAddress(addresses, guest.Address) {
				addresses = append(addresses, guest.Address)
			}
			if len(addresses) > maxInvited {
				return nil, fmt.Errorf("invite at most %d people at once", maxInvited)
			}
		}
	}
	return addresses, nil
}

func hasAddress(addresses []string, address string) bool {
	return slices.ContainsFunc(addresses, func(a string) bool { return strings.EqualFold(a, address) })
}

func personProp(kind, name, address string) *ical.Prop {
	prop := ical.NewProp(kind)
	prop.Value = "mailto:" + clip.Line(address, 300)
	if name != "" { // A parameter cannot hold a quotation mark.
		prop.Params.Set(ical.ParamCommonName, strings.ReplaceAll(clip.Line(name, 200), `"`, "'"))
	}
	return prop
}

// An invitation adds guests to CalDAV events. The server writes to them if the organizer is one of its own addresses.
type invitation struct{ guests, own []string }

// invitation asks the server for the account's addresses, the username first. One that has none sends no invitations.
func (s source) invitation(ctx context.Context, in collection, guests []string) (invitation, error) {
	if guests == nil || s.IsGraph() {
		return invitation{guests, []string{s.Username}}, nil
	}
	server, err := s.connect()
	if err != nil {
		return invitation{}, err
	}
	defer server.close()
	found, err := server.ask(ctx, "PROPFIND", in.url, "0", findAddresses)
	if err == nil && len(found) > 0 && found[0].Principal != "" {
		found, err = server.ask(ctx, "PROPFIND", found[0].Principal, "0", findAddresses)
	}
	if err != nil {
		return invitation{}, fmt.Errorf("calendar %s: %w", s.Name, err)
	}
	var own []string
	for _, r := range found {
		for _, href := range r.Addresses {
			if address := addressOf(ical.Prop{Value: strings.TrimSpace(href)}); address != "" {
				own = append(own, address)
			}
		}
	}
	if own == nil {
		return invitation{}, fmt.Errorf("calendar %s: its server sends no invitations, or knows no mail address of "+
			"this account; leave invite out, and tell the guests by mail", s.Name)
	}
	if hasAddress(own, s.Username) {
		own = slices.Insert(own, 0, s.Username)
	}
	return invitation{guests, own}, nil
}

// organize makes the account the organizer of an event that has none.
func (i invitation) organize(c *ical.Component) error {
	organizer := c.Props.Get(ical.PropOrganizer)
	switch {
	case i.guests == nil:
	case organizer == nil:
		c.Props.Set(personProp(ical.PropOrganizer, "", i.own[0]))
	case !hasAddress(i.own, addressOf(*organizer)):
		return errNotOrganizer
	}
	return nil
}

func (i invitation) addTo(c *ical.Component) error {
	c.Props[ical.PropAttendee] = slices.Clone(c.Props[ical.PropAttendee]) // A new override shares its master's.
	for _, address := range i.guests {
		invited := func(p ical.Prop) bool { return strings.EqualFold(addressOf(p), address) }
		if !slices.ContainsFunc(c.Props[ical.PropAttendee], invited) {
			guest := personProp(ical.PropAttendee, "", address)
			guest.Params.Set(ical.ParamParticipationStatus, "NEEDS-ACTION")
			guest.Params.Set(ical.ParamRSVP, "TRUE")
			c.Props.Add(guest)
		}
	}
	if len(c.Props[ical.PropAttendee]) == 0 {
		c.Props.Del(ical.PropAttendee)
	}
	return i.organize(c)
}

// invite adds guests to one event of the object, or with nil to all. All get the organizer, as RFC 6638 demands.
func (r *revision) invite(i invitation, only *ical.Component) (err error) {
	for _, e := range r.doc.Events() {
		if only == nil || only == e.Component {
			err = i.addTo(e.Component)
		} else {
			err = i.organize(e.Component)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
