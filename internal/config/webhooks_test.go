package config

import (
	"slices"
	"strings"
	"testing"
)

func TestWebhooks(t *testing.T) {
	parse := func(webhooks string) (*Config, error) {
		return Parse(Home(t.TempDir()),
			[]byte(`{"models": [{"provider": "ollama", "model": "m"}], "webhooks": `+webhooks+`}`))
	}
	c, err := parse(`{"hooks": {"CI": {"secret": "hook-secret"}}}`)
	if err != nil || c.Webhooks.Address() != "127.0.0.1:8765" || !slices.Contains(c.Secrets(), "hook-secret") {
		t.Errorf("got %+v, %v", c, err)
	}
	if c, err := parse(`{"listen": ":80"}`); err != nil || c.Webhooks.Address() != "" {
		t.Errorf("with no hooks: %+v, %v", c, err)
	}
	for webhooks, want := range map[string]string{
		`{"listen": "8765"}`:                                        "webhooks.listen",
		`{"hooks": {"ci": {}}}`:                                     "secret",
		`{"hooks": {"ci": {"secret": "s\n"}}}`:                      "line end",
		`{"hooks": {"c/i": {"secret": "s"}}}`:                       "letters",
		`{"hooks": {"ci": {"secret": "s"}, "CI": {"secret": "t"}}}`: "letter case",
	} {
		if _, err := parse(webhooks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", webhooks, err)
		}
	}
}
