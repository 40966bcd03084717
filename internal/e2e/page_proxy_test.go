package e2e

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/docs"
	"github.com/vigil/vigil/internal/testkit/porttest"
	"github.com/vigil/vigil/internal/testkit/servers"
)

// behindNginx has the daemon serve the page behind the manual's own example, and returns the public address.
func (v *vigil) behindNginx() string {
	manual, err := docs.Pages.ReadFile("page.md")
	must(v.t, err)
	_, example, found := strings.Cut(string(manual), "```nginx\n")
	if !found {
		v.t.Fatal("page.md has no example for nginx")
	}
	example, _, _ = strings.Cut(example, "```")
	front := porttest.Reserve(v.t)
	back := v.servingPage("https://" + front)
	servers.StartNginx(v.t, front, func(certificates string) string {
		here := strings.NewReplacer("443", front, "/etc/ssl/vigil", certificates, "127.0.0.1:8780", back)
		return here.Replace(example)
	})
	return "https://" + front
}

// acceptOwnCertificates lets a tab open the servers whose certificates the test has just made.
func (p *page) acceptOwnCertificates() {
	_, err := chromedp.Call(p.tab, security.SetIgnoreCertificateErrors,
		security.SetIgnoreCertificateErrorsParams{Ignore: true})
	must(p.t, err)
}

func TestPageWorksBehindAnHTTPSProxy(t *testing.T) {
	t.Parallel()
	p, v := newPage(t, phone, 740), install(t, echo)
	public := v.behindNginx()
	v.start()
	p.acceptOwnCertificates()
	link, _ := v.signInLink()
	wantIn(t, "the link", link, public)
	p.open(link)
	p.click("#accept", "")
	p.sees("#health.done", "Running")
	jar, err := chromedp.Call(p.tab, network.GetCookies, network.GetCookiesParams{})
	must(t, err)
	if c := jar.Cookies; len(c) != 1 || !c[0].Secure || !c[0].HTTPOnly || c[0].SameSite != "Strict" ||
		c[0].Path != p.text("location.pathname") {
		t.Errorf("the cookies are %+v", c)
	}

	// The file is larger than nginx takes by default, and only the stream of events can bring the answer.
	upload := filepath.Join(t.TempDir(), "scan.bin")
	must(t, os.WriteFile(upload, []byte(strings.Repeat(rand.Text(), 80_000)), 0o600))
	p.sees(".composer", "")
	must(t, chromedp.Do(p.tab, chromedp.SetUploadFiles(chromedp.CSS(".composer input[type=file]"), []string{upload})))
	p.sees(".composer", "scan.bin")
	p.say("Keep this")
	p.sees(".own .file", "scan.bin")
	p.click("nav a", "Traces")
	p.sees("#traces", "Keep this")
	v.tell("from the terminal")
	p.sees("#traces", "from the terminal")

	// Another port of the same host is the same site, so its requests carry the cookie. Only their origin stops them.
	neighbour := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html>Another program")
	}))
	t.Cleanup(neighbour.Close)
	signOut := p.text(`new URL("api/signout", location)`)
	p.inAnotherTab(func(other *page) {
		other.acceptOwnCertificates()
		other.open(neighbour.URL)
		other.text(`fetch("` + signOut + `", {method: "POST", mode: "no-cors", credentials: "include"})
			.catch(() => {}).then(() => { window.asked = true; })`)
		other.until("window.asked")
	})
	v.wantOutput("dashboard sessions", "1: Chrome")

	// With the daemon away, nginx answers with a page of its own, which is never shown.
	p.click("nav a", "Memory")
	p.typeAtEnd("- Likes tea.")
	v.kill()
	p.sees("#banner", "cannot be reached")
	p.click("button", "Save")
	p.sees(".toast.failed", "Vigil did not answer.")
	p.seesNo("body", "nginx")
	v.start()
	p.seesNo("#banner", "")
	p.click(".toast button", "")

	p.text(`confirm = (question) => !(window.question = question)`)
	p.click("#signout", "")
	p.until(`window.question?.includes("not sent or saved")`)
	p.text(`confirm = () => true`)
	p.click("#signout", "")
	p.sees("#help", "To sign in")
	p.keepsNothing()
}
