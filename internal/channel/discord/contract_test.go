package discord_test

import (
	"net/http"
	"testing"

	"github.com/vigil/vigil/internal/channel/discord"
	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/pkg/chat"
)

const user = "900000000000000001"

func TestContract(t *testing.T) {
	t.Parallel()
	chattest.Run(t, func(t *testing.T) chattest.Platform {
		p := platform{fakediscord.Start(t)}
		return chattest.Platform{
			Token: fakediscord.Token, WrongToken: fakediscord.Token + "x",
			BotName: fakediscord.BotName, Mention: "<@" + fakediscord.BotID + ">",
			Private: address(user, ""), Group: address(fakediscord.General, ""),
			Thread: address(fakediscord.General, "11"),
			Open: func(token string, memory chat.Memory) (chat.Channel, error) {
				return discord.New(discord.Options{Token: token, BaseURL: p.URL, Memory: memory})
			},
			Post: p.post, FailSend: p.failSend,
			Shown: chattest.Listing(p.Sent, shown), Typing: chattest.Listing(p.Typing, placeOf),
			Menu: p.Menu, Answers: p.Answers, Wait: p.Wait,
			Command: func(in chat.Address, text string) { p.Slash(message(in, text)) },
			Press:   func(under chattest.Shown, data string) { p.Press(user, fakediscord.Sent{ID: under.ID}, data) },
			Delete:  func(m chattest.Shown) { p.Delete(m.ID) },
			Block:   func() { p.Block(user) },
		}
	})
}

type platform struct{ *fakediscord.Server }

func address(id, thread string) chat.Address {
	return chat.Address{Channel: "discord", Chat: id, Thread: thread}
}

func message(in chat.Address, text string) fakediscord.Message {
	if in.Chat == user {
		return fakediscord.Message{From: user, Text: text}
	}
	return fakediscord.Message{From: user, Text: text, Chat: in.Chat, Thread: in.Thread}
}

func (p platform) post(post chattest.Post) {
	m := message(post.In, post.Text)
	if post.ReplyTo != nil {
		m.ReplyTo = post.ReplyTo.ID
	}
	if post.ByBot {
		m.Fields = map[string]any{"author": map[string]any{"id": "77", "username": "other", "bot": true}}
	}
	if post.File != nil {
		types := map[chat.AttachmentKind]string{
			chat.Photo: "image/png", chat.Voice: "audio/ogg", chat.Document: "application/pdf",
		}
		m.Files, m.Voice = []fakediscord.File{{Name: "file", MIME: types[post.Kind],
			Data: post.File}}, post.Kind == chat.Voice
	}
	p.Post(m)
}

func (p platform) failSend(status int) {
	fault := fakediscord.Fault{Status: status, Message: http.StatusText(status), Times: 1}
	switch status {
	case http.StatusTooManyRequests:
		fault.RetryAfter = 7
	case http.StatusBadGateway:
		fault.Body = "<html>Authorization: Bot " + fakediscord.Token
	}
	p.Fail("send", fault)
}

func placeOf(sent fakediscord.Sent) chat.Address { return address(sent.Chat, sent.Thread) }

func shown(sent fakediscord.Sent) chattest.Shown {
	m := chattest.Shown{
		ID: sent.ID, In: placeOf(sent), Text: sent.Text, Silent: sent.Silent, ReplyTo: sent.ReplyTo,
		Buttons: chattest.Each(sent.Buttons, func(b fakediscord.Button) chat.Button { return chat.Button(b) }),
	}
	if sent.File != nil {
		m.File = &chat.File{Name: sent.File.Name, Data: sent.File.Data}
	}
	return m
}
