package telegram_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/channel/telegram"
	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
	"github.com/vigil/vigil/pkg/chat"
)

const user = 1001

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Platform {
		p := platform{faketelegram.Start(t)}
		return chattest.Platform{
			Token: faketelegram.Token, WrongToken: "123456789:AAWrong",
			BotName: faketelegram.BotName, Mention: "@" + faketelegram.BotName,
			Private: address(user, 0), Group: address(-200, 0), Thread: address(-200, 7),
			Open: func(token string, memory chat.Memory) (chat.Channel, error) {
				return telegram.New(telegram.Options{Token: token, BaseURL: p.URL, Memory: memory})
			},
			Post: p.post, Command: p.command, FailSend: p.failSend,
			Shown: chattest.Listing(p.Sent, shown), Typing: chattest.Listing(p.Typing, placeOf),
			Menu: p.Menu, Answers: p.Answers, Wait: p.Wait,
			Press:  func(under chattest.Shown, data string) { p.Press(user, *p.find(under), data) },
			Delete: func(m chattest.Shown) { p.Delete(p.find(m).ID) },
			Block:  func() { p.Block(user) },
		}
	})
}

type platform struct{ *faketelegram.Server }

func address(id, topic int64) chat.Address {
	a := chat.Address{Channel: "telegram", Chat: strconv.FormatInt(id, 10)}
	if topic != 0 {
		a.Thread = strconv.FormatInt(topic, 10)
	}
	return a
}

func (p platform) find(m chattest.Shown) *faketelegram.Sent {
	sent := p.Sent()
	return &sent[slices.IndexFunc(sent, func(s faketelegram.Sent) bool { return strconv.Itoa(s.ID) == m.ID })]
}

func (p platform) post(post chattest.Post) {
	m := faketelegram.Message{From: user, Text: post.Text}
	m.Chat, _ = strconv.ParseInt(post.In.Chat, 10, 64)
	m.Topic, _ = strconv.ParseInt(post.In.Thread, 10, 64)
	if post.ReplyTo != nil {
		m.ReplyTo = p.find(*post.ReplyTo)
	}
	if post.ByBot {
		m.Fields = map[string]any{"from": map[string]any{"id": 77, "is_bot": true, "first_name": "Other"}}
	}
	switch file := (&faketelegram.File{Name: "file", Data: post.File}); post.Kind {
	case chat.Photo:
		m.Photo = file
	case chat.Voice:
		m.Voice = file
	case chat.Document:
		m.Document = file
	}
	p.Post(m)
}

// command adds the bot's name in a group, as Telegram's menu does.
func (p platform) command(in chat.Address, text string) {
	words := strings.Fields(text)
	if strings.HasPrefix(in.Chat, "-") {
		words[0] += "@" + faketelegram.BotName
	}
	p.post(chattest.Post{In: in, Text: strings.Join(words, " ")})
}

func (p platform) failSend(status int) {
	fault := faketelegram.Fault{Status: status, Description: http.StatusText(status), Times: 1}
	switch status {
	case http.StatusTooManyRequests:
		fault.RetryAfter = 7
	case http.StatusBadGateway:
		fault.Body = "<html>cannot reach /bot" + faketelegram.Token
	}
	p.Fail("sendMessage", fault)
}

func placeOf(sent faketelegram.Sent) chat.Address { return address(sent.Chat, sent.Thread) }

func shown(sent faketelegram.Sent) chattest.Shown {
	m := chattest.Shown{
		ID: strconv.Itoa(sent.ID), In: placeOf(sent), Text: sent.Text, Silent: sent.Silent,
		ReplyTo: strconv.Itoa(sent.ReplyTo),
		Buttons: chattest.Each(sent.Buttons, func(b faketelegram.Button) chat.Button { return chat.Button(b) }),
	}
	if sent.File != nil {
		m.File = &chat.File{Name: sent.File.Name, Data: sent.File.Data}
	}
	return m
}
