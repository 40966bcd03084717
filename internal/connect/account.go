package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool"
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

// Connection is an account on its way into the config. Close it when done.
type Connection struct {
	// SignIn is nil for an account with a password. Show its URL, and give it any address that is pasted.
	SignIn *signin.Attempt

	home    config.Home
	account Account
	// trial is the draft config, with no account but this one.
	trial *config.Config
	// leftAlone names a part of the account that is saved already, and is left out this time.
	leftAlone string
}

// Begin checks an account's settings, and starts its sign-in if it has an app. It contacts nobody.
func Begin(home config.Home, a Account) (*Connection, error) {
	a = a.completed()
	if err := a.check(); err != nil {
		return nil, err
	}
	_, cfg, err := draft(home, func(e *edit) { e.setAccount(a.spelt()) })
	if err != nil {
		return nil, err
	}
	uses := signin.UsesOf(a.login(), cfg.Tools)
	c := &Connection{home: home, account: a, trial: cfg}
	if a.IMAP == "" && slices.ContainsFunc(cfg.Tools.Mail, a.isMailbox) {
		c.leftAlone = "mail"
	} else if !a.hasCalendar() && slices.ContainsFunc(cfg.Tools.Calendars, a.isCalendar) {
		c.leftAlone = "calendar"
	}
	cfg.Tools.Mail = firstOf(cfg.Tools.Mail, a.IMAP != "", a.isMailbox)
	cfg.Tools.Calendars = firstOf(cfg.Tools.Calendars, a.hasCalendar(), a.isCalendar)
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
		_, err := check.Try(ctx)
		if errors.Is(err, tool.ErrUntrusted) { // It holds no secret, and the terminal acts on it.
			return "", fmt.Errorf("%w\nGive your own server's certificate file with --ca-file, or More settings "+
				"on the page.\nNothing was saved", err)
		}
		if err != nil {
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
	return c.summary(), nil
}

func (c *Connection) summary() string {
	a := c.account
	what, may := "mail and calendar", "only read"
	if a.IMAP == "" {
		what = "calendar"
	} else if !a.hasCalendar() {
		what = "mail"
	}
	if a.Write {
		may = "read and write"
	}
	text := fmt.Sprintf("Connected %s. Vigil may %s its %s.", a.Address, may, what)
	if a.Write && a.IMAP != "" && a.SMTP == "" && !a.usesGraph() {
		text += " It cannot send mail without a sending server."
	}
	if c.leftAlone != "" {
		text += " Its " + c.leftAlone + " stays connected, with the login and rights that it had."
	}
	return text
}
