package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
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
	dav, err := url.Parse(a.CalDAV)
	switch {
	case a.IMAP == "" && !a.hasCalendar():
		return errors.New("name a mail server, a calendar server or both")
	case a.OAuth.IsSet() && a.OAuth.ClientID == "":
		return errors.New("give the client id of your app")
	case !a.OAuth.IsSet() && a.Password == "":
		return errors.New("give the password")
	case a.CalDAV != "" && (err != nil || dav.Scheme != "https" && !isLoopback(dav.Hostname())):
		return errors.New("the calendar's address must start with https://, so that the login is not sent in the clear")
	}
	return nil
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

// spelt returns the account with its text as config.json has to spell it.
func (a Account) spelt() Account {
	for _, text := range []*string{
		&a.Address, &a.Username, &a.CalendarUser, &a.IMAP, &a.SMTP, &a.CalDAV, &a.CAFile,
		&a.OAuth.ClientID, &a.OAuth.Tenant, &a.OAuth.AuthURL, &a.OAuth.TokenURL, &a.OAuth.GraphURL,
	} {
		*text = Literal(*text)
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

// setMailbox adds the mailbox, or changes the saved one key by key, so that its other settings and comments stay.
func (e *edit) setMailbox(a Account) {
	box := config.Mailbox{
		Server: a.IMAP, Username: a.login(), Password: a.Password, OAuth: a.OAuth, CAFile: a.CAFile, Write: a.Write,
		StartTLS: a.StartTLS || strings.HasSuffix(a.IMAP, ":143"), Graph: a.usesGraph() && a.SMTP == "",
	}
	if a.SMTP != "" {
		box.SMTP = config.SMTP{Server: a.SMTP, StartTLS: a.SMTPStartTLS}
	}
	if box.Username != a.Address {
		box.Name, box.From = a.Address, a.Address
	}
	first := slices.IndexFunc(e.before.Tools.Mail, a.isMailbox)
	if first < 0 {
		e.add(box, "tools", "mail")
		return
	}
	for i, old := range e.before.Tools.Mail {
		if i == first || a.isMailbox(old) && old.Server == a.IMAP { // Another folder shares the login.
			e.setLogin(a, old.OAuth, "tools", "mail", strconv.Itoa(i))
		}
	}
	old := e.before.Tools.Mail[first]
	at := func(key string) []string { return []string{"tools", "mail", strconv.Itoa(first), key} }
	update(e, old.Server, box.Server, at("server")...)
	update(e, old.Username, box.Username, at("username")...)
	update(e, old.From, cmp.Or(old.From, box.From), at("from")...)
	update(e, old.StartTLS, box.StartTLS, at("starttls")...)
	update(e, old.CAFile, box.CAFile, at("ca_file")...)
	update(e, old.Write, box.Write, at("write")...)
	update(e, old.Graph, box.Graph, at("graph")...)
	old.SMTP.Username, old.SMTP.Password = "", "" // A login of its own stays only with its server.
	update(e, old.SMTP, box.SMTP, at("smtp")...)
}

// setCalendar is setMailbox for the calendar.
func (e *edit) setCalendar(a Account) {
	c := config.Calendar{
		Name: a.Address, CalDAV: a.CalDAV, Username: cmp.Or(a.CalendarUser, a.login()), Password: a.Password,
		OAuth: a.OAuth, CAFile: a.CAFile, Write: a.Write,
	}
	first := slices.IndexFunc(e.before.Tools.Calendars, a.isCalendar)
	if first < 0 {
		e.add(c, "tools", "calendars")
		return
	}
	for i, old := range e.before.Tools.Calendars {
		if i == first || a.isCalendar(old) && old.CalDAV == a.CalDAV { // Another collection shares the login.
			e.setLogin(a, old.OAuth, "tools", "calendars", strconv.Itoa(i))
		}
	}
	old := e.before.Tools.Calendars[first]
	at := func(key string) []string { return []string{"tools", "calendars", strconv.Itoa(first), key} }
	update(e, old.CalDAV, c.CalDAV, at("caldav")...)
	update(e, old.Username, c.Username, at("username")...)
	update(e, old.CAFile, c.CAFile, at("ca_file")...)
	update(e, old.Write, c.Write, at("write")...)
}

// Connection is an account on its way into the config. Close it when done.
type Connection struct {
	// SignIn is nil for an account with a password. Show its URL, and give it any address that is pasted.
	SignIn *signin.Attempt

	home    config.Home
	account Account
	// trial is the draft config, with no account but this one.
	trial *config.Config
}

// Begin checks an account's settings, and starts its sign-in if it has an app. It contacts nobody.
func Begin(home config.Home, a Account) (*Connection, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	_, cfg, err := draft(home, func(e *edit) { e.setAccount(a.spelt()) })
	if err != nil {
		return nil, err
	}
	uses := signin.UsesOf(a.login(), cfg.Tools)
	cfg.Tools.Mail = firstOf(cfg.Tools.Mail, a.IMAP != "", a.isMailbox)
	cfg.Tools.Calendars = firstOf(cfg.Tools.Calendars, a.hasCalendar(), a.isCalendar)
	c := &Connection{home: home, account: a, trial: cfg}
	if !a.OAuth.IsSet() {
		return c, nil
	}
	var app config.OAuth // As loaded, it has the secret.
	for _, box := range cfg.Tools.Mail {
		app = box.OAuth
	}
	for _, calendar := range cfg.Tools.Calendars {
		app = calendar.OAuth
	}
	c.SignIn, err = signin.Begin(a.login(), app, uses...)
	return c, err
}

func firstOf[T any](list []T, wanted bool, matches func(T) bool) []T {
	if i := slices.IndexFunc(list, matches); wanted && i >= 0 {
		return list[i : i+1]
	}
	return nil
}

// Close stops waiting for the browser.
func (c *Connection) Close() {
	if c.SignIn != nil {
		c.SignIn.Close()
	}
}

// Finish waits for the sign-in, tries each server and saves the account. It returns a line on what was done.
// The first refusal ends it, since some providers lock an account after a few.
func (c *Connection) Finish(ctx context.Context) (string, error) {
	a, saved := c.account, signin.Store{Home: c.home}
	trial := saved
	var login *signin.Unsaved
	if c.SignIn != nil {
		var err error
		if login, err = c.SignIn.Wait(ctx); err != nil {
			return "", fmt.Errorf("%w\nNothing was saved", Masked(c.trial, err))
		}
		trial = login.Trial(saved)
	}
	for _, check := range accountChecks(c.trial, trial, true) {
		if _, err := check.Try(ctx); err != nil {
			return "", fmt.Errorf("%w\nNothing was saved", Masked(c.trial, err))
		}
	}
	if login != nil { // First, so that the daemon never finds an account that is not signed in.
		if err := login.Save(ctx, saved); err != nil {
			return "", err
		}
	}
	if err := save(c.home, func(e *edit) { e.setAccount(a.spelt()) }); err != nil {
		return "", err
	}
	what, may := "mail and calendar", "only read"
	if a.IMAP == "" {
		what = "calendar"
	} else if !a.hasCalendar() {
		what = "mail"
	}
	if a.Write {
		may = "read and write"
	}
	return fmt.Sprintf("Connected %s. Vigil may %s its %s.", a.Address, may, what), nil
}
