package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/api/setup"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakedns"
	"github.com/vigil/vigil/internal/testkit/fakegraph"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/fakesearch"
	"github.com/vigil/vigil/internal/testkit/servers"
)

const (
	newAddress   = "ann@example.test"
	firstErrand  = "What is in my inbox, and put the dentist in my calendar"
	errandAnswer = "Lunch on Friday"
)

// newcomer has an empty home, and an account that Vigil does not know yet.
type newcomer struct {
	*vigil
	imap servers.Dovecot
	// A password account has smtp and dav, and a Microsoft account has an app.
	smtp servers.SMTP
	dav  servers.Radicale
	app  config.OAuth
}

func errandModel(req fakellm.Request) fakellm.Reply {
	switch results := req.Results(); {
	case req.Asks("Every weekday") && len(results) == 0:
		return call("cron", object{"action": "add", "prompt": "Send a briefing", "repeat": "weekdays at 7:30"})
	case !req.Asks(firstErrand):
		return echo(req)
	case len(results) == 0: // First, or it would have to be approved.
		return callOnDemand("calendar_edit", object{"action": "add", "title": "Dentist", "start": "2031-03-04T12:00"})
	case len(results) == 1:
		return call("mail", object{"action": "new"})
	case len(results) == 2:
		return call("calendar", object{"from": "2031-03-04"})
	default:
		return fakellm.Reply{Text: results[1] + "\n\nYour calendar has: " + results[2]}
	}
}

func withBothAccounts(t *testing.T, test func(*testing.T, newcomer)) {
	arrive := func(t *testing.T, n newcomer, records map[string]fakedns.Record) {
		n.vigil = install(t, errandModel)
		must(t, os.RemoveAll(string(n.home)))
		n.env = append(n.env, "VIGIL_DNS="+fakedns.Start(t, records), "HTTPS_PROXY="+fakesearch.Start(t))
		n.imap.Deliver(newAddress, "INBOX", "From: bo@example.test\r\nSubject: "+errandAnswer+"\r\n\r\nAt one?\r\n")
		test(t, n)
	}
	t.Run("password", func(t *testing.T) {
		n := newcomer{imap: servers.StartDovecot(t), dav: servers.StartRadicale(t)}
		n.smtp = servers.StartSMTP(t, n.imap)
		n.dav.AddCalendar("home")
		arrive(t, n, nil)
		wantIn(t, "the calendar", n.dav.Do("GET", "home/", ""), "Dentist")
	})
	t.Run("oauth", func(t *testing.T) {
		identity := fakeidentity.New(t, config.Microsoft)
		fakegraph.New(t, identity)
		arrive(t, newcomer{imap: servers.StartDovecotWithOAuth(t, identity), app: identity.App},
			map[string]fakedns.Record{"example.test.": {Host: "example-test.mail.protection.outlook.com."}})
	})
}

func wantErrandDone(t *testing.T, answer string) {
	t.Helper()
	inbox, calendar, _ := strings.Cut(answer, "Your calendar has:")
	wantIn(t, "the answer on mail", inbox, errandAnswer)
	wantIn(t, "the answer on the calendar", calendar, "Dentist")
}

// connect runs `vigil connect` with the answers, and follows a link to authURL as a browser on this machine would.
func (v *vigil) connect(authURL string, answers []string, args ...string) string {
	v.t.Helper()
	cmd := v.command(append([]string{"connect"}, args...)...)
	cmd.Stdin = strings.NewReader(strings.Join(answers, "\n") + "\n")
	out, err := cmd.StdoutPipe()
	must(v.t, err)
	cmd.Stderr = cmd.Stdout
	must(v.t, cmd.Start())
	var said strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); {
		fmt.Fprintln(&said, lines.Text())
		if strings.HasPrefix(lines.Text(), authURL+"?") {
			resp, err := http.Get(lines.Text())
			must(v.t, err)
			resp.Body.Close()
		}
	}
	if err := cmd.Wait(); err != nil {
		v.t.Fatalf("%v: %s", err, &said)
	}
	return said.String()
}

func TestFromAnEmptyHomeToMailAndCalendarInTheTerminal(t *testing.T) {
	withBothAccounts(t, func(t *testing.T, n newcomer) {
		n.wantExit(0, "", "init", "--provider", "openai", "--model", "scripted", "--base-url", n.llm.URL)
		args := []string{newAddress, "--ca-file", n.imap.CAFile}
		answers := []string{n.imap.TLS, n.smtp.TLS, n.dav.URL, "", servers.CalendarUser, servers.Password, "yes"}
		if app := n.app; app.IsSet() {
			args = append(args, "--auth-url", app.AuthURL, "--token-url", app.TokenURL, "--graph-url", app.GraphURL)
			answers = []string{"no", n.imap.TLS, app.ClientID, "", "yes"}
		}
		said := n.connect(n.app.AuthURL, answers, args...)
		wantIn(t, "connect", said, "Vigil may read and write its mail and calendar")
		answer, _ := n.cli("ask", firstErrand)
		wantErrandDone(t, answer)
	})
}

// enter types into the set-up's fields, given as pairs of name and text, and presses Enter in the last.
func (p *page) enter(pairs ...string) {
	p.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		p.fill(fmt.Sprintf("#setup [name=%q]", pair[0]), pair[1])
	}
	p.press("\r")
}

func TestPageLeadsFromAnEmptyHomeToMailAndCalendar(t *testing.T) {
	withBothAccounts(t, func(t *testing.T, n newcomer) {
		p := newPage(t, map[bool]int64{false: 320, true: desk}[n.app.IsSet()], 800)
		address := n.serveDashboard()
		p.open(address)
		p.until(`document.activeElement.name == "provider"`)
		p.seesNo("#banner", "")
		p.looksRight("setup-welcome")
		p.press(kb.End) // "other"
		p.enter("base_url", "nowhere", "model", "scripted")
		p.sees(".problem", "base_url")
		if _, err := os.Stat(n.home.ConfigFile()); err == nil {
			t.Error("a model that does not work was saved")
		}
		p.enter("base_url", n.llm.URL, "key", "model-secret")
		p.sees("#health.done", "Running")

		p.click("button", "Connect an account")
		p.until(`document.activeElement.name == "address"`)
		p.press(newAddress + "\r")
		p.click(".tick", "")
		p.click("summary", "More settings")
		if n.app.IsSet() {
			p.sees("#setup li", "App registrations")
			p.looksRight("setup-app")
			p.enter("imap", n.imap.TLS, "oauth.client_id", n.app.ClientID, "ca_file", n.imap.CAFile,
				"oauth.auth_url", n.app.AuthURL, "oauth.token_url", n.app.TokenURL, "oauth.graph_url", n.app.GraphURL)
			p.until(`document.activeElement.text == "Open the sign-in"`)
			p.looksRight("setup-sign-in")
			p.enter("pasted", fakeidentity.Consent(t, p.text("document.activeElement.href")))
		} else {
			p.enter("imap", n.imap.TLS, "smtp", n.smtp.TLS, "caldav", n.dav.URL, "ca_file", n.imap.CAFile,
				"calendar_user", servers.CalendarUser, "password", "wrong-horse")
			p.sees(".problem", "the login was refused")
			p.looksRight("setup-refused")
			p.enter("password", servers.Password)
		}
		p.sees(".remark", "Vigil may read and write its mail and calendar")
		p.until(`document.activeElement.textContent == "Connect an account"`)

		bot := newTelegram(t)
		p.click("button", "Add a bot")
		p.click("summary", "More settings")
		p.enter("base_url", bot.url(), "token", bot.token())
		p.click("button", "Get a code")
		p.sees(".remark", "Pairing code")
		p.click("button", "Add a key")
		p.enter("name", "TODO_KEY", "hosts", "api.example.test", "value", "${PATH}-secret")
		p.sees(".item", "sent only to api.example.test")
		p.click("button", "Check them all")
		p.sees("#setup", "5 of 5 work")
		p.looksRight("setup-all")
		overview, err := http.Get(strings.TrimSuffix(address, "#setup") + "api/setup")
		must(t, err)
		defer overview.Body.Close()
		served, err := io.ReadAll(overview.Body)
		must(t, err)
		for _, secret := range []string{"model-secret", servers.Password, bot.token(), "}-secret"} {
			wantNotIn(t, "the page", string(served)+p.text("document.body.innerHTML"), secret)
		}

		p.click("#setup a", "Every weekday")
		p.sees("#chat", "echo Every weekday")
		p.fill("#chat textarea", firstErrand+"\r")
		p.until(`/Your calendar has:[^]*Dentist/.test(document.querySelector("#chat").innerText)`) // It streams.
		wantErrandDone(t, p.text(`document.querySelector("#chat").innerText`))
		p.click("nav a", "Orders")
		p.sees("#orders", "briefing")
	})
}

func TestSetUpIsServedOnlyToThePage(t *testing.T) {
	v := install(t, echo)
	v.start()
	address, err := url.Parse(v.dashboard())
	must(t, err)
	origin := "http://" + address.Host
	key := setup.SaveKey.With(setup.Key{Name: "K", Value: "a-long-secret", Hosts: "api.example.test"})
	for _, c := range []struct {
		page, origin string
		want         int
	}{
		{origin + "/", origin, http.StatusForbidden},
		{address.String(), "http://other.test", http.StatusForbidden},
		{address.String(), origin, http.StatusOK},
	} {
		req, err := http.NewRequest(http.MethodPost, c.page+"api/"+key.Op, bytes.NewReader(key.Args))
		must(t, err)
		req.Header.Set("Origin", c.origin)
		resp, err := http.DefaultClient.Do(req)
		must(t, err)
		resp.Body.Close()
		if resp.StatusCode != c.want {
			t.Errorf("%s from %s gives %s", c.page, c.origin, resp.Status)
		}
	}
	// Chats and commands have the daemon's operations.
	_, err = control.Client{Home: v.home}.Do(t.Context(), key)
	wantIn(t, "the daemon's answer", fmt.Sprint(err), "there is no operation")
}
