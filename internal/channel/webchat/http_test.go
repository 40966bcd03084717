package webchat_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/webchat"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/pkg/chat"
)

func (p *page) send(m chat.Outgoing) {
	p.Helper()
	m.To = chat.Web
	if m.Key == "" {
		m.Key = rand.Text()
	}
	if err := p.channel.Send(p.Context(), m); err != nil {
		p.Error(err)
	}
}

func (p *page) after(u webchat.Update) webchat.Update {
	return get[webchat.Update](p, fmt.Sprint("updates?revision=", u.Revision))
}

func TestARepeatedKeyIsOneMessage(t *testing.T) {
	p := newPage(t)
	for range 2 {
		p.write(map[string]string{"key": "the-same-key", "text": "one\r\ntwo"},
			file{Name: "a.txt", Data: []byte("a")})
		p.send(chat.Outgoing{Key: "the-same-key", Piece: "answer"})
	}
	got := get[webchat.Update](p, "updates").Messages
	if len(got) != 2 || markup.TextOf(got[0].Body) != "one\ntwo" || len(got[0].Files) != 1 {
		t.Errorf("the chat holds %+v", got)
	}
}

func TestAReplyCarriesItsQuoteAndNoSecret(t *testing.T) {
	p, host := newPage(t), chattest.NewHost(t)
	p.options.Secrets.Add("sk-very-secret")
	host.Listen(p.channel)
	p.send(chat.Outgoing{Piece: "Which **day**?"})
	p.post(chattest.Post{Text: "Friday sk-very-secret", ReplyTo: &p.shown()[0]})
	if got := host.WaitText("Friday [secret]"); got.Quote != "Which day?" {
		t.Errorf("the quote is %q", got.Quote)
	}
}

func TestUpdatesHoldOnlyWhatIsNew(t *testing.T) {
	p := newPage(t)
	p.send(chat.Outgoing{Piece: "first"})
	u := get[webchat.Update](p, "updates")
	p.send(chat.Outgoing{Piece: "second"})
	if u = p.after(u); u.Reset || len(u.Messages) != 1 {
		t.Errorf("got %+v", u)
	}
	p.channel = webchat.New(p.options)
	if u = p.after(u); u.Reset || len(u.Messages) > 0 {
		t.Errorf("after a restart came %+v", u)
	}
}

func TestThePageHearsThatTypingHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, changes := newPage(t), make(chan struct{}, 1)
		p.channel.Changed = func() { changes <- struct{}{} }
		_ = p.channel.Typing(t.Context(), chat.Web)
		for _, want := range []bool{true, false} {
			<-changes
			if get[webchat.Update](p, "updates").Typing != want {
				t.Errorf("typing is not %v", want)
			}
		}
	})
}

func TestHistoryComesInPages(t *testing.T) {
	p := newPage(t)
	p.send(chat.Outgoing{Piece: "0"})
	behind := get[webchat.Update](p, "updates")
	for i := 1; i < 70; i++ {
		p.send(chat.Outgoing{Piece: fmt.Sprint(i)})
	}
	latest := p.after(behind)
	earlier := get[webchat.Page](p, fmt.Sprint("messages?before=", latest.Messages[0].ID))
	all := slices.Concat(earlier.Messages, latest.Messages)
	if !latest.Reset || !latest.Earlier || earlier.Earlier || len(all) != 70 {
		t.Fatalf("got %d and %d messages", len(earlier.Messages), len(latest.Messages))
	}
	for i, m := range all {
		if text := markup.TextOf(m.Body); text != fmt.Sprint(i) {
			t.Errorf("message %d reads %q", i, text)
		}
	}
	p.postJSON("read", webchat.Read{Message: all[66].ID})
	p.postJSON("read", webchat.Read{Message: all[3].ID}) // From a tab that is behind.
	if got := get[webchat.Unread](p, "unread").Count; got != 3 {
		t.Errorf("%d are unread, want 3", got)
	}
}

func TestBadMessagesAreRefusedWithTheReason(t *testing.T) {
	p, key := newPage(t), rand.Text()
	large := file{Name: "big.iso", Data: make([]byte, attachments.MaxFile+1)}
	for want, c := range map[string]struct {
		key, text string
		files     []file
	}{
		"is empty":                       {key, " \r\n", nil},
		"needs a key":                    {"", "hello", nil},
		"attach a longer text as a file": {key, strings.Repeat("x", inbox.MaxText+1), nil},
		"big.iso is larger than 25 MiB":  {key, "", []file{large}},
		"takes 10 files":                 {key, "", make([]file, 11)},
		"50 MiB together":                {key, "", []file{large, large, large}},
	} {
		if w := p.write(map[string]string{"key": c.key, "text": c.text}, c.files...); !strings.Contains(w.Body.String(),
			want) {
			t.Errorf("got %d %q, want %q", w.Code, w.Body, want)
		}
	}
	contentType, body := form(map[string]string{"key": key}, file{Name: "cut.txt", Data: make([]byte, 1000)})
	w := p.do(http.MethodPost, "messages", contentType, body[:len(body)-200])
	if w.Code != http.StatusUnprocessableEntity {
		t.Errorf("a form that was cut off gave %d", w.Code)
	}
	if got := get[webchat.Update](p, "updates").Messages; len(got) > 0 {
		t.Errorf("the chat holds %+v", got)
	}
}

func TestOnlyAButtonThatIsShownCanBePressed(t *testing.T) {
	p, host := newPage(t), chattest.NewHost(t)
	host.Listen(p.channel)
	p.send(chat.Outgoing{Piece: "May I?", Buttons: []chat.Button{{Label: "Yes", Data: "settle"}}})
	for _, data := range []string{"other", "settle", "settle"} {
		p.press(p.shown()[0], data)
	}
	gone := "That button is no longer there."
	if want := []string{gone, "pressed settle", gone}; !slices.Equal(p.answers, want) {
		t.Errorf("the answers are %q", p.answers)
	}
}

func TestOnlyPicturesAreServedAsWhatTheyAre(t *testing.T) {
	p := newPage(t)
	for i, c := range [][2]string{
		{"<!doctype html><script>1</script>", "application/octet-stream"},
		{`<svg xmlns="http://www.w3.org/2000/svg"/>`, "application/octet-stream"},
		{"\x89PNG\r\n\x1a\n", "image/png"},
	} {
		p.write(map[string]string{"key": rand.Text()}, file{
			Name: "ü.png",
			MIME: "image/png",
			Data: []byte(c[0]),
		})
		header := p.do(http.MethodGet, fmt.Sprint("files/", i+1), "", nil).Header()
		if header.Get("Content-Type") != c[1] ||
			header.Get("Content-Disposition") != "attachment; filename*=utf-8''%C3%BC.png" {
			t.Errorf("%q is served with %v", c[0], header)
		}
	}
}

func TestOldFilesMakeRoomAndOldMessagesGo(t *testing.T) {
	p := newPage(t)
	db := p.options.Store
	for range 3 {
		p.send(chat.Outgoing{File: &chat.File{Name: "a", Data: make([]byte, 100)}})
	}
	kept := func() (kept []bool) {
		for _, m := range get[webchat.Update](p, "updates").Messages {
			kept = append(kept, m.Files[0].Kept)
		}
		return kept
	}
	err := db.Write(func(tx *store.Tx) error { return tx.TrimWebFiles(250) })
	if err != nil || !slices.Equal(kept(), []bool{false, true, true}) {
		t.Errorf("kept %v, %v", kept(), err)
	}
	if _, err := db.Prune(store.OldWebFiles, time.Now().Add(time.Hour)); err != nil ||
		!slices.Equal(kept(), []bool{false, false, false}) {
		t.Errorf("kept %v, %v", kept(), err)
	}
	if _, err := db.Prune(store.OldWebMessages, time.Now().Add(time.Hour)); err != nil || len(kept()) > 0 {
		t.Errorf("kept %v, %v", kept(), err)
	}
}

func TestAMessageThatWasTakenBackIsNeverTaken(t *testing.T) {
	p := newPage(t)
	tooLate := func(key string) bool {
		return strings.Contains(p.postJSON("withdraw", webchat.Withdrawal{Key: key}).Body.String(), "true")
	}
	p.write(map[string]string{"key": "in-the-store", "text": "pay 50"})
	for range 2 {
		if !tooLate("in-the-store") || tooLate("on-its-way") {
			t.Error("a withdrawal got the wrong answer")
		}
	}
	p.write(map[string]string{"key": "on-its-way", "text": "pay 500"}, file{Name: "bill", Data: []byte("500")})
	if got := get[webchat.Update](p, "updates").Messages; len(got) != 1 {
		t.Errorf("the chat holds %+v", got)
	}
	if w := p.do(http.MethodGet, "files/1", "", nil); w.Code != http.StatusNotFound {
		t.Errorf("its file gives %d", w.Code)
	}
}

func TestALargeFileIsStreamed(t *testing.T) {
	p := newPage(t)
	data := make([]byte, 20<<20+7)
	_, _ = rand.Read(data)
	contentType, body := form(map[string]string{"key": rand.Text()}, file{Name: "talk.mp3", Data: data})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p.do(http.MethodPost, "messages", contentType, body)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(data)/4) {
		t.Errorf("taking in %d bytes allocated %d", len(data), allocated)
	}
	w := p.do(http.MethodGet, "files/1", "", nil)
	if !bytes.Equal(w.Body.Bytes(), data) || w.Header().Get("Content-Type") != "audio/mpeg" {
		t.Errorf("got %d bytes with %v", w.Body.Len(), w.Header())
	}
}

// The outbox may deliver a request after it has been closed, and the same id may be put again.
func TestAMessageShowsTheStateOfItsOwnRequest(t *testing.T) {
	q := store.Request{ID: "abc", Kind: "watch", Chat: chat.Terminal, Title: "May I?"}
	buttons := []chat.Button{{Label: "Allow", Data: "/allow abc"}}
	ask := func(tx *store.Tx) error {
		_, err := tx.AddRequest(q)
		return errors.Join(err, tx.AddOutgoing(store.Outgoing{To: q.Chat, Text: "May I?", Buttons: buttons}))
	}
	remove := func(tx *store.Tx) error { return tx.RemoveRequest(q.ID) }
	synctest.Test(t, func(t *testing.T) {
		p := newPage(t)
		for _, step := range []func(*store.Tx) error{ask, remove, ask} {
			time.Sleep(time.Second)
			if err := p.options.Store.Write(step); err != nil {
				t.Fatal(err)
			}
		}
		p.send(chat.Outgoing{Piece: "May I?", Buttons: buttons})
		p.send(chat.Outgoing{Piece: "May I?", Buttons: buttons})
		u := get[webchat.Update](p, "updates")
		if first, second := u.Messages[0].Request, u.Messages[1].Request; first.Outcome == "" || second.Outcome != "" {
			t.Errorf("the requests are %+v and %+v", first, second)
		}
		err := p.options.Store.Write(remove)
		if u = p.after(u); err != nil || len(u.Messages) != 1 || u.Messages[0].Request.Outcome == "" {
			t.Errorf("after it was closed came %+v, %v", u, err)
		}
	})
}
