package slack

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/testkit/fakeslack"
	"github.com/vigil/vigil/pkg/chat"
)

func TestAModelsTextPingsNobodyAndNoLinkIsVisited(t *testing.T) {
	b := newBench(t)
	b.listen()
	const text = "<!channel> <@U0SAM> @here <https://a.test|bank.test> 2*3*4 &lt; https://b.test/?secret"
	piece := b.channel.Split(strings.ReplaceAll(text, "&", "&amp;"))[0]
	to := address(general, "")
	var id string
	for range 2 {
		var err error
		id, err = b.channel.Preview(t.Context(), to, id, piece)
		b.check(err)
	}
	buttons := []chat.Button{{Label: "OK", Data: "settle"}}
	ts := b.send(chat.Outgoing{To: to, Piece: piece, Replace: id, Buttons: buttons})
	if links := b.Sent()[0].Links; !slices.Contains(links, "https://b.test/?secret") {
		t.Errorf("the links are %q", links)
	}
	b.Press(pat, ts, "settle")
	b.Wait("an answer", func() bool { return len(b.Effects().Ephemeral) == 1 })
	if sent := b.Sent(); len(sent) != 1 || sent[0].Text != text {
		t.Errorf("the chat shows %+v", sent)
	}
	if effects := b.Effects(); len(effects.Pinged)+len(effects.Visited) > 0 {
		t.Errorf("it caused %+v", effects)
	}
}

func TestTheLongestPieceCanBeAnEdit(t *testing.T) {
	b := newBench(t)
	var id string
	for _, markdown := range []string{"short", strings.Repeat("&", 9000), strings.Repeat("**a** b ", 2000)} {
		var err error
		id, err = b.channel.Preview(t.Context(), address(pat, ""), id, b.channel.Split(markdown)[0])
		b.check(err)
	}
}

func TestARepeatedSendShowsOnce(t *testing.T) {
	b := newBench(t)
	thread := b.sayIn("", "a topic")
	for _, to := range []chat.Address{address(pat, ""), address(general, ""), address(general, thread)} {
		before := len(b.Sent())
		for method, m := range map[string]chat.Outgoing{
			"chat.postMessage":             {Key: "text", To: to, Piece: "hello"},
			"files.completeUploadExternal": {Key: "file", To: to, File: &chat.File{Name: "a.txt", Data: []byte("a")}},
		} {
			b.Fail(method, fakeslack.Fault{Status: http.StatusBadGateway, Late: true})
			if err := b.channel.Send(t.Context(), m); err == nil {
				t.Fatal("the lost answer went unnoticed")
			}
			b.send(m)
			b.reopen()
			b.send(chat.Outgoing{Key: "ahead of " + m.Key, To: to, Piece: "a reminder"})
			b.send(m)
		}
		if sent := b.Sent()[before:]; len(sent) != 4 {
			t.Errorf("%s shows %+v", to, sent)
		}
	}
}

func TestAPreviewWhoseAnswerWasLostIsFound(t *testing.T) {
	b := newBench(t)
	ctx := chat.WithPreviewOptions(t.Context(), chat.PreviewOptions{Key: "preview"})
	b.Fail("chat.postMessage", fakeslack.Fault{Code: "internal_error", Late: true})
	if _, err := b.channel.Preview(ctx, address(pat, ""), "", "It"); err == nil || refused(err) {
		t.Fatalf("got %v, want an error that is worth a retry", err)
	}
	id, err := b.channel.Preview(ctx, address(pat, ""), "", "It")
	if sent := b.Sent(); err != nil || len(sent) != 1 || sent[0].ID != id {
		t.Errorf("got %q, %v, and the chat shows %+v", id, err, sent)
	}
}

func TestTheTokenGoesOnlyToSlack(t *testing.T) {
	b := newBench(t)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another server was asked for %s", r.URL)
	}))
	defer other.Close()
	b.listen()
	outside := fakeslack.File{Name: "plan", Fields: map[string]any{"url_private_download": other.URL}}
	b.Post(fakeslack.Message{From: pat, Text: "a file", Files: []fakeslack.File{outside}})
	if _, err := b.channel.Download(t.Context(), b.host.WaitText("a file").Attachments[0]); !refused(err) {
		t.Errorf("an outside file gave %v", err)
	}
	slot := `{"ok": true, "file_id": "F01", "upload_url": "` + other.URL + `"}`
	b.Fail("files.getUploadURLExternal", fakeslack.Fault{Status: http.StatusOK, Body: slot})
	b.Fail("chat.postMessage", fakeslack.Fault{Status: http.StatusTemporaryRedirect, Location: other.URL})
	for _, m := range []chat.Outgoing{{File: &chat.File{Name: "a", Data: []byte("a")}}, {Piece: "hello"}} {
		m.To = address(pat, "")
		if err := b.channel.Send(t.Context(), m); err == nil {
			t.Errorf("%+v was sent", m)
		}
	}
	for link, want := range map[string]bool{
		"https://files.slack.com/a": true, "http://files.slack.com/a": false,
		"https://notslack.com/a": false, "https://slack.com.e.test/a": false, "https://slack.com@e.test/a": false,
	} {
		if b.channel.isSlack(link) != want {
			t.Errorf("isSlack(%s) is not %v", link, want)
		}
	}
}

func TestAMissingScopeIsNamed(t *testing.T) {
	b := newBench(t)
	if advice := b.channel.Review(t.Context()); len(advice) != 1 || !advice[0].Fine {
		t.Errorf("with every scope, the advice is %+v", advice)
	}
	b.Revoke("files:write", "im:history")
	b.reopen()
	want := []platform.Advice{{Text: scopeFix("files:write", "im:history"), Blocks: true}}
	if advice := b.channel.Review(t.Context()); !slices.Equal(advice, want) {
		t.Errorf("the advice is %+v", advice)
	}
	file := chat.Outgoing{To: address(pat, ""), File: &chat.File{Name: "a", Data: []byte("a")}}
	if err := b.channel.Send(t.Context(), file); !refused(err) || err.Error() != scopeFix("files:write") {
		t.Errorf("a file gave %v", err)
	}
	b.send(chat.Outgoing{Key: "1", To: address(pat, ""), Piece: "Text needs neither"})
}

func TestTheSetUpLinkHoldsTheManifest(t *testing.T) {
	_, link, _ := strings.Cut(Platform.SetupHelp, "\n")
	parsed, err := url.Parse(link)
	if err != nil {
		t.Fatal(err)
	}
	var app struct {
		OAuth struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
	}
	err = json.Unmarshal([]byte(parsed.Query().Get("manifest_json")), &app)
	if scopes := app.OAuth.Scopes.Bot; err != nil || len(scopes) == 0 || !slices.Equal(scopes, neededScopes()) {
		t.Errorf("the link asks for %q: %v", scopes, err)
	}
}
