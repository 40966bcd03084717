package slack

import (
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakeslack"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	pat, sam = "U0PAT", "U0SAM"
	general  = fakeslack.General
	mention  = "<@" + fakeslack.BotID + "> "
)

func address(id, thread string) chat.Address {
	return chat.Address{Channel: channelName, Chat: id, Thread: thread}
}

// bench is a fake Slack, a host, and the latest life of a channel between them.
type bench struct {
	*testing.T
	*fakeslack.Server
	host    *chattest.Host
	channel *Channel
	stop    func()
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{T: t, Server: fakeslack.Start(t), host: chattest.NewHost(t)}
	b.reopen()
	return b
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// reopen makes the channel anew, as a new process would. It sweeps only when it connects.
func (b *bench) reopen() {
	settings := Settings{BotToken: fakeslack.BotToken, AppToken: fakeslack.AppToken, BaseURL: b.URL}
	var err error
	b.channel, err = New(settings, b.host, nil)
	b.check(err)
	b.channel.timing = timing{sweep: time.Hour, deaf: time.Hour}
}

func (b *bench) listen() { b.stop = b.host.Listen(b.channel) }

func (b *bench) restart() {
	b.reopen()
	b.listen()
}

func (b *bench) say(text string) { b.Post(fakeslack.Message{From: pat, Text: text}) }

func (b *bench) sayIn(thread, text string) string {
	return b.Post(fakeslack.Message{From: pat, Chat: general, Thread: thread, Text: text})
}

// send returns the timestamp of the bot's last message.
func (b *bench) send(m chat.Outgoing) string {
	b.Helper()
	b.check(b.channel.Send(b.Context(), m))
	sent := b.Sent()
	return sent[len(sent)-1].ID
}

func (b *bench) awaitAcks() {
	b.Helper()
	b.Wait("acknowledgements", func() bool { return b.Unacknowledged() == 0 })
}

// wantAll is Host.Want for messages in several chats, between which there is no order.
func (b *bench) wantAll(texts ...string) {
	b.Helper()
	for _, text := range texts {
		b.host.WaitText(text)
	}
	for _, m := range b.host.Wait("nothing", func(chattest.Seen) bool { return true }).Messages {
		if !slices.Contains(texts, m.Text) {
			b.Errorf("the host also got %q", m.Text)
		}
	}
}
