// This file is `vigil connect`.

package setup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strconv"

	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool"
)

// Connect finds an address's servers, asks for what is missing, and saves the account once its login works.
// given has the address, and the settings that are too rare to be asked for.
func Connect(ctx context.Context, home config.Home, given connect.Account, in io.Reader, out io.Writer) error {
	cfg, err := config.Load(home)
	if err != nil {
		return err
	}
	plan, err := connect.NewFinder().Find(ctx, cfg, given.Address)
	if err != nil {
		return err
	}
	d := newDialogue(ctx, in, out)
	d.say("%s", plan.Source)
	way := d.chooseWay(plan.Ways)
	for i, step := range way.Steps {
		d.say("  %d. %s", i+1, step)
	}
	a := way.Account
	a.CAFile = cmp.Or(given.CAFile, a.CAFile)
	if app := &a.OAuth; app.IsSet() {
		app.AuthURL = cmp.Or(given.OAuth.AuthURL, app.AuthURL)
		app.TokenURL = cmp.Or(given.OAuth.TokenURL, app.TokenURL)
		app.GraphURL = cmp.Or(given.OAuth.GraphURL, app.GraphURL)
	}
	return d.connectAccount(home, a)
}

// connectAccount lets a person mend a refused account, and offers their last answers again. A script gets the error,
// since its further lines answer other questions.
func (d *dialogue) connectAccount(home config.Home, a connect.Account) error {
	for {
		signInShown, err := d.tryAccount(home, &a)
		if err == nil || d.err != nil || d.terminal < 0 || signInShown || d.ctx.Err() != nil {
			return err
		}
		d.sayRefused(err)
		if errors.Is(err, tool.ErrUntrusted) {
			a.CAFile = d.askCertificate(a.CAFile)
		}
	}
}

// askCertificate returns the absolute path of a file that can be used, or "" for none.
func (d *dialogue) askCertificate(usual string) (path string) {
	_ = d.until(func() (err error) { // The dialogue keeps its failure.
		path = d.ask("A certificate file to trust", cmp.Or(usual, "none"))
		if path == "none" {
			path = ""
			return nil
		}
		if path, err = filepath.Abs(path); err == nil {
			_, err = tool.TrustedRoots(path)
		}
		return err
	})
	return path
}

func (d *dialogue) tryAccount(home config.Home, a *connect.Account) (signInShown bool, err error) {
	d.confirmServers(a)
	if err := cmp.Or(d.err, a.CheckServers()); err != nil {
		return false, err
	}
	d.askLogin(a)
	a.Write = d.confirm("May Vigil write: sort mail, change events, and send mail that you approve?", a.Write)
	if d.err != nil {
		return false, d.err
	}
	connection, err := connect.Begin(home, *a)
	if err != nil {
		return false, err
	}
	defer connection.Close()
	if connection.SignIn != nil {
		d.showSignIn(connection.SignIn)
	}
	done, err := connection.Finish(d.ctx)
	if err == nil {
		d.say("%s\nTry: vigil ask \"What is in my inbox, and what is on this week?\"", done)
	}
	return connection.SignIn != nil, err
}

// showSignIn ends the questions, since the input now waits for a pasted address.
func (d *dialogue) showSignIn(attempt *signin.Attempt) {
	d.say("Open this link in a browser, on any device:\n\n%s\n\n"+
		"On another device it ends at a page that does not load. Then paste that page's whole address here.",
		terminal.Printable(attempt.URL))
	go takePasted(attempt.Redirect, d.in, d.out)
}

func (d *dialogue) chooseWay(ways []connect.Way) (way connect.Way) {
	if len(ways) == 1 {
		d.say("%s.", ways[0].Title)
		return ways[0]
	}
	for i, way := range ways {
		d.say("%d: %s", i+1, way.Title)
	}
	_ = d.until(func() error { // The dialogue keeps its failure.
		n, _ := strconv.Atoi(d.ask("Which way", "1"))
		if n < 1 || n > len(ways) {
			return errors.New("type its number")
		}
		way = ways[n-1]
		return nil
	})
	return way
}

// confirmServers shows every server that will get the login, and asks for them if they are unknown or wrong.
func (d *dialogue) confirmServers(a *connect.Account) {
	type setting struct {
		title string
		value *string
	}
	settings := []setting{{"Mail server (IMAP)", &a.IMAP}}
	if a.OAuth.Provider == config.Microsoft {
		d.say("Sending and the calendar go through %s.", cmp.Or(a.OAuth.GraphURL, "Microsoft Graph"))
	}
	if a.OAuth.Provider != config.Microsoft || a.SMTP != "" {
		settings = append(settings, setting{"Sending server (SMTP)", &a.SMTP})
	}
	if a.OAuth.Provider != config.Microsoft {
		settings = append(settings, setting{"Calendar address (CalDAV)", &a.CalDAV})
	}
	if a.IMAP+a.CalDAV != "" && a.CheckServers() == nil {
		for _, s := range settings {
			d.say("%s: %s", s.title, strconv.QuoteToASCII(cmp.Or(*s.value, "none")))
		}
		if d.confirm("Log in to these servers?", true) {
			return
		}
	}
	for _, s := range settings {
		if *s.value = d.ask(s.title, cmp.Or(*s.value, "none")); *s.value == "none" {
			*s.value = ""
		}
	}
}

func (d *dialogue) askLogin(a *connect.Account) {
	if !a.OAuth.IsSet() {
		if a.IMAP != "" {
			if a.CalendarUser == a.Username { // It follows a name that is corrected.
				a.CalendarUser = ""
			}
			a.Username = d.ask("Login name", cmp.Or(a.Username, a.Address))
		}
		if a.CalDAV != "" {
			a.CalendarUser = d.ask("Login name for the calendar", cmp.Or(a.CalendarUser, a.Username, a.Address))
		}
		a.Password = typedSecret(d.askSecret("Password", ""))
		return
	}
	saved := a.OAuth.ClientID
	a.OAuth.ClientID = d.ask("Client id", saved)
	switch {
	case a.OAuth.Provider == config.Microsoft:
		a.OAuth.Tenant = d.ask("Tenant id (only for an app of one organisation)", a.OAuth.Tenant)
	case a.OAuth.ClientID == saved:
		typed := typedSecret(d.askSecret("Client secret (empty keeps the saved one)", ""))
		a.OAuth.ClientSecret = cmp.Or(typed, a.OAuth.ClientSecret)
	default:
		a.OAuth.ClientSecret = typedSecret(d.askSecret("Client secret", ""))
	}
}
