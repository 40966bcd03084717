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
		if got := b.server.WaitText("to " + thread); got.Chat != family || got.Thread != want || typing[len(typing)-1].Thread != want {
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
	if _, ok := errors.AsType[*chat.RefusedError](b.Send(t.Context(), chat.Outgoing{To: chat.Address{Chat: "pat"}, Piece: "hi"})); !ok {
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

func TestPrivatePreviewsAreDrafts(t *testing.T) {
	b := newBench(t)
	id := b.preview(patsChat, b.preview(patsChat, "", "<b>a</b>"), "ab")
	b.preview(patsChat, id, "")
	if drafts := b.server.Drafts(); id != "" || len(drafts) != 2 || drafts[0].Text != "a" || len(b.server.Sent()) != 0 {
		t.Errorf("id %q, drafts %+v, sent %+v", id, drafts, b.server.Sent())
	}
}

func TestOtherPreviewsAreEdited(t *testing.T) {
	for _, to := range []chat.Address{familyChat, patsChat} {
		b := newBench(t)
		want := func(text string) {
			t.Helper()
			if got := b.server.Sent(); len(got) != 1 || got[0].Text != text {
				t.Fatalf("%s shows %+v, want %q", to, got, text)
			}
		}
		b.server.Fail("sendMessageDraft", faketelegram.Fault{Status: http.StatusNotFound})
		id := b.preview(to, b.preview(to, "", "a"), "ab")
		want("ab")

		b.server.Fail("editMessageText", faketelegram.Fault{Status: http.StatusBadGateway, Times: 1})
		if kept, err := b.Preview(t.Context(), to, id, "abc"); err == nil || kept != id {
			t.Errorf("a failed Preview = %q, %v", kept, err)
		}
		final := chat.Outgoing{To: to, Piece: "final", Replace: id}
		b.send(final)
		b.send(final) // as after a crash
		want("final")

		b.server.Delete(b.server.Sent()[0].ID)
		b.send(final)
		want("final")

		id = b.preview(to, "", "never mind")
		b.preview(to, id, "")
		b.preview(to, id, "")
		want("final")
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
		if got := b.server.Sent()[i].File; got.Name != c.Name || got.Photo != c.Photo || !bytes.Equal(got.Data, c.Data) {
			t.Errorf("%s arrived as %+v", c.Name, got)
		}
	}
	err := b.Send(t.Context(), chat.Outgoing{To: patsChat, File: &chat.File{Data: make([]byte, b.Limits(patsChat).FileBytes+1)}})
	if _, ok := errors.AsType[*chat.RefusedError](err); !ok {
		t.Errorf("Send of a large file = %v", err)
	}
}

func TestGroupsArePacedMoreSlowly(t *testing.T) {
	b := newBench(t)
	if private, group := b.Limits(patsChat), b.Limits(familyChat); private.ChatGap != time.Second || group.ChatGap != time.Minute/20 {
		t.Errorf("limits are %+v and %+v", private, group)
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
