package matrix

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/porttest"
	"github.com/vigil/vigil/pkg/chat"
)

const bot, ann = "@vigil:example.org", "@ann:example.org"

func TestMentionsAreFoundAndLeftOut(t *testing.T) {
	const link = `<a href=\"https://matrix.to/#/%40vigil%3Aexample.org\">Vigil</a>`
	const listed = `"m.mentions": {"user_ids": ["` + bot + `"]}`
	for content, want := range map[string]string{
		`"body": "Vigil: rain?", "formatted_body": "` + link + `: rain?"`: "true rain?",
		`"body": "Vigil, rain?", ` + listed:                               "true rain?",
		`"body": "Vigilance is due", ` + listed:                           "true Vigilance is due",
		`"body": "` + bot + `: rain?"`:                                    "true rain?",
		`"body": "ask ` + bot + `."`:                                      "true ask " + bot + ".",
		`"body": "` + bot + `.uk rain?"`:                                  "false " + bot + ".uk rain?",
		`"body": "@Vigil rain?"`:                                          "true rain?",
		`"body": "@vigilant, me@vigil"`:                                   "false @vigilant, me@vigil",
		`"body": "Vigil is a word"`:                                       "false Vigil is a word",
		`"body": "@room lunch?", "m.mentions": {"room": true}`:            "false @room lunch?",

		`"body": "> <` + ann + `> ` + bot + ` hi\n\nshe asked", "formatted_body": "<mx-reply>` + link +
			`</mx-reply>she asked", "m.relates_to": {"m.in_reply_to": {"event_id": "$1"}}`: "false she asked",
	} {
		e := &event.Event{Type: event.EventMessage, Sender: ann}
		e.Content.VeryRaw = []byte(`{"msgtype": "m.text", ` + content + `}`)
		text, mentioned := (&Channel{user: bot}).messageOf(e).withoutMention(bot, "Vigil")
		if got := fmt.Sprint(mentioned, " ", text); got != want {
			t.Errorf("%s\ngave %q, want %q", content, got, want)
		}
	}
}

func TestOnlyKnownCommandsLoseTheirMark(t *testing.T) {
	for text, want := range map[string]string{
		"!status": "/status true", "/status now": "/status now true", "!important": "!important false",
		"!allow 1": "/allow 1 true", "!": "! false", "": " false",
	} {
		if got, is := asCommand(text, chattest.NewHost(t)); fmt.Sprint(got, " ", is) != want {
			t.Errorf("%q gave %q, %t", text, got, is)
		}
	}
}

func TestWhatChoosesAButton(t *testing.T) {
	for _, c := range []struct{ labels, text, want string }{
		{"allow always deny", "1", "allow"}, {"allow always deny", " 3. ", "deny"}, {"allow always deny", "4", ""},
		{"allow always deny", "👍🏽", "allow"}, {"accept reject", "👎\ufe0f", "reject"},
		{"Aisle Window", "2", "Window"}, {"Aisle Window", "👍", ""}, {"No Yes", "👍", "Yes"},
		{"deny", "1", ""}, {"deny", "👍", ""}, {"deny", "1️⃣", "deny"},
		{"2 4 6", "2", "2"}, {"2 4 6", "3", ""}, {"2 4 6", "3️⃣", "6"},
	} {
		var buttons []chat.Button
		for label := range strings.FieldsSeq(c.labels) {
			buttons = append(buttons, chat.Button{Label: label, Data: "/" + label + " 1"})
		}
		if got, _ := chosen(buttons, c.text); got.Label != c.want {
			t.Errorf("of %s, %q chose %q", c.labels, c.text, got.Label)
		}
	}
}

func TestAClosedPortIsExplained(t *testing.T) {
	c, err := New(Settings{Homeserver: "http://" + porttest.Reserve(t), User: bot}, nil, nil)
	if err == nil {
		_, err = c.Identify(t.Context())
	}
	got := fmt.Sprint(err)
	if !strings.HasPrefix(got, "cannot reach 127.0.0.1:") || !strings.Contains(got, "homeserver") {
		t.Errorf("got %s", got)
	}
}

func TestARoomIsPrivateOnlyIfNobodyElseCanSeeIt(t *testing.T) {
	state := func(kind, key, content string) string {
		return fmt.Sprintf(`,{"type": "m.room.%s", "state_key": %q, "content": {%s}}`, kind, key, content)
	}
	both := state("member", bot, `"membership": "join"`)[1:] + state("member", ann, `"membership": "join"`)
	for more, want := range map[string]id.UserID{
		state("join_rules", "", `"join_rule": "invite"`):                          ann,
		state("join_rules", "", `"join_rule": "public"`):                          "",
		state("join_rules", "", `"join_rule": "restricted"`):                      "",
		state("history_visibility", "", `"history_visibility": "world_readable"`): "",
		state("third_party_invite", "token", `"display_name": "e…"`):              "",
		state("member", "@eve:example.org", `"membership": "invite"`):             "",
		state("member", "@eve:example.org", `"membership": "leave"`):              "",
	} {
		var events []*event.Event
		if err := json.Unmarshal([]byte("["+both+more+"]"), &events); err != nil {
			t.Fatal(err)
		}
		if got := newRoom("!room", bot, events).partner; got != want {
			t.Errorf("with %s, the partner is %q", more, got)
		}
	}
}

func TestErrorsSayWhatToDoAndHoldNoSecret(t *testing.T) {
	const password, token = "correct-horse", "syt_0123456789"
	for _, c := range []struct {
		path   string
		status int
		body   string
		want   string
	}{
		{"login", 403, `{"errcode": "M_FORBIDDEN", "error": "not ` + password + `"}`, "channels.matrix.password"},
		{"login", 404, `<html>`, "channels.matrix.homeserver"},
		{"login", 429, `{"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 90000}`, "wait 1m30s"},
		{"state", 500, `{"errcode": "M_UNKNOWN", "error": "Bearer ` + token + `"}`, "HTTP 500"},
		{"state", 403, `<html>A proxy says no`, "HTTP 403"},
		{"state", 403, `{"errcode": "M_FORBIDDEN"}`, "unreachable"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, c.path) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
				return
			}
			fmt.Fprintf(w, `{"user_id": %q, "access_token": %q}`, bot, token)
		}))
		t.Cleanup(server.Close)
		channel, err := New(Settings{Homeserver: server.URL, User: bot, Password: password}, chattest.NewHost(t), nil)
		if err != nil {
			t.Fatal(err)
		}
		channel.UseFolder(t.TempDir())
		err = channel.Send(t.Context(), chat.Outgoing{To: chat.Address{Chat: "!room"}, Piece: "hello"})
		got := fmt.Sprint(err)
		if refusal, ok := errors.AsType[*chat.RefusedError](err); ok {
			got = map[bool]string{true: "unreachable", false: "refused"}[refusal.Unreachable]
		} else if limited, ok := errors.AsType[*chat.RateLimitError](err); ok {
			got = fmt.Sprint("wait ", limited.Wait.Round(time.Second))
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, password) || strings.Contains(got, token) {
			t.Errorf("%d at %s gave %q, want %q", c.status, c.path, got, c.want)
		}
	}
}

func TestATokenGoesOnlyToItsOwnHomeserver(t *testing.T) {
	folder := t.TempDir()
	open := func(homeserver string) *Channel {
		c, err := New(Settings{Homeserver: homeserver, User: bot}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		c.UseFolder(folder)
		return c
	}
	first := open("https://example.org")
	if files, _ := os.ReadDir(folder); len(files) > 0 {
		t.Errorf("opening wrote %v", files)
	}
	s, err := first.newSession()
	s.Token = "secret"
	if err := errors.Join(err, first.saveSession(s)); err != nil {
		t.Fatal(err)
	}
	for homeserver, want := range map[string]string{"https://example.org/": "secret", "https://other.example": ""} {
		if got, err := open(homeserver).loadSession(); err != nil || got.Token != want {
			t.Errorf("%s is given %+v, %v", homeserver, got, err)
		}
	}
}
