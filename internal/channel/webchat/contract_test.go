package webchat_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strconv"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/webchat"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/storetest"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/chat"
)

// page makes the requests that the page's script does, to a channel on a real store.
type page struct {
	*testing.T
	options webchat.Options
	channel *webchat.Channel
	answers []string
}

func newPage(t *testing.T) *page {
	dir := t.TempDir()
	db := storetest.Open(t, dir)
	options := webchat.Options{Store: db, Folder: dir, Secrets: &secret.Masker{}, Changed: func() {}}
	return &page{T: t, options: options, channel: webchat.New(options)}
}

func (p *page) do(method, path, contentType string, body []byte) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(p.Context(), method, "/api/chat/"+path, bytes.NewReader(body))
	w := httptest.NewRecorder()
	r.Header.Set("Content-Type", contentType)
	p.channel.Handler().ServeHTTP(w, r)
	return w
}

func get[T any](p *page, path string) (value T) {
	p.Helper()
	w := p.do(http.MethodGet, path, "", nil)
	if err := json.Unmarshal(w.Body.Bytes(), &value); err != nil {
		p.Errorf("%s gave %d %s", path, w.Code, w.Body)
	}
	return value
}

func (p *page) postJSON(path string, value any) *httptest.ResponseRecorder {
	body, _ := json.Marshal(value)
	return p.do(http.MethodPost, path, "application/json", body)
}

// file is one that the owner attaches.
type file struct {
	Name, MIME string
	Data       []byte
}

func form(fields map[string]string, files ...file) (contentType string, _ []byte) {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	for name, value := range fields {
		_ = w.WriteField(name, value)
	}
	for _, f := range files {
		part, _ := w.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition("file", f.Name)},
			"Content-Type":        {f.MIME},
		})
		_, _ = part.Write(f.Data)
	}
	w.Close()
	return w.FormDataContentType(), body.Bytes()
}

func (p *page) write(fields map[string]string, files ...file) *httptest.ResponseRecorder {
	contentType, body := form(fields, files...)
	return p.do(http.MethodPost, "messages", contentType, body)
}

func (p *page) post(post chattest.Post) {
	fields := map[string]string{"key": rand.Text(), "text": post.Text}
	if post.ReplyTo != nil {
		fields["reply_to"] = post.ReplyTo.ID
	}
	var files []file
	if post.File != nil {
		types := map[chat.AttachmentKind]string{
			chat.Photo:    "image/jpeg",
			chat.Voice:    "audio/ogg",
			chat.Document: "application/pdf",
		}
		files = append(files, file{Name: "file", MIME: types[post.Kind], Data: post.File})
	}
	if w := p.write(fields, files...); w.Code != http.StatusNoContent {
		p.Fatalf("posting gave %d %s", w.Code, w.Body)
	}
}

func (p *page) press(under chattest.Shown, data string) {
	id, _ := strconv.ParseInt(under.ID, 10, 64)
	w := p.postJSON("press", webchat.Press{Message: id, Data: data})
	pressed := webchat.Pressed{Text: w.Body.String()}
	_ = json.Unmarshal(w.Body.Bytes(), &pressed) // An error is text.
	p.answers = append(p.answers, pressed.Text)
}

func (p *page) shown() (shown []chattest.Shown) {
	u := get[webchat.Update](p, "updates")
	if u.Preview != nil {
		u.Messages = append(u.Messages, *u.Preview)
	}
	for _, m := range u.Messages {
		s := chattest.Shown{
			ID:      fmt.Sprint(m.ID),
			In:      chat.Web,
			Text:    markup.TextOf(m.Body),
			Buttons: m.Buttons,
			Silent:  m.ID == 0,
			ReplyTo: fmt.Sprint(m.ReplyTo),
		}
		for _, file := range m.Files {
			s.File = &chat.File{
				Name: file.Name,
				Data: p.do(http.MethodGet, fmt.Sprint("files/", file.ID), "", nil).Body.Bytes(),
			}
		}
		if !m.ByOwner {
			shown = append(shown, s)
		}
	}
	return shown
}

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Platform {
		p := newPage(t)
		return chattest.Platform{
			Private: chat.Web,
			Open: func(string, chat.Memory) (chat.Channel, error) {
				p.channel = webchat.New(p.options)
				return p.channel, nil
			},
			Post:    p.post,
			Command: func(_ chat.Address, text string) { p.post(chattest.Post{Text: text}) },
			Press:   p.press,
			Shown:   p.shown,
			Typing: func() []chat.Address {
				if get[webchat.Update](p, "updates").Typing {
					return []chat.Address{chat.Web}
				}
				return nil
			},
			Menu: func() (names []string) {
				for _, command := range get[webchat.Setup](p, "setup").Commands {
					names = append(names, command.Name)
				}
				return names
			},
			Answers: func() []string { return p.answers },
			Wait: func(what string, done func() bool) {
				if !await.Within(30*time.Second, done) {
					t.Fatal("waited in vain for ", what)
				}
			},
		}
	})
}
