package e2e

import (
	"fmt"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakeslack"
	"github.com/vigil/vigil/internal/testkit/porttest"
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
	t.Parallel()
	v, p := openSetUp(t)
	p.click("button", "Make a key for apps")
	p.until(`document.activeElement.name == "key"`)
	key, address := p.text("document.activeElement.value"), porttest.Reserve(t)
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
	t.Parallel()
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

func TestPageAddsASlackApp(t *testing.T) {
	t.Parallel()
	api := fakeslack.Start(t)
	_, p := openSetUp(t)
	p.choosePlatform("slack")
	// The link carries the whole manifest, and shows none of it.
	p.until(`[...document.querySelectorAll("#setup a.link")].some((a) => a.text.length < 50 &&
		JSON.parse(new URL(a.href).searchParams.get("manifest_json") ?? "{}").settings?.socket_mode_enabled)`)
	p.click("summary", "More settings")
	p.enter("base_url", api.URL, "bot_token", fakeslack.BotToken, "app_token", "xapp-wrong")
	p.sees(".problem", "app_token")
	p.looksRight("setup-slack")
	p.enter("app_token", fakeslack.AppToken)
	p.sees(".remark", "The slack bot is @"+fakeslack.BotName)
	p.sees(`[aria-label="Bots"] .item`, "Works")
}

func TestInitAddsSlackAndTheEndpointByTheirFlags(t *testing.T) {
	t.Parallel()
	api := fakeslack.Start(t)
	v := install(t, echo)
	v.saveConfig()
	v.env = append(v.env, "SLACK_APP_TOKEN=", "VIGIL_API_KEY=")
	flags := []string{"init", "--endpoint", "--slack-base-url", api.URL, "--slack-bot-token", fakeslack.BotToken}
	said, _ := v.cli(flags...)
	wantIn(t, "init with one token", said, "also needs --slack-app-token")
	said, _ = v.cli(append(flags, "--slack-app-token", fakeslack.AppToken)...)
	wantIn(t, "init", said, "The slack bot is @"+fakeslack.BotName, "Pairing code", "API key: vigil-")
	v.wantOutput("doctor", "the bot is @"+fakeslack.BotName, "http://127.0.0.1:8790/v1")
}
