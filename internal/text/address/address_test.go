package address

import (
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"see https://WWW.Example.com/a?b=other.org, then wiki.org.":    "example.com wiki.org",
		"[x](http://127.0.0.1:8080/p) and http://[::1]:81/ or nas:80":  "127.0.0.1:8080 [::1]:81",
		"https://good.com@evil.com/ https://example.com:443":           "evil.com example.com",
		"write to Bob@Mail.com, not mail.org/inbox":                    "bob@mail.com mail.org",
		"MEMORY.md and run.sh cost 3.50, e.g. v1.2.3; https://cht.sh/": "cht.sh",
		"请看example.com的首页":                                             "example.com",
		"pay DE89370400440532013000 at localhost:3000":                 "DE89370400440532013000 localhost:3000",
	} {
		if got := strings.Join(Find(text), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		named, target string
		want          bool
	}{
		{"a.com", "a.com:8443", true}, {"a.com:8443", "a.com", false}, {"a.com:1", "a.com:2", false},
		{"a.com", "x.a.com", false}, {"a.com", "a.com.evil.org", false}, {"a.com", "bob@a.com", false},
		{"*.a.com", "x.y.a.com:81", true}, {"*.a.com", "a.com", true}, {"*.a.com", "xa.com", false},
		{"*.a.com", "bob@x.a.com", false},
	} {
		if Covers(c.named, c.target) != c.want {
			t.Errorf("Covers(%q, %q) is not %v", c.named, c.target, c.want)
		}
	}
}
