package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAccountsThatSignIn(t *testing.T) {
	const (
		box       = `"server": "imap.example.com", "username": "ann@example.com", `
		microsoft = `"oauth": {"provider": "microsoft", "client_id": "app"}`
		google    = `"oauth": {"provider": "google", "client_id": "app", "client_secret": "the-apps-secret"}`
		ann       = `"username": "ann@example.com", `
		outlook   = `"calendars": [{` + ann + microsoft + `}]`
	)
	for tools, want := range map[string]string{
		`"mail": [{` + box + microsoft + `, "graph": true}], ` + outlook:             "<nil>",
		`"mail": [{` + box + google + `}], ` + outlook:                               "share one sign-in",
		`"calendars": [{` + ann + google + `, "caldav": "https://dav.example.com"}]`: "<nil>",
		`"calendars": [{` + ann + google + `, "caldav": "http://dav.example.com"}]`:  "https://",
		`"calendars": [{` + ann + microsoft + `, "path": "a.ics"}]`:                  "through Graph",
		`"calendars": [{` + microsoft + `}]`:                                         "the account's address",
		`"mail": [{` + box + google + `, "graph": true}]`:                            "is Microsoft's",
		`"mail": [{` + box + google + `, "password": "p"}]`:                          "remove one",
		`"mail": [{` + box + `"write": true}]`:                                       "password",
	} {
		cfg, err := Parse(Home(t.TempDir()), []byte(`{"models": [{"provider": "llama.cpp"}], "tools": {`+tools+`}}`))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", tools, err, want)
		}
		hasSecret := err == nil && strings.Contains(tools, google)
		if hasSecret && !strings.Contains(fmt.Sprint(cfg.Secrets()), "apps-secret") {
			t.Error("the app's secret is not masked")
		}
	}
}
