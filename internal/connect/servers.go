// This file reads an account's servers as a person types them.

package connect

import (
	"errors"
	"net/url"
	"strings"

	"github.com/vigil/vigil/internal/text/address"
)

// completed returns the account with what its servers imply. A standard port decides how TLS begins, whatever a saved
// or proposed server had.
func (a Account) completed() Account {
	if a.CalDAV != "" && !strings.Contains(a.CalDAV, "://") {
		a.CalDAV = "https://" + a.CalDAV
	}
	a.StartTLS = strings.HasSuffix(a.IMAP, ":143") || a.StartTLS && !strings.HasSuffix(a.IMAP, ":993")
	a.SMTPStartTLS = a.SMTPStartTLS && !strings.HasSuffix(a.SMTP, ":465")
	return a
}

// CheckServers contacts nobody and needs no login, so it can be done before a person goes to fetch one.
// Its errors do not repeat a server, since that may be a password in the wrong place.
func (a Account) CheckServers() error {
	const notInHost = "/@ "
	switch {
	case a.IMAP == "" && !a.hasCalendar():
		return errors.New("name a mail server, a calendar server or both")
	case a.IMAP == "" && a.SMTP != "":
		return errors.New("a sending server needs a mail server (IMAP) too; name one, or leave both out")
	case strings.ContainsAny(a.IMAP, notInHost):
		return errors.New("the mail server must be a host, like imap.example.com or imap.example.com:993")
	case strings.ContainsAny(a.SMTP, notInHost):
		return errors.New("the sending server must be a host, like smtp.example.com or smtp.example.com:587")
	case a.CalDAV == "":
		return nil
	}
	dav, err := url.Parse(a.completed().CalDAV)
	switch {
	case err != nil || dav.Hostname() == "":
		return errors.New("the calendar's address must be like https://dav.example.com")
	case dav.User != nil: // The address is shown again.
		return errors.New("leave the login out of the calendar's address; it is asked for separately")
	case dav.Scheme != "https" && (dav.Scheme != "http" || !address.IsLoopback(dav.Hostname())):
		return errors.New("the calendar's address must start with https://, so that the login is not sent in the clear")
	}
	return nil
}
