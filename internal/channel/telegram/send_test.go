package telegram

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/faketelegram"
	"github.com/vigil/vigil/pkg/chat"
)

func TestRepliesArriveWholeOverOneConnection(t *testing.T) {
	code := strings.Repeat("if a < b && c {}\n", 330)
	for markdown, want := range map[string]string{
		"Look:\n```go\n" + code + "```":    "Look:" + code,
		"**From:** Pat <pat@example.test>": "From: Pat <pat@example.test>",
		"ab" + strings.Repeat("界", 5000):   "ab" + strings.Repeat("界", 5000),
	} {
		b := newBench(t)
		for _, piece := range b.Split(markdown) {
			b.send(chat.Outgoing{To: patsChat, Piece: piece})
		}
		var got []string
		for _, m := range b.server.Sent() {
			got = append(got, strings.Fields(m.Text)...)
		}
		if strings.Join(got, "") != strings.Join(strings.Fields(want), "") {
			t.Errorf("%.40q arrived as %.40q", markdown, got)
		}
		if len(b.server.Calls("sendMessage")) != len(b.server.Sent()) || b.server.Connections() != 1 {
			t.Errorf("%.40q: a piece was refused, or %d connections were made", markdown, b.server.Connections())
		}
	}
}

func TestRefusedMarkupIsSentAsPlainText(t *testing.T) {
	b := newBench(t)
	b.send(chat.Outgoing{To: patsChat, Piece: `<b>1 &lt; 2 <a href="https://e.test/?a&amp;b">see</a> <pat@e.test>`})
	if got := b.server.Sent(); len(got) != 1 || got[0].Text != "1 < 2 see (https://e.test/?a&b) <pat@e.test>" {
		t.Errorf("sent %+v", got)
	}
}

func TestTopics(t *testing.T) {
	b := newBench(t)
	b.server.Post(post{From: pat, Chat: family, Topic: 5}, post{From: pat, Chat: family, Topic: 6})
	b.server.DeleteTopic(family, 6)
	for thread, want := range map[string]int64{"5": 5, "1": 0, "6": 0} {
		to := chat.Address{Channel: "telegram", Chat: "-200", Thread: thread}
		b.send(chat.Outgoing{To: to, Piece: "to " + thread})
		if err := b.Typing(t.Context(), to); err != nil {
			t.Fatal(err)
		}
		typing := b.server.Typing()
		got := b.server.WaitText("to " + thread)
		if got.Chat != family || got.Thread != want || typing[len(typing)-1].Thread != want {
			t.Errorf("topic %s: sent %+v, typing %+v", thread, got, typing)
		}
	}
}

func TestFailuresSayWhetherToRetryAndHideTheToken(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		fault   faketelegram.Fault
		refused bool
		wait    time.Duration
	}{
		{fault: faketelegram.Fault{Status: 403, Description: "Forbidden: bot was blocked by the user"}, refused: true},
		{fault: faketelegram.Fault{Status: 400, Description: "Bad Request: " + faketelegram.Token}, refused: true},
		{fault: faketelegram.Fault{Status: 413, Body: "<html>"}, refused: true},
		{fault: faketelegram.Fault{Status: 429, RetryAfter: 7}, wait: 7 * time.Second},
		{fault: faketelegram.Fault{Status: 401}},
		{fault: faketelegram.Fault{Status: 500}},
		{fault: faketelegram.Fault{Status: 403, Body: "the proxy blocks " + faketelegram.Token}},
		{fault: faketelegram.Fault{Status: 200, Body: "log in to reach " + faketelegram.Token}},
		{fault: faketelegram.Fault{Stall: true}},
	} {
		if c.fault.Stall {
			b.timing.call = 100 * time.Millisecond
		}
		b.server.Fail("sendMessage", c.fault)
		before := len(b.server.Calls("sendMessage"))
		err := b.Send(t.Context(), chat.Outgoing{To: patsChat, Piece: "hi"})
		_, refused := errors.AsType[*chat.RefusedError](err)
		var wait time.Duration
		if limited, ok := errors.AsType[*chat.RateLimitError](err); ok {
			wait = limited.Wait
		}
		if err == nil || refused != c.refused || wait != c.wait || strings.Contains(err.Error(), b.client.secret) {
			t.Errorf("%+v gave %#v", c.fault, err)
		}
		if len(b.server.Calls("sendMessage")) > before+1 {
			t.Errorf("%+v was retried", c.fault)
		}
	}
	_, ok := errors.AsType[*chat.RefusedError](b.Send(t.Context(),
		chat.Outgoing{To: chat.Address{Chat: "pat"}, Piece: "hi"}))
	if !ok {
		t.Error("an address that is no number is not refused")
	}
}

func (b *bench) preview(to chat.Address, id, piece string) string {
	b.t.Helper()
	id, err := b.Preview(b.t.Context(), to, id, piece)
	if err != nil {
		b.t.Fatal(err)
	}
	return id
}

func TestAPreviewIsSilentAndItsAnswerIsANewMessage(t *testing.T) {
	for id, to := range map[int64]chat.Address{family: familyChat, pat: patsChat} {
		b := newBench(t)
		want := func(text string, silent bool) {
			t.Helper()
			got := b.server.Sent()
			if len(got) != 1 || got[0].Text != text || got[0].Silent != silent || b.server.Locked(id) {
				t.Fatalf("%s shows %+v, want %q; send button locked: %t", to, got, text, b.server.Locked(id))
			}
		}
		preview := b.preview(to, b.preview(to, "", "a"), "ab")
		want("ab", true)

		b.server.Fail("editMessageText", faketelegram.Fault{Status: http.StatusBadGateway, Times: 1})
		if kept, err := b.Preview(t.Context(), to, preview, "abc"); err == nil || kept != preview {
			t.Errorf("a failed Preview = %q, %v", kept, err)
		}
		b.send(chat.Outgoing{To: to, Piece: "final", Replace: preview})
		want("final", false)

		preview = b.preview(to, "", "never mind")
		b.preview(to, preview, "")
		b.preview(to, preview, "")
		want("final", false)
	}
}

func TestAPreviewThatGotNoAnswerIsNotPostedAgain(t *testing.T) {
	b := newBench(t)
	b.timing.call = 500 * time.Millisecond
	b.server.Fail("sendMessage", faketelegram.Fault{Stall: true, Times: 1})
	for range 2 {
		ctx := chat.WithPreviewOptions(t.Context(), chat.PreviewOptions{Key: "k"})
		if _, err := b.Preview(ctx, patsChat, "", "a"); err == nil {
			t.Errorf("posted %+v", b.server.Sent())
		}
	}
}

func TestOnlyARefusalOfTheWholeChatIsUnreachable(t *testing.T) {
	b := newBench(t)
	for description, want := range map[string]bool{
		"Forbidden: bot was blocked by the user":                           true,
		"Forbidden: bot was kicked from the supergroup chat":               true,
		"Bad Request: chat not found":                                      true,
		"Bad Request: TOPIC_CLOSED":                                        true,
		"Bad Request: not enough rights to send text messages to the chat": true,
		"Bad Request: not enough rights to send documents to the chat":     false,
		"Bad Request: message is too long":                                 false,
	} {
		fault := faketelegram.Fault{Status: http.StatusBadRequest, Description: description}
		if strings.HasPrefix(description, "Forbidden") {
			fault.Status = http.StatusForbidden
		}
		b.server.Fail("sendMessage", fault)
		err := b.Send(t.Context(), chat.Outgoing{To: patsChat, Piece: "hi"})
		if refused, ok := errors.AsType[*chat.RefusedError](err); !ok || refused.Unreachable != want {
			t.Errorf("%s gave %#v", description, err)
		}
	}
}

func TestEveryLinkCanBeFollowed(t *testing.T) {
	b := newBench(t)
	b.send(chat.Outgoing{
		To: patsChat, Piece: b.Split("[photos](http://nas:5000/a.b) and [router](http://192.168.0.1/)")[0],
	})
	const want = "photos (http://nas:5000/a.b) and router (192.168.0.1)"
	if got := b.server.Sent()[0]; got.Text != want || len(got.Links) != 1 {
		t.Errorf("sent %+v", got)
	}
}

func TestTablesAreRealWhereTheServerAllows(t *testing.T) {
	const markdown = "Two **offers**:\n- a\n  - b\n\n|Shop|Price|\n|-|-:|\n|<A> & co|3|\n\n> cheap\n\n```go\nx  y\n```"
	for name, fault := range map[string]*faketelegram.Fault{
		"taken": nil, "old server": {Status: http.StatusNotFound}, "refused": {Status: http.StatusBadRequest},
		"no message": {Status: http.StatusOK, Body: `{"ok": true, "result": true}`},
	} {
		b, want := newBench(t), "Two offers:\n\n• a\n\u00a0\u00a0\u00a0\u00a0◦ b\n\tShop\tPrice\n\t<A> & "+
			"co\t3\ncheap\nx  y"
		if fault != nil {
			b.server.Fail("sendRichMessage", *fault)
			want = "Two offers:\n\n• a\n    ◦ b\n\nShop      Price\n--------  -----\n<A> & co      3\n\ncheap\n\nx  y"
		}
		piece := b.Split(markdown)[0]
		b.send(chat.Outgoing{To: patsChat, Piece: piece, Replace: b.preview(patsChat, "", piece)})
		if got := b.server.Sent(); len(got) != 1 || got[0].Text != want {
			t.Errorf("%s: sent %#v", name, got)
		}
	}
}

func TestALongTableHasItsHeadInEveryPiece(t *testing.T) {
	for _, cell := range []string{"a narrow cell", strings.Repeat("wide ", 20) + "cell"} {
		b, rows := newBench(t), 0
		for _, piece := range b.Split("|A|B|\n|-|-|\n" + strings.Repeat("|1|"+cell+"|\n", 300)) {
			b.send(chat.Outgoing{To: patsChat, Piece: piece})
		}
		for _, m := range b.server.Sent() {
			if len(m.Rows) == 0 || m.Rows[0][0] != "A" {
				t.Fatalf("a piece has the rows %q", m.Rows)
			}
			rows += len(m.Rows) - 1
		}
		if rows != 300 || len(b.server.Sent()) < 2 {
			t.Errorf("%d rows arrived in %d messages", rows, len(b.server.Sent()))
		}
	}
}

func TestStartLinkNeedsNoConnectionOnceTheBotHasListened(t *testing.T) {
	b := newBench(t)
	if link := b.StartLink(t.Context(), "AB-CD"); link != "" {
		t.Errorf("with no name the link is %s", link)
	}
	stop := b.listen()
	b.waitHealth("")
	stop()
	b.restart(faketelegram.Token)
	if link := b.StartLink(t.Context(), "AB-CD"); link != "https://t.me/vigil_test_bot?start=AB-CD" {
		t.Errorf("the link is %s", link)
	}
	b.restart("42:AnotherBot")
	if link := b.StartLink(t.Context(), "AB-CD"); link != "" {
		t.Errorf("another bot's link is %s", link)
	}
}

func TestFilesGoOut(t *testing.T) {
	picture := func(width int) []byte {
		var data bytes.Buffer
		_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 10)))
		return data.Bytes()
	}
	b := newBench(t)
	for i, c := range []faketelegram.File{
		{Name: "chart.png", Data: picture(10), Photo: true},
		{Name: "too wide for a photo.png", Data: picture(900)},
		{Name: `"größe".png`, Data: []byte("no picture")},
	} {
		b.send(chat.Outgoing{To: patsChat, File: &chat.File{Name: c.Name, Data: c.Data}})
		got := b.server.Sent()[i].File
		if got.Name != c.Name || got.Photo != c.Photo || !bytes.Equal(got.Data, c.Data) {
			t.Errorf("%s arrived as %+v", c.Name, got)
		}
	}
	err := b.Send(t.Context(), chat.Outgoing{
		To: patsChat, File: &chat.File{Data: make([]byte, b.Limits(patsChat).FileBytes+1)},
	})
	if _, ok := errors.AsType[*chat.RefusedError](err); !ok {
		t.Errorf("Send of a large file = %v", err)
	}
}

func TestGroupsArePacedMoreSlowly(t *testing.T) {
	b := newBench(t)
	private, group := b.Limits(patsChat), b.Limits(familyChat)
	if private.ChatGap != time.Second || group.ChatGap != time.Minute/20 {
		t.Errorf("limits are %+v and %+v", private, group)
	}
	b.server.EnforceRates()
	b.server.Post(post{From: pat, Chat: family, Topic: 5})
	var id string
	for i := range group.PerMinute {
		id = b.preview(chat.Address{Channel: "telegram", Chat: "-200", Thread: "5"}, id, strings.Repeat("a", i+1))
	}
	_, ok := errors.AsType[*chat.RateLimitError](b.Send(t.Context(), chat.Outgoing{To: familyChat, Piece: "one more"}))
	if !ok {
		t.Errorf("the group takes more than %d in a minute", group.PerMinute)
	}
}

// The environment's proxy is read once in a process, so this test runs itself in another.
func TestRequestsGoThroughTheProxy(t *testing.T) {
	if os.Getenv("VIGIL_TEST_PROXIED") != "" {
		c, _ := New(Options{Token: faketelegram.Token, BaseURL: "https://telegram.invalid"})
		if _, err := c.Identify(t.Context()); err == nil || strings.Contains(err.Error(), c.client.secret) {
			t.Errorf("Identify = %v", err)
		}
		return
	}
	asked := make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{"VIGIL_TEST_PROXIED=1", "HTTPS_PROXY=" + proxy.URL}
	if out, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if len(asked) == 0 || <-asked != "CONNECT telegram.invalid:443" {
		t.Error("the proxy was not asked for a tunnel")
	}
}

func TestSpeechIsAVoiceNoteUnlessTheUserForbidsThose(t *testing.T) {
	b := newBench(t)
	note := &chat.File{Name: "voice.ogg", Data: []byte("OggS"), Voice: &chat.VoiceNote{MIME: chat.VoiceOgg}}
	b.send(chat.Outgoing{To: patsChat, File: note})
	b.server.Fail("sendVoice", faketelegram.Fault{Status: 400, Description: "Bad Request: VOICE_MESSAGES_FORBIDDEN"})
	b.send(chat.Outgoing{To: patsChat, File: note})
	if sent := b.server.Sent(); len(sent) != 2 || !sent[0].File.Voice || sent[1].File.Voice {
		t.Errorf("the chat shows %+v", sent)
	}
}
