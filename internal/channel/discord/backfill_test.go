package discord

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/pkg/chat"
)

func TestChatsNeverHeardFromAreFetchedButNotTheirPast(t *testing.T) {
	b := newBench(t)
	places := []post{{From: bob}, {From: ann, Chat: general}, {From: ann, Chat: general, Thread: "11"}}
	for _, m := range places {
		m.Text, m.Age = mention+"from before the first start", time.Hour
		b.api.Post(m)
	}
	b.runOnce()
	for i, m := range places {
		m.Text = fmt.Sprint("<@&", fakediscord.BotRole, "> missed ", i)
		if m.Chat == "" {
			m.Text = "missed 0"
		}
		b.api.Post(m)
	}
	b.api.Post(post{From: ann, Chat: general, Text: "small talk"})

	b.options.Users = []string{ann, bob, "not an id"}
	b.listen()
	for i, want := range []chat.Address{to(bob), to(general), {Channel: "discord", Chat: general, Thread: "11"}} {
		if got := b.host.WaitText(fmt.Sprint("missed ", i)); got.Address != want || got.Group != (i > 0) {
			t.Errorf("a message in %s came as %+v", want, got)
		}
	}
	if seen := b.seen(); len(seen.Messages) != 4 {
		t.Errorf("the host got %+v", seen.Messages)
	}
}

func TestALongBacklogArrivesInOrderBeforeWhatIsNew(t *testing.T) {
	b := newBench(t)
	b.runOnce()
	want := []string{"hello"}
	for i := range 2*pageSize + 50 {
		want = append(want, fmt.Sprint(i))
		// discordgo cannot decode a message with this component.
		b.api.Post(post{From: ann, Text: fmt.Sprint(i), Fields: fields{"components": []fields{{"type": 17}}}})
	}
	b.listen()
	b.api.Say(ann, "new")
	b.host.Want(append(want, "new")...)
}

func TestARestartOffersNothingTwice(t *testing.T) {
	b := newBench(t)
	b.runOnce()
	before := b.seen().Repeats
	b.api.Say(ann, "missed")
	b.listen()
	if seen := b.host.Want("hello", "missed"); seen.Repeats != before {
		t.Errorf("%d messages came again", seen.Repeats-before)
	}
}

func TestLiveMessagesDoNotHideAGap(t *testing.T) {
	b := newBench(t)
	b.runOnce()
	b.api.Say(ann, "missed")
	b.api.Fail("history", fakediscord.Fault{Status: http.StatusInternalServerError})
	stop := b.listen()
	b.api.Post(post{From: bob, Chat: general, Text: "an hour of small talk later", Age: -time.Hour})
	b.api.Say(ann, "live")
	b.host.Want("hello", "live")
	stop()

	b.api.Fail("history", fakediscord.Fault{Status: http.StatusTooManyRequests, RetryAfter: 0.05, Times: 3})
	b.listen()
	b.host.Want("hello", "live", "missed")
}

func TestAMissedMessageThatCannotBeStoredIsNotSkipped(t *testing.T) {
	b := newBench(t)
	b.runOnce()
	b.api.Say(ann, "missed")
	b.host.Refuse("missed")
	stop := b.listen()
	b.api.Say(ann, "live")
	b.host.Wait("two attempts", func(s chattest.Seen) bool { return s.Failures >= 2 })
	stop()
	b.host.Gate(nil)
	b.listen()
	b.host.Want("hello", "missed", "live")
}

func TestAHiddenChannelIsAskedOnce(t *testing.T) {
	b := newBench(t)
	b.runOnce()
	b.api.Hide("12")
	b.api.Post(post{From: ann, Chat: "12", Text: mention + "secret"})
	b.listen()
	b.chatterUntilMarked()
	asked := slices.DeleteFunc(b.api.Calls("history"), func(c fakediscord.Call) bool {
		return !strings.Contains(c.Path, "/channels/12/")
	})
	if len(asked) != 1 {
		t.Errorf("the hidden channel was asked %d times", len(asked))
	}
	b.host.Want("hello")
}

// chatterUntilMarked fills the channel with talk from an hour ahead until the mark has followed it.
func (b *bench) chatterUntilMarked() (mark string) {
	b.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for ; parseID(mark) < idAt(time.Now()); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("the mark never moved")
		}
		b.api.Post(post{From: bob, Chat: general, Text: "small talk", Age: -time.Hour})
		mark, _ = b.channel.notes.Get(b.Context(), keyMark)
	}
	return mark
}

func TestChatterIsNotReadAgainAndOldCursorsGo(t *testing.T) {
	b := newBench(t)
	b.check(b.channel.notes.Set(t.Context(), keyCursor+"13", idAt(time.Now().AddDate(0, -2, 0)).String()))
	stop := b.listen()
	mark := b.chatterUntilMarked()
	stop()

	before := len(b.api.Calls("history"))
	b.api.Post(post{From: ann, Chat: general, Text: mention + "missed", Age: -2 * time.Hour})
	b.listen()
	b.host.Want("missed")
	if asked := b.api.Calls("history")[before].Path; !strings.HasSuffix(asked, "after="+mark) {
		t.Errorf("asked for %s, want what follows %s", asked, mark)
	}
	if old, _ := b.channel.notes.Get(t.Context(), keyCursor+"13"); old != "" {
		t.Error("the cursor of a chat that has long been quiet was kept")
	}
}

func TestAServersOutageHoldsTheMark(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.api.Push("GUILD_DELETE", fields{"id": fakediscord.Guild, "unavailable": true})
	b.api.Post(post{From: ann, Text: "an hour later", Age: -time.Hour})
	b.api.Say(bob, "and more")
	b.host.WaitText("and more")
	if mark, _ := b.channel.notes.Get(t.Context(), keyMark); mark != "" {
		t.Error("the mark passed what the server may hold")
	}
}

func TestAnotherBotStartsAfresh(t *testing.T) {
	b := newBench(t)
	b.send(chat.Outgoing{To: to(ann), Piece: "hello"})
	bot, _, _ := strings.Cut(fakediscord.Token, ".")
	for token, kept := range map[string]bool{bot + ".reset.token": true, "other.bot.token": false} {
		b.options.Token = token
		if dm, _ := b.restart().notes.Get(t.Context(), keyDM+ann); (dm != "") != kept {
			t.Errorf("with %s, Ann's channel is %q", token, dm)
		}
	}
}
