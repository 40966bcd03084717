package slack

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakeslack"
	"github.com/vigil/vigil/pkg/chat"
)

func TestContract(t *testing.T) {
	t.Parallel()
	chattest.Run(t, func(t *testing.T) chattest.Platform {
		w := workspace{fakeslack.Start(t)}
		// The thread hangs on a notice, so that its messages have nothing to quote.
		thread := w.Post(fakeslack.Message{From: pat, Chat: general, Fields: map[string]any{"subtype": "channel_join"}})
		return chattest.Platform{
			Token: fakeslack.BotToken, WrongToken: fakeslack.BotToken + "x", TokenKey: "bot_token",
			BotName: fakeslack.BotName, Mention: strings.TrimSpace(mention),
			Private: address(pat, ""), Group: address(general, ""), Thread: address(general, thread),
			AlwaysSounds: true, FlatThreads: true,
			Open: func(token string, memory chat.Memory) (chat.Channel, error) {
				return New(Settings{BotToken: token, AppToken: fakeslack.AppToken, BaseURL: w.URL}, memory, nil)
			},
			Post: w.post, Command: w.command, FailSend: w.failSend, Wait: w.Wait,
			Shown:   chattest.Listing(w.Sent, shown),
			Answers: func() []string { return w.Effects().Ephemeral },
			Press:   func(under chattest.Shown, data string) { w.Press(pat, under.ID, data) },
			Delete:  func(m chattest.Shown) { w.Delete(m.ID) },
			Block:   func() { w.Deactivate(pat) },
		}
	})
}

type workspace struct{ *fakeslack.Server }

func written(in chat.Address, text string) fakeslack.Message {
	return fakeslack.Message{From: pat, Chat: strings.TrimPrefix(in.Chat, pat), Thread: in.Thread, Text: text}
}

func (w workspace) post(post chattest.Post) {
	m := written(post.In, post.Text)
	if post.ReplyTo != nil {
		m.Thread = cmp.Or(m.Thread, post.ReplyTo.ID)
	}
	if post.ByBot {
		m.From, m.Fields = "U0OTHERBOT", map[string]any{"bot_id": "B0OTHER"}
	}
	if post.File != nil {
		types := map[chat.AttachmentKind]string{
			chat.Photo: "image/png", chat.Voice: "video/mp4", chat.Document: "application/pdf",
		}
		clip := post.Kind == chat.Voice
		m.Files = []fakeslack.File{{Name: "file", MIME: types[post.Kind], Data: post.File, Clip: clip}}
	}
	w.Post(m)
}

// command has to mention the bot in a thread, where Slack offers no app's slash commands.
func (w workspace) command(in chat.Address, text string) {
	if in.Thread != "" {
		w.Post(written(in, mention+text))
		return
	}
	w.Slash(written(in, strings.TrimPrefix(text, "/")))
}

func (w workspace) failSend(status int) {
	fault := fakeslack.Fault{Status: status, Body: "<html>token=" + fakeslack.BotToken}
	if status == http.StatusTooManyRequests {
		fault.RetryAfter = 7
	}
	w.Fail("chat.postMessage", fault)
}

func shown(sent fakeslack.Sent) chattest.Shown {
	m := chattest.Shown{
		ID: sent.ID, In: address(sent.Chat, sent.Thread), Text: sent.Text, ReplyTo: sent.ReplyTo,
		Buttons: chattest.Each(sent.Buttons, func(b fakeslack.Button) chat.Button { return chat.Button(b) }),
	}
	if sent.File != nil {
		m.File = &chat.File{Name: sent.File.Name, Data: sent.File.Data}
	}
	return m
}
