// This file tries an account, and saves it if it works.

package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool"
)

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
