package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

func TestALinkPairsWithOneTap(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	delete(v.channel(tg), "allow_from")
	v.start()
	link := regexp.MustCompile(`https://t\.me/` + faketelegram.BotName + `\?start=([\w-]+)\n`)
	v.await("a link", func() bool { return link.MatchString(v.output()) })
	say(tg, "/start "+link.FindStringSubmatch(v.output())[1])
	v.awaitText(tg, "paired, as an owner")
	v.kill()
	if output, _ := v.cli("pair"); !link.MatchString(output) {
		t.Errorf("with no daemon, vigil pair prints %q", output)
	}
}

func TestTheStopButtonEndsATurnAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Hold: make(chan struct{})} }, tg)
	v.start()
	say(tg, "think hard")
	v.await("a preview", func() bool { return len(tg.Sent()) > 0 })
	preview := tg.Sent()[0]
	if !preview.Silent || tg.Locked(tg.owner()) {
		t.Errorf("the preview is %+v; send button locked: %t", preview, tg.Locked(tg.owner()))
	}
	tg.Press(tg.owner(), preview, preview.Buttons[0].Data)
	v.awaitIdle()
	v.await("the preview to go", func() bool { return len(tg.Sent()) == 0 })
}

func TestAHugeAnswerInAGroupIsAReplyAndAFile(t *testing.T) {
	t.Parallel()
	tg, huge := newTelegram(t), strings.Repeat("Forty bytes of a long and tiring answer. ", 10_000)+"End."
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: huge} }, tg)
	v.start()
	tg.post(message{from: tg.owner(), chat: tg.group(), text: "go on"})
	v.awaitText(tg, "in the file")
	v.awaitIdle()
	v.await("nothing but the answer", func() bool { return len(tg.Sent()) == 4 })
	sent := tg.Sent()
	if sent[0].ReplyTo != 1 || sent[0].Silent || sent[3].File == nil || string(sent[3].File.Data) != huge {
		t.Errorf("the group shows %.100v", sent)
	}
}

func TestTablesAreRealOnlyIfAskedFor(t *testing.T) {
	t.Parallel()
	for plain, rows := range map[any]int{false: 2, true: 0, nil: 0} {
		tg := newTelegram(t)
		v := install(t, func(fakellm.Request) fakellm.Reply {
			return fakellm.Reply{Text: "|Day|Sky|\n|-|-|\n|Monday|rain|"}
		}, tg)
		if plain != nil {
			v.channel(tg)["plain_tables"] = plain
		}
		v.start()
		say(tg, "weather")
		v.awaitText(tg, "Monday")
		if sent := tg.Sent(); len(sent[len(sent)-1].Rows) != rows {
			t.Errorf("with plain_tables %v the chat shows %+v", plain, sent)
		}
	}
}

func TestMessagesOutwaitAChannelThatLeftTheConfig(t *testing.T) {
	t.Parallel()
	tg, hold := newTelegram(t), make(chan struct{})
	v := install(t, func(fakellm.Request) fakellm.Reply {
		return fakellm.Reply{Text: "worth the wait", Hold: hold}
	}, tg)
	v.start()
	tg.Fail("sendMessage", faketelegram.Fault{Status: 502})
	say(tg, "hello")
	v.awaitAsked("hello")
	close(hold)
	v.await("the answer to be queued", func() bool { return v.status().WaitingMessages > 0 })
	settings := v.channel(tg)
	delete(v.channels, "telegram")
	v.saveConfig()
	v.await("a suspension", func() bool { return len(v.status().Suspended) > 0 })
	tg.Heal()
	v.wantOutput("outbox", "telegram:1001: 1 waiting", "no channel telegram")

	v.channels["telegram"] = settings
	v.saveConfig()
	v.awaitText(tg, "worth the wait")
	v.awaitIdle()
}
