package connect

import (
	"cmp"
	"errors"
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/config"
)

// Account is an address's mail and calendar, as its owner has seen and confirmed them. A login goes to these servers,
// and nothing is looked up again. Only its secrets can name a variable, since the rest may come from a stranger's file.
type Account struct {
	Address string `json:"address"`
	// Username is the login name, if that is not the address. CalendarUser is the calendar's, if that differs again.
	Username     string `json:"username"`
	CalendarUser string `json:"calendar_user"`
	// A server that is empty is left out. Microsoft's sending and calendar go through Graph, and need none.
	IMAP         string `json:"imap"`
	SMTP         string `json:"smtp"`
	CalDAV       string `json:"caldav"`
	StartTLS     bool   `json:"starttls"`
	SMTPStartTLS bool   `json:"smtp_starttls"`
	CAFile       string `json:"ca_file"`
	// It has either a password or an app. An app that is saved already keeps its secret.
	Password string       `json:"password"`
	OAuth    config.OAuth `json:"oauth"`
	Write    bool         `json:"write"`
}

func (a Account) usesGraph() bool { return a.OAuth.Provider == config.Microsoft }

func (a Account) hasCalendar() bool { return a.CalDAV != "" || a.usesGraph() }

func (a Account) login() string { return cmp.Or(a.Username, a.Address) }

func (a Account) isMailbox(box config.Mailbox) bool {
	from, err := mail.ParseAddress(box.From)
	return strings.EqualFold(box.Username, a.Address) || err == nil && strings.EqualFold(from.Address, a.Address)
}

func (a Account) isCalendar(c config.Calendar) bool {
	named := strings.EqualFold(c.Username, a.Address) || strings.EqualFold(c.Name, a.Address)
	samePlace := c.CalDAV == a.CalDAV && c.Username == cmp.Or(a.CalendarUser, a.login())
	return (c.CalDAV != "" || c.IsGraph()) && (named || samePlace)
}

// savedAccount returns an address's account as the config has it, without its secrets.
func savedAccount(cfg *config.Config, address string) (a Account, found bool) {
	a.Address = address
	var password string
	if i := slices.IndexFunc(cfg.Tools.Calendars, a.isCalendar); i >= 0 {
		c := cfg.Tools.Calendars[i]
		a.CalDAV, a.CalendarUser, a.CAFile, a.OAuth, a.Write = c.CalDAV, c.Username, c.CAFile, c.OAuth, c.Write
		password, found = c.Password, true
	}
	if i := slices.IndexFunc(cfg.Tools.Mail, a.isMailbox); i >= 0 {
		box := cfg.Tools.Mail[i]
		if box.OAuth != a.OAuth || box.Password != password { // A calendar with its own login is left alone.
			a.CalDAV, a.CalendarUser, found = "", "", false
		}
		a.IMAP, a.Username, a.StartTLS, a.OAuth = box.Server, box.Username, box.StartTLS, box.OAuth
		a.SMTP, a.SMTPStartTLS, a.CAFile = box.SMTP.Server, box.SMTP.StartTLS, cmp.Or(box.CAFile, a.CAFile)
		a.Write = box.Write && (a.Write || !found) // Pressing Enter must not widen a right.
		found = true
	}
	a.OAuth.ClientSecret = ""
	return a, found
}

func (a Account) check() error {
	if _, _, err := splitAddress(a.Address); err != nil {
		return err
	}
	if err := a.CheckServers(); err != nil {
		return err
	}
	switch {
	case a.OAuth.IsSet() && a.OAuth.ClientID == "":
		return errors.New("give the client id of your app")
	case !a.OAuth.IsSet() && a.Password == "":
		return errors.New("give the password")
	}
	return nil
}

// spelt returns the account with its text as config.json has to spell it.
func (a Account) spelt() Account {
	for _, text := range []*string{
		&a.Address, &a.Username, &a.CalendarUser, &a.IMAP, &a.SMTP, &a.CalDAV, &a.CAFile,
		&a.OAuth.ClientID, &a.OAuth.Tenant, &a.OAuth.AuthURL, &a.OAuth.TokenURL, &a.OAuth.GraphURL,
	} {
		*text = config.Literal(*text)
	}
	return a
}

func (e *edit) setAccount(a Account) {
	if a.IMAP != "" {
		e.setMailbox(a)
	}
	if a.hasCalendar() {
		e.setCalendar(a)
	}
}

// setLogin gives a saved entry the account's password or app.
func (e *edit) setLogin(a Account, old config.OAuth, entry ...string) {
	e.set(a.Password, append(entry, "password")...)
	if a.OAuth.ClientSecret == "" {
		old.ClientSecret = ""
	}
	if a.OAuth.IsSet() {
		update(e, old, a.OAuth, append(entry, "oauth")...)
	} else {
		e.set("", append(entry, "oauth")...)
	}
}

// savedEntry is a mailbox or calendar that the config has already.
type savedEntry[T any] struct {
	old  T
	path []string
}

func (s savedEntry[T]) at(key string) []string { return append(slices.Clip(s.path), key) }

// setEntry adds an entry to a list under "tools", and returns nil. If the list has the account already, it renews the
// login and returns the saved entry, to be changed key by key so that its other settings and comments stay.
// The account's other folders or collections on the same server share the new login.
func setEntry[T any](e *edit, a Account, list string, saved []T, entry T,
	isOwn func(T) bool, loginOf func(T) (server string, app config.OAuth),
) (first *savedEntry[T]) {
	server, _ := loginOf(entry)
	for i, old := range saved {
		oldServer, oldApp := loginOf(old)
		if !isOwn(old) || first != nil && oldServer != server {
			continue
		}
		path := []string{"tools", list, strconv.Itoa(i)}
		e.setLogin(a, oldApp, path...)
		first = cmp.Or(first, &savedEntry[T]{old, path})
	}
	if first == nil {
		e.add(entry, "tools", list)
	}
	return first
}

func (e *edit) setMailbox(a Account) {
	box := config.Mailbox{
		Server: a.IMAP, Username: a.login(), Password: a.Password, OAuth: a.OAuth, CAFile: a.CAFile, Write: a.Write,
		StartTLS: a.StartTLS, Graph: a.usesGraph() && a.SMTP == "",
	}
	if a.SMTP != "" {
		box.SMTP = config.SMTP{Server: a.SMTP, StartTLS: a.SMTPStartTLS}
	}
	if box.Username != a.Address {
		box.Name, box.From = a.Address, a.Address
	}
	saved := setEntry(e, a, "mail", e.before.Tools.Mail, box, a.isMailbox,
		func(box config.Mailbox) (string, config.OAuth) { return box.Server, box.OAuth })
	if saved == nil {
		return
	}
	old := saved.old
	update(e, old.Server, box.Server, saved.at("server")...)
	update(e, old.Username, box.Username, saved.at("username")...)
	update(e, old.From, cmp.Or(old.From, box.From), saved.at("from")...)
	update(e, old.StartTLS, box.StartTLS, saved.at("starttls")...)
	update(e, old.CAFile, box.CAFile, saved.at("ca_file")...)
	update(e, old.Write, box.Write, saved.at("write")...)
	update(e, old.Graph, box.Graph, saved.at("graph")...)
	old.SMTP.Username, old.SMTP.Password = "", "" // A login of its own stays only with its server.
	update(e, old.SMTP, box.SMTP, saved.at("smtp")...)
}

func (e *edit) setCalendar(a Account) {
	c := config.Calendar{
		Name: a.Address, CalDAV: a.CalDAV, Username: cmp.Or(a.CalendarUser, a.login()), Password: a.Password,
		OAuth: a.OAuth, CAFile: a.CAFile, Write: a.Write,
	}
	saved := setEntry(e, a, "calendars", e.before.Tools.Calendars, c, a.isCalendar,
		func(c config.Calendar) (string, config.OAuth) { return c.CalDAV, c.OAuth })
	if saved == nil {
		return
	}
	update(e, saved.old.CalDAV, c.CalDAV, saved.at("caldav")...)
	update(e, saved.old.Username, c.Username, saved.at("username")...)
	update(e, saved.old.CAFile, c.CAFile, saved.at("ca_file")...)
	update(e, saved.old.Write, c.Write, saved.at("write")...)
}
