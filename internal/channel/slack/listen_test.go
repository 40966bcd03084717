package slack

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakeslack"
	"github.com/vigil/vigil/pkg/chat"
)

func TestAnEventIsAcknowledgedOnlyOnceStored(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.host.Refuse("hello")
	b.say("hello")
	b.host.Wait("two attempts", func(s chattest.Seen) bool { return s.Failures >= 2 })
	if b.Unacknowledged() != 1 {
		t.Error("it was acknowledged")
	}
	b.Retry()
	b.host.Gate(nil)
	b.say("next")
	b.awaitAcks()
	if seen := b.host.Want("hello", "next"); seen.Repeats > 0 {
		t.Errorf("the host got %d repeats", seen.Repeats)
	}
}

func TestAMentionComesOnceAndWithItsFile(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.sayIn("", mention+"first") // From here on the chat is caught up with, and events alone bring its messages.
	b.awaitAcks()
	photo := fakeslack.File{Name: "a.png", MIME: "image/png", Data: []byte("png")}
	b.Post(fakeslack.Message{From: pat, Chat: general, Text: mention + "look", Files: []fakeslack.File{photo}})
	b.awaitAcks()
	seen := b.host.Want("first", "look")
	if files := seen.Messages[1].Attachments; len(files) != 1 || files[0].Kind != chat.Photo {
		t.Errorf("the files are %+v", files)
	}
	if seen.Repeats != 0 {
		t.Errorf("the host got %d repeats", seen.Repeats)
	}
}

func TestWhatIsUnknownIsAcknowledged(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.Push("a_new_kind", map[string]any{})
	b.Push("events_api", map[string]any{"type": "event_callback", "event": map[string]any{"type": "a_new_event"}})
	b.Push("interactive", map[string]any{"type": "shortcut"})
	b.Post(fakeslack.Message{From: pat, Text: "odd", Fields: map[string]any{"reply_count": "many"}})
	b.awaitAcks()
	b.host.Want("odd")
}

func TestDowntimeIsFilledInFromChannelsAndThreads(t *testing.T) {
	b := newBench(t)
	b.say("before the first start")
	b.listen()
	old := b.sayIn("", "an old topic")
	b.sayIn(old, mention+"join us")
	b.host.WaitText("join us")
	for range pageSize {
		b.sayIn("", "chatter")
	}
	recent := b.sayIn("", "a recent topic")
	b.stop()

	b.sayIn(old, "in a followed thread")
	b.sayIn(recent, mention+"in a new thread")
	b.sayIn(recent, "and a second thought")
	b.Post(fakeslack.Message{From: sam, Text: "from a new chat"})
	b.Post(fakeslack.Message{From: pat, Chat: fakeslack.Elsewhere, Text: mention + "before it joined"})
	b.Invite(fakeslack.Elsewhere)
	b.Post(fakeslack.Message{From: pat, Chat: fakeslack.Elsewhere, Text: mention + "after it joined"})
	b.Fail("conversations.replies", fakeslack.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1})
	b.restart()
	b.wantAll("join us", "in a followed thread", "in a new thread", "and a second thought", "from a new chat",
		"after it joined")

	b.sayIn("", mention+"caught up")
	b.host.WaitText("caught up")
	b.stop()
	b.sayIn(old, "far below the first page")
	b.restart()
	b.host.WaitText("far below the first page")
}

func TestALongBacklogComesInOrderAndOnce(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.stop()
	var want []string
	for i := range 2*pageSize + 1 {
		want = append(want, fmt.Sprint(i))
		b.say(want[i])
	}
	b.restart()
	b.host.Want(want...)
	b.stop()
	b.say("last")
	b.restart()
	if seen := b.host.Want(append(want, "last")...); seen.Repeats > 0 {
		t.Errorf("the host got %d repeats", seen.Repeats)
	}
}

func TestNothingIsLostAroundAReconnect(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.Refresh()
	b.say("during a refresh")
	b.host.WaitText("during a refresh")
	b.Deafen()
	b.say("before a cut")
	b.Drop()
	b.host.Want("during a refresh", "before a cut")
}

func TestADeafSocketIsReplaced(t *testing.T) {
	b := newBench(t)
	b.channel.timing = timing{sweep: 20 * time.Millisecond}
	b.listen()
	b.Deafen()
	b.say("anyone there?")
	b.host.Want("anyone there?")
	b.Wait("one new socket", func() bool {
		open, ever := b.Sockets()
		return open == 1 && ever == 2
	})
	b.host.Wait("a report", func(s chattest.Seen) bool {
		return slices.ContainsFunc(s.Health, func(err error) bool { return errors.Is(err, errDeaf) })
	})
}

func TestAWrongAppTokenIsNamed(t *testing.T) {
	b := newBench(t)
	c, err := New(Settings{BotToken: fakeslack.BotToken, AppToken: "xapp-wrong", BaseURL: b.URL}, b.host, nil)
	b.check(err)
	_, identify := c.Identify(t.Context())
	_, mixedUp := New(Settings{BotToken: fakeslack.BotToken, AppToken: fakeslack.BotToken}, nil, nil)
	b.Fail("apps.connections.open", fakeslack.Fault{Code: "missing_scope"})
	unscoped := b.channel.Listen(t.Context(), b.host)
	for i, err := range []error{identify, mixedUp, c.Listen(t.Context(), b.host)} {
		if !errors.Is(err, errAppToken) {
			t.Errorf("case %d gave %v", i, err)
		}
	}
	_, swapped := New(Settings{BotToken: fakeslack.AppToken, AppToken: fakeslack.BotToken}, nil, nil)
	if !errors.Is(swapped, errSwapped) || !errors.Is(unscoped, errAppScope) {
		t.Errorf("swapped tokens gave %v, and one without its scope %v", swapped, unscoped)
	}
}

func TestThreadsThatCannotBeReadAreReported(t *testing.T) {
	for _, code := range []string{"not_allowed_token_type", "missing_scope"} {
		t.Run(code, func(t *testing.T) {
			b := newBench(t)
			b.listen()
			topic := b.sayIn("", mention+"a topic")
			b.host.WaitText("a topic")
			b.stop()
			b.Fail("conversations.replies", fakeslack.Fault{Code: code})
			if advice := b.channel.Review(t.Context()); !strings.Contains(advice[0].Text, "threads cannot be read") {
				t.Errorf("the advice is %+v", advice)
			}
			b.sayIn(topic, mention+"missed")
			b.sayIn("", mention+"beside it")
			b.Fail("conversations.replies", fakeslack.Fault{Code: code})
			b.restart()
			b.host.WaitText("beside it")
			b.host.Wait("a report", func(s chattest.Seen) bool {
				last := s.Health[len(s.Health)-1]
				return last != nil && strings.Contains(last.Error(), "threads cannot be read")
			})
		})
	}
}

func TestTextComesAsItWasTyped(t *testing.T) {
	b := newBench(t)
	b.listen()
	for text, want := range map[string]string{
		"a &lt;b&gt; &amp;&amp; &amp;lt;":                      "a <b> && &lt;",
		"&lt;@U0SAM&gt;":                                       "<@U0SAM>",
		"ask <@U0SAM> in <#C0X|ops>, <!here>":                  "ask @" + fakeslack.Name(sam) + " in #ops, @here",
		"<https://e.test/?a=1&amp;b=2> <http://e.test|e.test>": "https://e.test/?a=1&b=2 e.test",
		"<mailto:a@e.test|a@e.test> <https://e.test|this>":     "a@e.test this (https://e.test)",
		" /status": "/status",
	} {
		b.say(text)
		b.host.WaitText(want)
	}
	shared := []map[string]any{{"is_share": true, "text": "/stop all", "ts": "1700000000.000100"}}
	b.Post(fakeslack.Message{From: pat, Text: "see this", Fields: map[string]any{"attachments": shared}})
	if got := b.host.WaitText("see this"); got.Quote != "/stop all" || got.FirstWritten.Unix() != 1700000000 {
		t.Errorf("a shared message came as %+v", got)
	}
}

func TestAThreadIsAConversationAboutItsFirstMessage(t *testing.T) {
	b := newBench(t)
	b.listen()
	alert := b.Post(fakeslack.Message{From: "U0MONITOR", Chat: general, Fields: map[string]any{
		"bot_id": "B0MONITOR", "attachments": []map[string]any{{"title": "Disk", "text": "95% &gt; 90%"}},
	}})
	b.sayIn(alert, "not for the bot")
	b.sayIn(alert, mention+"why?")
	b.send(chat.Outgoing{To: address(general, alert), Piece: "May I clean up?", Buttons: []chat.Button{allow}})
	b.sayIn(alert, "yes")
	b.sayIn(alert, "<@U0SAM> for you")
	b.sayIn(alert, "and then?")
	got := b.host.Want("why?", "yes", "and then?").Messages
	if got[0].Quote != "Disk\n95% > 90%" || got[1].Quote != "" || got[1].Address != address(general, alert) {
		t.Errorf("got %+v", got)
	}
	if !slices.Equal(got[1].Offered, []chat.Button{allow}) || len(got[2].Offered) > 0 {
		t.Errorf("only the message straight after a request replies to it; got %+v", got)
	}
}

var allow = chat.Button{Label: "Allow", Data: "/allow 1"}

func TestOnlyVigilsOwnButtonsAreOffered(t *testing.T) {
	b := newBench(t)
	b.listen()
	request := b.send(chat.Outgoing{To: address(pat, ""), Piece: "May I?", Buttons: []chat.Button{allow}})
	b.Post(fakeslack.Message{From: pat, Thread: request, Text: "yes"})
	if got := b.host.WaitText("yes"); got.Address != address(pat, "") {
		t.Errorf("a reply to a request came in %s", got.Address)
	}
	button := map[string]any{"type": "button", "value": allow.Data, "text": map[string]any{"type": "plain_text"}}
	other := b.Post(fakeslack.Message{From: "U0OTHERBOT", Chat: general, Fields: map[string]any{
		"bot_id": "B0OTHER", "blocks": []any{map[string]any{"type": "actions", "elements": []any{button}}},
	}})
	b.sayIn(other, mention+"fine")
	if got := b.host.WaitText("fine"); len(got.Offered) > 0 {
		t.Errorf("another app's buttons came as %v", got.Offered)
	}
}

func TestTheSlashCommandWorksOnlyWhereTheBotIs(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.Slash(fakeslack.Message{From: pat, Chat: fakeslack.Elsewhere, Text: "status"})
	b.Slash(fakeslack.Message{From: pat, Chat: "D0BETWEENPEOPLE", Text: "status"})
	b.awaitAcks()
	b.Slash(fakeslack.Message{From: pat})
	b.awaitAcks()
	b.host.Want("/help")
	if shown := b.Effects().Ephemeral; len(shown) != 3 || !strings.Contains(shown[0], "not in this chat") {
		t.Errorf("the user saw %q", shown)
	}
}

func TestOnlyAPersonsEditIsPassedOn(t *testing.T) {
	b := newBench(t)
	b.listen()
	ts := b.sayIn("", mention+"pay 500")
	key := b.host.WaitText("pay 500").Key
	edits := make(chan chat.Incoming, 2)
	b.host.Gate(func(m chat.Incoming) error {
		edits <- m
		return nil
	})
	type object = map[string]any
	for _, text := range []string{"pay 500", "pay 50"} {
		b.Push("events_api", object{"type": "event_callback", "event": object{
			"type": "message", "subtype": "message_changed", "channel": general,
			"message":          object{"user": pat, "ts": ts, "text": mention + text, "edited": object{"user": pat}},
			"previous_message": object{"user": pat, "ts": ts, "text": mention + "pay 500"},
		}})
	}
	if got := <-edits; got.Text != "pay 50" || got.Key != key || !got.Edited {
		t.Errorf("the edit came as %+v", got)
	}
}
