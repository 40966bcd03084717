package connect

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/internal/testkit/servers"
)

const addr = "ann@example.test"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T, tools string) config.Home {
	home := config.Home(t.TempDir())
	text := "{\n  // My model.\n  \"models\": [{\"provider\": \"llama.cpp\"}],\n  \"tools\": {" + tools + "}\n}\n"
	must(t, os.WriteFile(home.ConfigFile(), []byte(text), 0o600))
	return home
}

func configText(t *testing.T, home config.Home) string {
	text, err := os.ReadFile(home.ConfigFile())
	must(t, err)
	return string(text)
}

func connectAccount(t *testing.T, home config.Home, a Account) error {
	c, err := Begin(home, a)
	if err != nil {
		return err
	}
	defer c.Close()
	if c.SignIn != nil {
		must(t, c.SignIn.Paste(fakeidentity.Consent(t, c.SignIn.URL)))
	}
	_, err = c.Finish(t.Context())
	return err
}

func wantRefused(t *testing.T, home config.Home, a Account, want string) {
	t.Helper()
	before := configText(t, home)
	err := connectAccount(t, home, a)
	said := fmt.Sprint(err)
	if !strings.Contains(said, want) || a.Password != "" && strings.Contains(said, a.Password) {
		t.Errorf("got %v, want %q and no password", err, want)
	}
	logins, _ := filepath.Glob(filepath.Join(home.State(), "logins", "*.json"))
	if configText(t, home) != before || len(logins) > 0 {
		t.Errorf("something was saved after %v", err)
	}
}

// again returns the account as a second `vigil connect` offers it.
func again(t *testing.T, home config.Home) Account {
	cfg, err := config.Load(home)
	must(t, err)
	plan, err := Finder{}.Find(t.Context(), cfg, addr)
	must(t, err)
	a := plan.Ways[0].Account
	if a.Password+a.OAuth.ClientSecret != "" {
		t.Error("a saved secret is offered")
	}
	return a
}

func TestAPasswordIsSavedOnlyIfItWorks(t *testing.T) {
	imap, dav := servers.StartDovecot(t), servers.StartRadicale(t)
	dav.AddCalendar("home")
	home := newHome(t, `"calendars": [
		{"name": "bins", "path": "bins.ics"}, // Tuesdays.
	]`)
	a := Account{
		Address: addr, IMAP: imap.TLS, CalDAV: dav.URL, CalendarUser: servers.CalendarUser, CAFile: imap.CAFile,
		Password: servers.Password,
	}
	smtp := servers.StartSMTP(t, imap)
	withLogin := "https://ann:" + a.Password + "@127.0.0.1"
	for want, spoil := range map[string]func(*Account){
		"mail account ann@example.test: the login was refused": func(a *Account) { a.Password = "wrong-horse" },
		"calendar ann@example.test":                            func(a *Account) { a.CalendarUser = "bo" },
		"not sent in the clear":                                func(a *Account) { a.CalDAV = "http://dav.test" },
		"must be a host":                                       func(a *Account) { a.IMAP = "imaps://x" },
		"the sending server must be":                           func(a *Account) { a.SMTP = "smtp://x" },
		"needs a mail server":                                  func(a *Account) { a.IMAP, a.SMTP = "", "smtp.test" },
		"leave the login out":                                  func(a *Account) { a.CalDAV = withLogin },
		"does not answer as an IMAP server":                    func(a *Account) { a.IMAP = smtp.TLS },
		"--ca-file, or More settings":                          func(a *Account) { a.CAFile = "" },
	} {
		spoilt := a
		spoil(&spoilt)
		wantRefused(t, home, spoilt, want)
	}
	must(t, connectAccount(t, home, a))
	first := configText(t, home)
	if !strings.Contains(first, "// My model.") || !strings.Contains(first, `"bins.ics"}, // Tuesdays.`) {
		t.Error("a comment is lost or has moved")
	}
	a = again(t, home)
	a.Password = servers.Password
	must(t, connectAccount(t, home, a))
	if second := configText(t, home); second != first {
		t.Errorf("connecting again changed the config to\n%s", second)
	}
}

func TestServersAreReadAsTheyAreTyped(t *testing.T) {
	home := newHome(t, `"mail": [{"server": "imap.test:143", "starttls": true, "username": "ann@example.test",
		"password": "old", "smtp": {"server": "smtp.test:587", "starttls": true}}]`)
	a := again(t, home)
	a.IMAP, a.SMTP, a.CalDAV = "imap.test:993", "smtp.test:465", "dav.test:8443/dav"
	a.Password = "new"
	c, err := Begin(home, a)
	must(t, err)
	if box := c.trial.Tools.Mail[0]; box.StartTLS || box.SMTP.StartTLS {
		t.Error("STARTTLS is kept for a port that begins with TLS")
	}
	if got := c.trial.Tools.Calendars[0].CalDAV; got != "https://dav.test:8443/dav" {
		t.Errorf("the calendar is at %s", got)
	}
}

func TestConnectingAgainRenewsSharedLoginsAndSaysWhatItLeft(t *testing.T) {
	home := newHome(t, `"mail": [
		{"name": "inbox", "server": "imap.test", "username": "ann@example.test", "password": "old"},
		{"name": "bills", "server": "imap.test", "username": "ann@example.test", "password": "old", "folder": "Bills"},
		{"name": "other", "server": "other.test", "username": "ann@example.test", "password": "old"}
	], "calendars": [{"caldav": "https://dav.test", "username": "ann@example.test", "password": "old"}]`)
	a := Account{Address: addr, IMAP: "imap.test", Password: "new", Write: true}
	_, cfg, err := draft(home, func(e *edit) { e.setAccount(a) })
	must(t, err)
	for i, want := range []string{"new", "new", "old"} {
		if box := cfg.Tools.Mail[i]; box.Password != want || box.Write != (i == 0) {
			t.Errorf("%s has the %s password, and write is %t", box.Name, box.Password, box.Write)
		}
	}
	c, err := Begin(home, a)
	must(t, err)
	for _, want := range []string{"cannot send mail", "Its calendar stays connected"} {
		if !strings.Contains(c.summary(), want) {
			t.Errorf("%q lacks %q", c.summary(), want)
		}
	}
}

func TestAPasswordFollowsNoRedirectToAnotherSite(t *testing.T) {
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the other server was contacted")
	}))
	defer other.Close()
	shown := httptest.NewTLSServer(
		http.RedirectHandler(strings.Replace(other.URL, "127.0.0.1", "localhost", 1), http.StatusFound))
	defer shown.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: shown.Certificate().Raw})
	must(t, os.WriteFile(caFile, certificate, 0o600))
	a := Account{Address: addr, CalDAV: shown.URL, CAFile: caFile, Password: servers.Password}
	wantRefused(t, newHome(t, ""), a, "the server points to https://localhost")
	a.CAFile = ""
	wantRefused(t, newHome(t, ""), a, "--ca-file, or More settings")
}

func TestAPublishedNameCannotReadAVariable(t *testing.T) {
	t.Setenv("SOME_KEY", "its-value")
	a := Account{Address: addr, IMAP: "imap.test", Username: "${SOME_KEY}", Password: "${SOME_KEY}"}
	c, err := Begin(newHome(t, ""), a)
	must(t, err)
	if box := c.trial.Tools.Mail[0]; box.Username != "${SOME_KEY}" || box.Password != "its-value" {
		t.Errorf("the login is %s with %s", box.Username, box.Password)
	}
}

func TestASignInIsSavedOnlyIfItWorksAndCanBeMended(t *testing.T) {
	identity := fakeidentity.New(t, config.Google)
	imap, dav := servers.StartDovecotWithOAuth(t, identity), servers.StartRadicale(t)
	dav.AddCalendar("home")
	home := newHome(t, "")
	a := Account{
		Address: addr, IMAP: imap.TLS, CalDAV: dav.AsGoogle(t, identity), CAFile: imap.CAFile, OAuth: identity.App,
		Write: true,
	}
	type behaviour = fakeidentity.Behaviour
	for want, spoil := range map[string]func(*behaviour){
		"organisation blocks":        func(b *behaviour) { b.AtConsent.Code = "admin_policy_enforced" },
		"lacks consent":              func(b *behaviour) { b.AtConsent.Code = "consent_required" },
		"a permission was not given": func(b *behaviour) { b.Unticked = "https://mail.google.com/" },
		"made as " + addr:            func(b *behaviour) { b.SignsInAs = "bo@example.test" },
	} {
		identity.Set(spoil)
		wantRefused(t, home, a, want)
		identity.Set(func(b *behaviour) { *b = behaviour{Lifetime: b.Lifetime} })
	}
	must(t, connectAccount(t, home, a))
	first := configText(t, home)
	cfg, err := config.Load(home)
	must(t, err)
	check := accountChecks(cfg, signin.Store{Home: home}, false)[0]
	identity.Revoke()
	if _, err := check.Try(t.Context()); err == nil {
		t.Fatal("the sign-in has not lapsed")
	}
	must(t, connectAccount(t, home, again(t, home)))
	_, err = check.Try(t.Context())
	must(t, err)
	if second := configText(t, home); second != first {
		t.Errorf("connecting again changed the config from\n%s\nto\n%s", first, second)
	}
}
