package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

func TestThePrintedCodePairsOneOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, echo, p)
		delete(v.channel(p), "allow_from")
		v.start()
		printed := regexp.MustCompile(`pairing code.*: (\w{4}-\w{4})\n`)
		v.await("a pairing code", func() bool { return printed.MatchString(v.output()) })
		code, latecomer := printed.FindStringSubmatch(v.output())[1], p.owner()+1
		say(p, "am I a stranger?")
		say(p, code)
		v.awaitText(p, "paired, as an owner")
		p.post(message{from: latecomer, text: code})
		p.post(message{from: latecomer, text: "another stranger"})
		v.roundTrip(p, "hello")
		v.kill()
		v.start()
		v.roundTrip(p, "again")

		wantNotIn(t, "the second start's output", v.output(), "pairing code")
		v.wantOnce(p, "paired")
		for _, req := range v.llm.Requests() {
			wantNotIn(t, "a model request", req.Raw, "I a stranger", "another stranger", code)
			if !req.Offers("exec") {
				t.Error("the paired user lacks an owner's tools")
			}
		}
	})
}

func TestADiscordThatRefusesTheBotLeavesTelegramWorking(t *testing.T) {
	t.Parallel()
	tg, dc := newTelegram(t), newDiscord(t)
	dc.FailGateway(fakediscord.GatewayFault{Close: 4011})
	v := install(t, echo, tg, dc)
	v.launch()
	v.awaitText(tg, "sharding")
	v.roundTrip(tg, "unharmed")

	output, code := v.cli("status")
	wantIn(t, "the status", output, "telegram: ok", "sharding")
	wantIn(t, "the log", v.output(), "sharding")
	if identifies, _ := dc.Logins(); code != 1 || identifies != 1 {
		t.Errorf("status exits with %d, after %d logins; want 1 and 1", code, identifies)
	}
}

func TestAnotherPollerShowsInTheStatusUntilItHasGone(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.start()
	polls := len(tg.Calls("getUpdates"))
	tg.Fail("getUpdates", faketelegram.Fault{
		Status:      http.StatusConflict,
		Description: "Conflict: terminated by other getUpdates request",
	})
	v.await("polling to go on", func() bool { return len(tg.Calls("getUpdates")) >= polls+2 })
	v.wantExit(1, "another program is polling", "status")
	tg.Heal()
	v.roundTrip(tg, "recovered")
	v.awaitHealth()
	v.wantExit(0, `"healthy":true`, "status", "--json")
}

func TestADiscordIDWrittenAsANumberKeepsEveryDigit(t *testing.T) {
	t.Parallel()
	dc := newDiscord(t)
	v := install(t, echo, dc) // It writes ids as numbers.
	v.start()
	dc.post(message{from: dc.owner() - 1, text: "rounded"})
	v.await("the stranger to be turned away", func() bool {
		return strings.Contains(v.output(), "discord:900000000000000000")
	})
	v.roundTrip(dc, "exact")
	if len(dc.sent()) != 1 || len(v.llm.Requests()) != 1 {
		t.Errorf("want one answer and one model request, got %d requests", len(v.llm.Requests()))
	}
}

func TestGroupsAndThreadsAreGuestsWithHistoriesOfTheirOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, func(req fakellm.Request) fakellm.Reply {
			if req.Asks("look around") && len(req.Results()) == 0 {
				return call("grep", object{"pattern": "canary"})
			}
			return echo(req)
		}, p)
		v.write("USER.md", "canary in the profile")
		v.write("diary.txt", "canary in the diary")
		v.start()
		v.roundTrip(p, "private-word")
		v.llm.Forget()

		threads, word := []int64{0, 11, 12}, func(thread int64) string { return fmt.Sprintf("word-%d-", thread) }
		for _, thread := range threads {
			p.post(message{from: p.owner(), chat: p.group(), thread: thread, text: "look around, " + word(thread)})
		}
		for _, thread := range threads {
			if m := v.awaitText(p, word(thread)); m.chat != p.group() || m.thread != thread {
				t.Errorf("thread %d was answered in %d:%d", thread, m.chat, m.thread)
			}
		}
		for _, thread := range threads {
			again := fmt.Sprintf("again-%d-", thread)
			p.post(message{from: p.owner(), chat: p.group(), thread: thread, text: again})
			req := v.awaitAsked(again)
			for _, other := range threads {
				if knows := strings.Contains(req.Raw, word(other)); knows != (other == thread) {
					t.Errorf("thread %d knows what was said in thread %d: %t", thread, other, knows)
				}
			}
		}
		for _, req := range v.llm.Requests() {
			wantNotIn(t, "a guest's request", req.Raw, "private-word", "canary in the")
			if req.Offers("exec") {
				t.Error("a guest is offered exec")
			}
		}
	})
}

func TestAnAnswerStreamsAndThenStandsOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		const whole = "The first half comes early, and the second half late."
		finish := make(chan struct{})
		v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: whole, Pause: finish} }, p)
		v.start()
		say(p, "write")
		v.await("a preview", func() bool {
			return slices.ContainsFunc(p.previews(), func(text string) bool {
				return strings.HasPrefix(text, "The first")
			})
		})
		close(finish)
		v.awaitIdle()
		if all := p.sent(); len(all) != 1 || all[0].text != whole {
			t.Errorf("want just the whole answer, got\n%s", transcript(p))
		}
	})
}

// The clock here is another chat's typing: once that has been renewed, these chats' would have been too.
func TestTypingStopsWhenTheTurnDoes(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		finish, endings := make(chan struct{}), map[string]fakellm.Reply{
			"answer":  {Text: "an answer"},
			"failure": {Status: http.StatusBadRequest, Text: "a failure"},
			"silence": {Text: "NO_REPLY"},
		}
		v := install(t, func(req fakellm.Request) fakellm.Reply {
			for name, reply := range endings {
				reply.Hold = finish
				if req.Asks(name) {
					return reply
				}
			}
			return fakellm.Reply{Hold: req.Context.Done()}
		}, p)
		clock := p.owner() + 3
		v.channel(p)["allow_from"] = []int64{p.owner(), p.owner() + 1, p.owner() + 2, clock}
		v.start()
		user := p.owner()
		for name := range endings {
			p.post(message{from: user, text: name})
			v.await("typing", func() bool { return slices.Contains(p.typings(), user) })
			user++
		}
		close(finish)
		v.awaitIdle()
		p.post(message{from: clock, text: "never ends"})
		v.await("typing", func() bool { return slices.Contains(p.typings(), clock) })
		before := len(p.typings())
		v.await("that typing to be renewed", func() bool { return slices.Contains(p.typings()[before:], clock) })
		if since := p.typings()[before:]; slices.ContainsFunc(since, func(chat int64) bool { return chat != clock }) {
			t.Errorf("typing since the turns ended: %v; want only %d", since, clock)
		}
	})
}
