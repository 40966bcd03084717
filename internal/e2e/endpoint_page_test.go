package e2e

import (
	"fmt"
	"testing"

	"github.com/vigil/vigil/internal/testkit/synapse"
)

// openSetUp starts a daemon with no bot, and opens its set-up at a phone's width.
func openSetUp(t *testing.T) (*vigil, *page) {
	p := newPage(t, 320, 800)
	v := install(t, echo)
	v.start()
	p.open(v.dashboard())
	p.click("nav a", "Set-up")
	return v, p
}

func (p *page) choosePlatform(name string) {
	p.t.Helper()
	p.click("button", "Add a bot")
	p.until(`document.activeElement.name == "platform"`)
	p.press(name)
	p.until(fmt.Sprintf(`document.activeElement.value == %q`, name))
}

func TestPageMakesAKeyForApps(t *testing.T) {
	v, p := openSetUp(t)
	p.click("button", "Make a key for apps")
	p.until(`document.activeElement.name == "key"`)
	key, address := p.text("document.activeElement.value"), freeAddress(t)
	p.looksRight("setup-endpoint")
	p.enter("listen", address, "key", "hunter2")
	p.sees(".problem", "at least 24 random characters")
	p.enter("key", key)
	p.sees(".remark", "http://"+address+"/v1")
	p.sees(`[aria-label="Other apps"] .item`, "Works")
	p.looksRight("setup-endpoint-on")
	wantNotIn(t, "the page", p.text("document.body.innerHTML"), key)
	v.awaitPort(address, true)
	wantIn(t, "the answer", complete(address, key, "hi"), "echo hi")
}

func TestPageAddsAnAccountOnSynapse(t *testing.T) {
	server := synapse.Start(t)
	user := server.Register(t, "vigil")
	_, p := openSetUp(t)
	p.choosePlatform("matrix")
	p.enter("homeserver", server.URL, "user", user, "password", "wrong-horse")
	p.sees(".problem", "password")
	p.looksRight("setup-matrix")
	p.enter("password", synapse.Password)
	p.sees(".remark", "The matrix bot is "+user+".")
	p.sees(`[aria-label="Bots"] .item`, "Works")
}
