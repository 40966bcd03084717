package e2e

import (
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/porttest"
)

// servingPage has the daemon serve the page itself, and returns the port's address.
func (v *vigil) servingPage(public string) string {
	address := porttest.Reserve(v.t)
	v.config["dashboard"] = object{"listen": address, "url": public}
	return address
}

var signInLink = regexp.MustCompile(`https?://\S+/#signin=(\w+)`)

func (v *vigil) signInLink() (link, code string) {
	v.t.Helper()
	output, _ := v.cli("dashboard", "link")
	found := signInLink.FindStringSubmatch(output)
	if found == nil {
		v.t.Fatalf("there is no link in %q", output)
	}
	return found[0], found[1]
}

func TestPageSignsInAndOut(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		root := "http://" + v.servingPage("") + "/"
		v.start()
		p.open(root)
		p.sees("#help", "vigil dashboard link")

		link, _ := v.signInLink()
		p.open("about:blank")
		p.open(link)
		p.sees("#accept", "Sign in")
		p.looksRight("signin")
		p.click("#accept", "")
		p.sees("#health.done", "Running")

		p.until(`[...document.images].every((image) => image.complete)`) // The kill would cut the logo off.
		v.kill()
		p.sees("#banner", "cannot be reached")
		v.start()
		p.seesNo("#banner", "")
		p.open(root + "#chat")
		p.say("still here")
		p.sees(".vigil", "echo still here")

		v.wantOutput("dashboard sessions", "1: Chrome on ")
		v.cli("dashboard", "signout", "1")
		p.sees("#help", "To sign in") // The open page notices by itself.

		p.open("about:blank")
		p.open(link)
		p.click("#accept", "")
		p.sees("#problem", "has been used")

		link, _ = v.signInLink()
		p.open("about:blank")
		p.open(link)
		p.click("#accept", "")
		p.sees("#health.done", "Running")
		p.click("#signout", "")
		p.sees("#help", "To sign in")
		v.wantOutput("dashboard sessions", "No browser")
	})
}

func TestTheDaemonsPageAdmitsOnlyWhoSignedIn(t *testing.T) {
	t.Parallel()
	const public = "https://vigil.example.ts.net"
	tg := newTelegram(t)
	v := install(t, echo, tg)
	address := v.servingPage(public)
	v.start()
	type request struct{ method, path, host, origin, cookie, body string }
	send := func(r request) (*http.Response, string) {
		req, _ := http.NewRequestWithContext(t.Context(), r.method, "http://"+address+r.path, strings.NewReader(r.body))
		req.Host = cmp.Or(r.host, "vigil.example.ts.net")
		req.Header.Set("Cookie", r.cookie)
		if r.origin != "" {
			req.Header.Set("Origin", r.origin)
		}
		resp, err := http.DefaultTransport.RoundTrip(req)
		must(t, err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return resp, string(body)
	}
	signIn := func(code string) (path, cookie string) {
		signing := request{method: "POST", path: "/signin", origin: public, body: code}
		resp, path := send(signing) //nolint:bodyclose // send closes it.
		wantIn(t, "the cookie", resp.Header.Get("Set-Cookie"), "Path="+path, "HttpOnly", "Secure", "SameSite=Strict")
		cookie, _, _ = strings.Cut(resp.Header.Get("Set-Cookie"), ";")
		return path, cookie
	}
	say(tg, "/dashboard")
	code := signInLink.FindStringSubmatch(v.awaitText(tg, public+"/#signin=").text)[1]
	path, cookie := signIn(code)
	_, unused := v.signInLink()
	_, second := v.signInLink()
	otherPath, _ := signIn(second)
	want := func(status int, requests ...request) {
		t.Helper()
		for _, r := range requests {
			if resp, body := send(r); resp.StatusCode != status { //nolint:bodyclose // send closes it.
				t.Errorf("%+v: got %s, %.100s; want %d", r, resp.Status, body, status)
			}
		}
	}
	status := request{path: path + "api/status", cookie: cookie}
	want(http.StatusOK, status, request{path: status.path, cookie: cookie, host: address})
	want(http.StatusUnauthorized, request{path: status.path}, request{path: status.path, cookie: cookie + "A"},
		request{path: otherPath + "api/status", cookie: cookie}, request{path: path + "api/chat/updates"})
	want(http.StatusForbidden, request{path: status.path, cookie: cookie, host: "rebound.example"},
		request{path: status.path, cookie: cookie, origin: "https://site.example"},
		request{method: "POST", path: path + "api/stop", cookie: cookie},
		request{method: "POST", path: "/signin", origin: "https://site.example", body: unused},
		request{method: "POST", path: "/signin", origin: public, body: code},
		request{method: "POST", path: "/signin", origin: public})

	say(tg, "pasted "+unused+" "+path)
	wantNotIn(t, "the request", v.awaitAsked("pasted").Prompt(), unused, path)

	v.cli("dashboard", "signout", "all")
	want(http.StatusUnauthorized, status)
	want(http.StatusForbidden, request{method: "POST", path: "/signin", origin: public, body: unused})
}

// keepsNothing waits until the browser holds nothing that was typed.
func (p *page) keepsNothing() {
	p.t.Helper()
	p.until(`(indexedDB.databases().then((all) => { window.databases = all.length; }), window.databases === 0)`)
}

func TestSigningAllOutEndsARunningDashboard(t *testing.T) {
	t.Parallel()
	p, v := newPage(t, desk, 800), install(t, echo)
	v.start()
	address := v.dashboard()
	p.open(address + "#memory")
	p.typeAtEnd("- A private thought.")
	p.sees(".state", "Not saved")

	v.cli("dashboard", "signout", "all")
	response, err := http.Get(address + "api/status")
	must(t, err)
	response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		t.Errorf("the old address answers with %s", response.Status)
	}
	p.sees("body", "Every browser was signed out") // The open page notices by itself.
	p.keepsNothing()

	p.open(v.dashboard())
	p.sees("#health.done", "Running")
	p.until("[...document.images].every((image) => image.complete)") // The server ends with the test.
}
