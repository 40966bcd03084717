package discord

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/pkg/chat"
)

func TestAnUnknownIDIsToldToBeAUserOrAChannelOnce(t *testing.T) {
	b := newBench(t)
	for i, id := range []string{ann, general, ann, general} {
		b.send(chat.Outgoing{To: to(id), Piece: "hello"})
		if got := b.api.Sent()[i].Chat; got != id {
			t.Errorf("a message for %s went to %s", id, got)
		}
	}
	b.restart()
	b.send(chat.Outgoing{To: to(ann), Piece: "hello"})
	if opened, asked := len(b.api.Calls("openDM")), len(b.api.Calls("channel")); opened != 1 || asked != 2 {
		t.Errorf("opened %d direct messages and looked up %d channels", opened, asked)
	}
}

func TestARepeatedSendShowsOnce(t *testing.T) {
	b := newBench(t)
	messages := []chat.Outgoing{
		{Piece: "hello"}, {Piece: "hello"}, {File: &chat.File{Name: "a.txt", Data: []byte("a")}},
	}
	for i, m := range messages {
		m.Key, m.To = fmt.Sprint(strings.Repeat("long ", 10), i), to(ann)
		b.api.Fail("send", fakediscord.Fault{Status: http.StatusBadGateway, Late: true, Times: 1})
		if err := b.channel.Send(t.Context(), m); err == nil {
			t.Fatal("a lost answer went unnoticed")
		}
		b.restart()
		b.send(m)
		if sent := b.api.Sent(); len(sent) != i+1 {
			t.Fatalf("the chat shows %+v", sent)
		}
	}
}

func TestNothingPings(t *testing.T) {
	b := newBench(t)
	const text = "@everyone @here <@" + bob + "> <@&5>"
	b.send(chat.Outgoing{To: to(general), Piece: text})
	b.send(chat.Outgoing{To: to(general), Piece: text, File: &chat.File{Data: []byte("a")}})
	id, err := b.channel.Preview(t.Context(), to(general), "", text)
	b.check(err)
	_, err = b.channel.Preview(t.Context(), to(general), id, text+".")
	b.check(err)
	b.send(chat.Outgoing{
		To: to(general), Piece: text + "!", Replace: id, Buttons: []chat.Button{{Label: "Yes", Data: "settle"}},
	})
	b.listen()
	b.api.Press(ann, b.api.Sent()[2], "settle")
	b.api.Wait("the buttons to go", func() bool { return b.api.Sent()[2].Edits == 1 })
	for _, sent := range b.api.Sent() {
		if sent.Pings {
			t.Errorf("%+v pings", sent)
		}
	}
}

func TestOneCharacterTooManyMakesTwoMessages(t *testing.T) {
	b := newBench(t)
	text := strings.Repeat("x", 2001)
	err := b.channel.Send(t.Context(), chat.Outgoing{To: to(ann), Piece: text})
	if !refused(err) || !strings.Contains(err.Error(), "50035") {
		t.Errorf("unsplit, it gave %v", err)
	}
	if pieces := b.channel.Split(text); len(pieces) != 2 {
		t.Errorf("it splits into %d pieces", len(pieces))
	}
}

func TestManyButtonsAndLongLabelsFit(t *testing.T) {
	b := newBench(t)
	m := chat.Outgoing{To: to(ann), Piece: "Which?"}
	for i := range 12 {
		m.Buttons = append(m.Buttons, chat.Button{Label: strings.Repeat("long ", 30), Data: fmt.Sprint(i)})
	}
	b.send(m)
	if got := b.api.Sent()[0].Buttons; len(got) != 12 {
		t.Errorf("the buttons are %v", got)
	}
}

func TestAPreviewThatWasDeletedIsSentAnew(t *testing.T) {
	b := newBench(t)
	first, err := b.channel.Preview(t.Context(), to(ann), "", "It")
	b.check(err)
	b.api.Delete(first)
	id, err := b.channel.Preview(t.Context(), to(ann), first, "It will")
	b.check(err)

	if id == first {
		t.Errorf("the preview is still %s", id)
	}
	b.wantShown("It will")
}

func TestOnlyDiscordsOwnRefusalsAreFinal(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		fault fakediscord.Fault
		final bool
		says  string
	}{
		{fakediscord.Fault{Status: 403, Code: 50013}, true, "Send Messages in Threads"},
		{fakediscord.Fault{Status: 403, Code: 50278}, true, "share a server"},
		{fakediscord.Fault{Status: 413, Body: "<html>"}, true, "too large"},
		{fakediscord.Fault{Status: 403, Body: "<html>"}, false, "403"},
		{fakediscord.Fault{Status: 403, Code: 40333}, false, "40333"},
		{fakediscord.Fault{Status: 403, Code: 40003}, false, "rate limited"},
		{fakediscord.Fault{Status: 429, RetryAfter: 1.5}, false, "1.5s"},
		{fakediscord.Fault{Status: 200, Body: "<html>"}, false, "unexpected answer"},
		{fakediscord.Fault{Status: 500, Message: fakediscord.Token}, false, "[token]"},
	} {
		b.restart()
		b.api.Fail("send", c.fault)
		err := b.channel.Send(t.Context(), chat.Outgoing{To: to(general), Piece: "hello"})
		if err == nil || refused(err) != c.final || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v gave %v", c.fault, err)
		}
	}
	b.api.Hide("12")
	err := b.channel.Send(t.Context(), chat.Outgoing{To: to("12"), Piece: "hello"})
	if !refused(err) || len(b.api.Calls("openDM")) > 0 {
		t.Errorf("a hidden channel gave %v, or was taken for a user", err)
	}
}

func TestAnEmptyBucketIsReportedNotSleptThrough(t *testing.T) {
	b := newBench(t)
	b.api.Fail("send", fakediscord.Fault{Exhaust: true, RetryAfter: 3600, Times: 1})
	b.send(chat.Outgoing{To: to(ann), Piece: "one"})
	err := b.channel.Send(t.Context(), chat.Outgoing{To: to(ann), Piece: "two"})
	if _, limited := errors.AsType[*chat.RateLimitError](err); !limited || len(b.api.Calls("send")) != 1 {
		t.Errorf("the next send gave %v", err)
	}
	b.send(chat.Outgoing{To: to(bob), Piece: "another chat"})
}

func TestNothingIsAskedAgainBeforeARateLimitEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault     fakediscord.Fault
		wait      time.Duration
		everybody bool
	}{
		"one route": {fakediscord.Fault{RetryAfter: 64.5}, 64500 * time.Millisecond, false},
		"only in the header": {
			fakediscord.Fault{RetryAfter: 65, Body: `{"message": "Slow down."}`}, 65 * time.Second, false,
		},
		"longer in the header": {
			fakediscord.Fault{RetryAfter: 65, Body: `{"retry_after": 0.3}`}, 65 * time.Second, false,
		},
		"global": {fakediscord.Fault{RetryAfter: 65, Global: true}, 65 * time.Second, true},
		"Cloudflare's page": {
			fakediscord.Fault{RetryAfter: 3000, Body: "error code: 1015"}, 3000 * time.Second, true,
		},
		"a page without a time": {fakediscord.Fault{Body: "<html>"}, time.Minute, true},
		"an absurd time":        {fakediscord.Fault{Body: `{"retry_after": 1e30}`}, 24 * time.Hour, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.listen()
			b.api.Wait("the menu", func() bool { return len(b.api.Menu()) > 0 })
			c.fault.Status, c.fault.Times = http.StatusTooManyRequests, 1
			b.api.Fail("send", c.fault)
			for i := range 2 {
				err := b.channel.Send(t.Context(), chat.Outgoing{To: to(general), Piece: "hello"})
				limited, ok := errors.AsType[*chat.RateLimitError](err)
				if !ok || i == 0 && limited.Wait != c.wait || len(b.api.Calls("send")) != 1 {
					t.Fatalf("send %d gave %v, after %d requests", i, err, len(b.api.Calls("send")))
				}
			}
			err := b.channel.Typing(t.Context(), to(ann))
			if (err != nil) != c.everybody || (len(b.api.Calls("typing")) == 0) != c.everybody {
				t.Errorf("another route in another chat gave %v", err)
			}
			b.api.Slash(post{From: ann, Text: "/status"})
			b.api.Wait("a receipt, which no global limit covers", func() bool { return len(b.api.Answers()) == 1 })
		})
	}
}

func TestAllRequestsTogetherStayUnderFiftyASecond(t *testing.T) {
	b := newBench(t)
	began := time.Now()
	for range 51 {
		b.check(b.channel.Typing(t.Context(), to(general)))
	}
	if took := time.Since(began); took < time.Second {
		t.Errorf("51 requests went out in %s", took)
	}
}

func TestDiscordDecidesWhichFileIsTooLarge(t *testing.T) {
	b := newBench(t)
	m := chat.Outgoing{To: to(general), File: &chat.File{Name: "talk.mp4", Data: make([]byte, 12<<20)}}
	if err := b.channel.Send(t.Context(), m); !refused(err) || !strings.Contains(err.Error(), "talk.mp4 (12.0 MiB)") {
		t.Errorf("an ordinary server gave %v", err)
	}
	b.api.Boost(50 << 20)
	b.send(m)
	if limit := b.channel.Limits(m.To).FileBytes; limit < 50<<20 {
		t.Errorf("callers are told a limit of %d", limit)
	}
}

func TestSpeechIsAVoiceMessageWhereThatIsAllowed(t *testing.T) {
	b := newBench(t)
	voice := &chat.VoiceNote{MIME: chat.VoiceOgg, Duration: time.Second}
	m := chat.Outgoing{Key: "1", To: to(general), File: &chat.File{Name: "voice.ogg", Data: []byte("a"), Voice: voice}}
	b.send(m)
	b.api.Fail("send", fakediscord.Fault{Status: http.StatusForbidden, Message: "Missing Permissions", Times: 1})
	m.Key = "2"
	b.send(m)
	if sent := b.api.Sent(); len(sent) != 2 || !sent[0].Voice || sent[1].Voice || sent[1].File.MIME != chat.VoiceOgg {
		t.Errorf("the chat shows %+v", sent)
	}
}
