package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

// platform is a fake chat service as its users see it.
type platform interface {
	name() string
	token() string
	url() string
	// owner is a user's id, and group that of a group. The ids just after the first are users too.
	owner() int64
	group() int64
	// post mentions the bot if the message is in a group.
	post(message)
	press(under sent, label string)
	// sent leaves out previews, which have a Stop button.
	sent() []sent
	// previews lists the text of answers that are being written.
	previews() []string
	// typings lists the chat of every typing action.
	typings() []int64
}

// message is private unless it names a chat.
type message struct {
	from, chat, thread int64
	text               string
	document, voice    *file
	photos             []file
}

type file struct {
	name string
	data []byte
}

type sent struct {
	id           string
	chat, thread int64
	text         string
	file         file
}

func onBoth(t *testing.T, test func(*testing.T, platform)) {
	t.Parallel()
	t.Run("telegram", func(t *testing.T) { t.Parallel(); test(t, newTelegram(t)) })
	t.Run("discord", func(t *testing.T) { t.Parallel(); test(t, newDiscord(t)) })
}

func say(p platform, text string) { p.post(message{from: p.owner(), text: text}) }

func showing(p platform, text string) []sent {
	return slices.DeleteFunc(p.sent(), func(m sent) bool { return !strings.Contains(m.text, text) })
}

func transcript(p platform) string {
	var text strings.Builder
	for _, m := range p.sent() {
		fmt.Fprintf(&text, "[%d:%d] %s\n", m.chat, m.thread, m.text)
	}
	return text.String()
}

type telegram struct{ *faketelegram.Server }

func newTelegram(t *testing.T) telegram {
	server := faketelegram.Start(t)
	server.EnforceRates()
	return telegram{server}
}

func (telegram) name() string  { return "telegram" }
func (telegram) token() string { return faketelegram.Token }
func (p telegram) url() string { return p.URL }
func (telegram) owner() int64  { return 1001 }
func (telegram) group() int64  { return -200 }

func (p telegram) typings() (chats []int64) {
	for _, m := range p.Typing() {
		chats = append(chats, m.Chat)
	}
	return chats
}

func (p telegram) post(m message) {
	out := faketelegram.Message{From: m.from, Chat: m.chat, Topic: m.thread, Text: m.text}
	if m.chat != 0 {
		out.Text = "@" + faketelegram.BotName + " " + m.text
		out.Fields = object{
			"entities": []object{{"type": "mention", "offset": 0, "length": 1 + len(faketelegram.BotName)}},
		}
	}
	if m.document != nil {
		out.Document = &faketelegram.File{Name: m.document.name, Data: m.document.data}
	}
	if m.voice != nil {
		out.Voice = &faketelegram.File{MIME: "audio/ogg", Data: m.voice.data}
	}
	if len(m.photos) == 0 {
		p.Post(out)
		return
	}
	var album []faketelegram.Message
	for _, photo := range m.photos {
		out.Album, out.Photo = "album", &faketelegram.File{Data: photo.data}
		album, out.Text = append(album, out), ""
	}
	p.Post(album...)
}

func (p telegram) press(under sent, label string) {
	all := p.Sent()
	m := all[slices.IndexFunc(all, func(m faketelegram.Sent) bool { return strconv.Itoa(m.ID) == under.id })]
	p.Press(p.owner(), m, m.Buttons[slices.IndexFunc(m.Buttons, func(b faketelegram.Button) bool {
		return b.Label == label
	})].Data)
}

func (p telegram) sent() (all []sent) {
	for _, m := range p.Sent() {
		if len(m.Buttons) == 1 && m.Buttons[0].Label == "Stop" {
			continue
		}
		all = append(all, sent{id: strconv.Itoa(m.ID), chat: m.Chat, thread: m.Thread, text: m.Text})
		if m.File != nil {
			all[len(all)-1].file = file{m.File.Name, m.File.Data}
		}
	}
	return all
}

func (p telegram) previews() (texts []string) {
	for _, m := range p.Sent() {
		texts = append(texts, m.Text)
	}
	return texts
}

type discord struct{ *fakediscord.Server }

func newDiscord(t *testing.T) discord { return discord{fakediscord.Start(t)} }

func (discord) name() string  { return "discord" }
func (discord) token() string { return fakediscord.Token }
func (p discord) url() string { return p.URL }
func (discord) owner() int64  { return 900000000000000001 }
func (discord) group() int64  { return number(fakediscord.General) }

func (p discord) typings() (chats []int64) {
	for _, m := range p.Typing() {
		chats = append(chats, number(m.Chat))
	}
	return chats
}

// number and snowflake take no id for zero, and the other way round.
func number(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64)
	return n
}

func snowflake(id int64) string { return strings.TrimPrefix(strconv.FormatInt(id, 10), "0") }

func (p discord) post(m message) {
	out := fakediscord.Message{
		From:   snowflake(m.from),
		Chat:   snowflake(m.chat),
		Thread: snowflake(m.thread),
		Text:   m.text,
		Voice:  m.voice != nil,
	}
	if m.chat != 0 {
		out.Text = "<@" + fakediscord.BotID + "> " + m.text
	}
	if m.document != nil {
		out.Files = []fakediscord.File{{Name: m.document.name, MIME: "text/plain", Data: m.document.data}}
	}
	if m.voice != nil {
		out.Files = []fakediscord.File{{Name: "voice-message.ogg", MIME: "audio/ogg", Data: m.voice.data}}
	}
	for _, photo := range m.photos {
		out.Files = append(out.Files, fakediscord.File{Name: photo.name, MIME: "image/png", Data: photo.data})
	}
	p.Post(out)
}

func (p discord) press(under sent, label string) {
	all := p.Sent()
	m := all[slices.IndexFunc(all, func(m fakediscord.Sent) bool { return m.ID == under.id })]
	p.Press(snowflake(p.owner()), m, m.Buttons[slices.IndexFunc(m.Buttons, func(b fakediscord.Button) bool {
		return b.Label == label
	})].Data)
}

func (p discord) sent() (all []sent) {
	for _, m := range p.Sent() {
		if len(m.Buttons) == 1 && m.Buttons[0].Label == "Stop" {
			continue
		}
		all = append(all, sent{id: m.ID, chat: number(m.Chat), thread: number(m.Thread), text: m.Text})
		if m.File != nil {
			all[len(all)-1].file = file{m.File.Name, m.File.Data}
		}
	}
	return all
}

func (p discord) previews() (texts []string) {
	for _, m := range p.Sent() {
		texts = append(texts, m.Text)
	}
	return texts
}
