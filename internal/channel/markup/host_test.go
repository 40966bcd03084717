package markup

import (
	"strings"
	"testing"
)

func TestPlainTextShowsATargetOnce(t *testing.T) {
	for markdown, want := range map[string]string{
		"[this](https://a.test/x) next":                "this (https://a.test/x) next",
		"[bank.example](https://b.test/?bank.example)": "bank.example (https://b.test/?bank.example)",
		"[a.test/x](https://a.test/x)":                 "a.test/x",
	} {
		if got := Plain(markdown); got != want {
			t.Errorf("%q is shown as %q, want %q", markdown, got, want)
		}
	}
}

func TestALinkShowsItsHost(t *testing.T) {
	for markdown, want := range map[string]string{
		"[bank.example](https://other.example/?d=PIN)":            " (other.example)",
		"[https://bank.example/](https://bank.example.evil.test)": " (bank.example.evil.test)",
		"[evil.test/ is bank.example](https://evil.test)":         " (evil.test)",
		"[bank.example](https://b\u0430nk.example)":               " (xn--bnk-6cd.example)",
		"|a|\n|-|\n|[bank](https://other.example)|":               " (other.example)",
		"[bank.example/help](https://www.bank.example/help)":      "",
	} {
		for name, shown := range map[string]string{
			"Telegram": Telegram(markdown)[0], "Discord": Discord(markdown)[0], "the page": TextOf(Tree(markdown)),
		} {
			if !strings.Contains(shown, want) || want == "" && strings.Contains(shown, " (") {
				t.Errorf("%s shows %q as %q, want the note %q", name, markdown, shown, want)
			}
		}
	}
}
