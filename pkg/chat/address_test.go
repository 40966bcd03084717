package chat_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/chat"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]chat.Address{
		"telegram:1001":                 {Channel: "telegram", Chat: "1001"},
		" Telegram:-1001234567890:7\n":  {Channel: "telegram", Chat: "-1001234567890", Thread: "7"},
		"DISCORD:900000000000000001":    {Channel: "discord", Chat: "900000000000000001"},
		"discord:10:":                   {Channel: "discord", Chat: "10"},
		"Terminal":                      chat.Terminal,
		"terminal:local":                chat.Terminal,
		"matrix:@ann:example.org":       {Channel: "matrix", Chat: "@ann:example.org"},
		"matrix:@ann:localhost:8448":    {Channel: "matrix", Chat: "@ann:localhost:8448"},
		"matrix:@ann:192.0.2.1":         {Channel: "matrix", Chat: "@ann:192.0.2.1"},
		"matrix:@ann:[2001:db8::1]":     {Channel: "matrix", Chat: "@ann:[2001:db8::1]"},
		"matrix:!room:example.org:$a/b": {Channel: "matrix", Chat: "!room:example.org", Thread: "$a/b"},
		"intercom::a%3Ab:7":             {Channel: "intercom", Chat: "a:b", Thread: "7"},
	} {
		got, err := chat.ParseAddress(text)
		if err != nil || got != want {
			t.Errorf("ParseAddress(%q) = %+v, %v", text, got, err)
		}
		if again, err := chat.ParseAddress(got.String()); err != nil || again != want {
			t.Errorf("%q reads back as %+v, %v", got, again, err)
		}
	}
}

func TestStoredAddressesReadAndAreWrittenAsBefore(t *testing.T) {
	for _, text := range []string{
		"telegram:1001", "telegram:-100:7", "discord:10:11", "terminal:local", "web:local",
		"intercom:ann", "intercom:@ann:7", "intercom:@ann:kitchen", "irc:#news:1700000000.000100",
		"mail:ann@example.org:report.pdf", "sms:+49 30 1", "x:50%25:a%3Ab", `x:"ann":\n`, "x:客厅:é", "x: a : b",
	} {
		parts := append(strings.Split(text, ":"), "")
		want := chat.Address{Channel: parts[0], Chat: parts[1], Thread: parts[2]}
		got, err := chat.ParseAddress(text)
		if err != nil || got != want || want.String() != text {
			t.Errorf("%q reads as %#v, %v, and is written %q", text, got, err, want)
		}
	}
}

func TestABadAddressIsShownWithAGoodOne(t *testing.T) {
	for _, text := range []string{
		"", "1001", "telegram", "telegram:", ":1001", "discord::11", "discord:1:2:3", "intercom::%zz:", "intercom:::7",
	} {
		_, err := chat.ParseAddress(text)
		if err == nil || !strings.Contains(err.Error(), strconv.Quote(text)) ||
			!strings.Contains(err.Error(), "telegram:1001") {
			t.Errorf("ParseAddress(%q) gave %v", text, err)
		}
	}
}

func TestAddressIsAStringInJSON(t *testing.T) {
	const stored = `{"key":"1","address":"discord:10:11","from":{"id":"42"}}`
	var m chat.Incoming
	err := json.Unmarshal([]byte(stored), &m)
	if err != nil || m.Address != (chat.Address{Channel: "discord", Chat: "10", Thread: "11"}) {
		t.Fatalf("read %+v, %v", m, err)
	}
	if got, err := json.Marshal(m); err != nil || string(got) != stored {
		t.Errorf("wrote %s, %v", got, err)
	}
	if err := json.Unmarshal([]byte(`{"address":"42"}`), &m); err == nil {
		t.Error("an address without a channel was accepted")
	}
}
