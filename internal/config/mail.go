package config

import (
	"cmp"
	"net/mail"
	"net/url"
	"slices"
	"strings"
)

// Mailbox is an IMAP account, reached over TLS.
type Mailbox struct {
	Name     string `json:"name,omitempty" jsonschema:"What the agent calls this account."`
	Server   string `json:"server" jsonschema:"A host, or a host and port."`
	Username string `json:"username" jsonschema:"The login name."`
	Password string `json:"password,omitempty" jsonschema:"The password, or an app password. Set this or oauth."`
	OAuth    OAuth  `json:"oauth,omitzero" jsonschema:"The app with which a Google or Microsoft account signs in."`
	Folder   string `json:"folder,omitempty" jsonschema:"Default: INBOX."`
	StartTLS bool   `json:"starttls,omitempty" jsonschema:"Connect in the clear and then switch to TLS."`
	CAFile   string `json:"ca_file,omitempty" jsonschema:"A certificate to trust besides the system's."`
	Write    bool   `json:"write,omitempty" jsonschema:"Let the agent save drafts, mark, move and archive, and send if smtp or graph is set. Default: false."`
	From     string `json:"from,omitempty" jsonschema:"The sender of drafts and sent mail: an address, with or without a name. Default: the username."`
	SMTP     SMTP   `json:"smtp,omitzero" jsonschema:"The server that sends this account's mail."`
	Graph    bool   `json:"graph,omitempty" jsonschema:"Send a Microsoft account's mail through Graph, in place of smtp. Default: false."`
}

// SMTP is a server that takes mail for sending, over TLS.
type SMTP struct {
	Server   string `json:"server,omitempty" jsonschema:"A host, or a host and port. The port is 465, or 587 with starttls."`
	StartTLS bool   `json:"starttls,omitempty" jsonschema:"Connect in the clear and then switch to TLS. Ports 587 and 25 always do."`
	Username string `json:"username,omitempty" jsonschema:"Default: the account's."`
	Password string `json:"password,omitempty" jsonschema:"Default: the account's."`
}

// Calendar is an ICS feed or file, a CalDAV account, or a Microsoft account.
type Calendar struct {
	Name       string `json:"name,omitempty" jsonschema:"What the agent calls this calendar."`
	URL        string `json:"url,omitempty" jsonschema:"Address of an ICS feed. Set one of url, path and caldav."`
	Path       string `json:"path,omitempty" jsonschema:"An ICS file."`
	CalDAV     string `json:"caldav,omitempty" jsonschema:"Address of a CalDAV server, whose calendars are then found, or of one calendar on it."`
	Username   string `json:"username,omitempty" jsonschema:"The login name."`
	Password   string `json:"password,omitempty" jsonschema:"The CalDAV password, or an app password."`
	OAuth      OAuth  `json:"oauth,omitzero" jsonschema:"The app with which a Google or Microsoft account signs in. Microsoft's calendar needs no address."`
	Collection string `json:"collection,omitempty" jsonschema:"The name of the one calendar of an account to use. Default: all."`
	CAFile     string `json:"ca_file,omitempty" jsonschema:"A certificate to trust for CalDAV besides the system's."`
	Write      bool   `json:"write,omitempty" jsonschema:"Let the agent add, change and cancel an account's events. Default: false."`
	Private    bool   `json:"private,omitempty" jsonschema:"Keep it from shared routes."`
}

func checkMail(p *problems, boxes []Mailbox) {
	for i, box := range boxes {
		path := item("tools.mail", i)
		if strings.ContainsAny(box.Server, "/@ ") {
			p.add(path+".server", `must be a host, like "imap.example.com" or "imap.example.com:993"`)
		}
		if box.Password == "" && !box.OAuth.IsSet() {
			p.add(path+".password", "is missing; add it, or sign in with `vigil connect`")
		}
		if box.Graph && (box.OAuth.Provider != Microsoft || box.SMTP != SMTP{}) {
			p.add(path+".graph", `takes the place of "smtp", for an account whose "oauth" is Microsoft's`)
		}
		if box.Name != "" &&
			slices.ContainsFunc(boxes[:i], func(other Mailbox) bool { return other.Name == box.Name }) {
			p.add(path+".name", "is used twice; give each account a name of its own")
		}
		if box.SMTP != (SMTP{}) && (box.SMTP.Server == "" || strings.ContainsAny(box.SMTP.Server, "/@ ")) {
			p.add(path+".smtp.server", `must be a host, like "smtp.example.com" or "smtp.example.com:587"`)
		}
		if _, err := mail.ParseAddress(cmp.Or(box.From, box.Username)); err != nil && (box.Write || box.From != "") {
			p.add(path+".from", `must be the account's address, like "ann@example.com" or "Ann Lee <ann@example.com>"`)
		}
	}
}

func checkCalendars(p *problems, calendars []Calendar) {
	for i, c := range calendars {
		path := item("tools.calendars", i)
		sources := slices.DeleteFunc([]string{c.URL, c.Path, c.CalDAV}, func(s string) bool { return s == "" })
		if c.IsGraph() {
			if len(sources) > 0 {
				p.add(path, `a Microsoft calendar is reached through Graph; remove "url", "path" and "caldav"`)
			}
			continue
		}
		if len(sources) != 1 {
			p.add(path, `needs either "url" or "path", or else "caldav"`)
		}
		p.checkURL(path+".url", c.URL, "webcal", "webcals")
		p.checkURL(path+".caldav", c.CalDAV)
		switch u, err := url.Parse(c.CalDAV); {
		case c.CalDAV == "" && (c.Write || c.OAuth.IsSet() || c.Username+c.Password+c.Collection+c.CAFile != ""):
			p.add(path, `a feed or file is only read, with no login; put the address of a CalDAV server in "caldav"`)
		case err == nil && u.User != nil:
			p.add(path+".caldav", `must not hold the login; use "username" and "password"`)
		}
	}
}
