package e2e

import (
	"flag"
	"net/http"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

var faults = flag.Int("faults",
	1, "how often the TestFaults… proofs strike with each fault; above 1, the slow faults too")

// outage begins a fault, and returns what tells that Vigil has run into it.
type outage func(*load) (felt func() bool)

func modelOutage(reply fakellm.Reply) outage {
	return func(l *load) func() bool {
		before := l.struck.Load()
		l.fault.Store(&reply)
		return func() bool { return l.struck.Load() >= before+2 }
	}
}

func sendOutage(onTelegram faketelegram.Fault, onDiscord fakediscord.Fault) outage {
	const method, route = "sendMessage", "send"
	return func(l *load) func() bool {
		l.tg.Fail(method, onTelegram)
		l.dc.Fail(route, onDiscord)
		tgCalls, dcCalls := len(l.tg.Calls(method)), len(l.dc.Calls(route))
		return func() bool { return len(l.tg.Calls(method)) > tgCalls && len(l.dc.Calls(route)) > dcCalls }
	}
}

func bothUnreachable(l *load) func() bool {
	l.tg.Fail("getUpdates", faketelegram.Fault{Status: http.StatusBadGateway, Body: "<html>Bad Gateway</html>"})
	l.dc.FailGateway(fakediscord.GatewayFault{Close: 4000})
	l.dc.EndSessions()
	l.dc.Drop()
	return func() bool { return l.problem("telegram") != "" && l.problem("discord") != "" }
}

// botBlocked has every user block the bot on Telegram, the owner too.
func botBlocked(l *load) func() bool {
	l.eachTelegramUser(l.tg.Block)
	return func() bool { return len(l.status().Suspended) > 0 }
}

func (l *load) eachTelegramUser(do func(user int64)) {
	for i := range int64(usersPerPlatform) {
		do(l.tg.owner() + i)
	}
}

// deadLinks leaves a poll and the gateway open, and silent for ever.
func deadLinks(l *load) func() bool {
	l.tg.Fail("getUpdates", faketelegram.Fault{Stall: true})
	l.dc.Mute()
	return func() bool { return l.problem("telegram") != "" }
}

// After each strike the fault is removed, and the audit runs.
func TestFaultsOutages(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		strike outage
		// lasting faults fail their runs, with a notice. slow ones last for one of Vigil's fixed deadlines,
		// up to 100 s.
		lasting, slow bool
	}{
		"model down": {
			strike: modelOutage(fakellm.Reply{Status: http.StatusServiceUnavailable, Text: "overloaded"}),
		},
		"model breaks off": {strike: modelOutage(fakellm.Reply{Text: "half an ans", Broken: true})},
		"model stalls":     {strike: modelOutage(fakellm.Reply{Text: "half an ans", Pause: make(chan struct{})})},
		"model refuses a key": {
			strike:  modelOutage(fakellm.Reply{Status: http.StatusUnauthorized, Text: "bad key"}),
			lasting: true,
		},
		"chats unreachable": {strike: bothUnreachable},
		"bot is blocked":    {strike: botBlocked},
		"sends fail": {strike: sendOutage(faketelegram.Fault{Status: http.StatusBadGateway},
			fakediscord.Fault{Status: http.StatusBadGateway, Late: true})},
		"sends are limited": {strike: sendOutage(faketelegram.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1},
			fakediscord.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1})},
		"sends are unauthorized": {strike: sendOutage(faketelegram.Fault{Status: http.StatusUnauthorized},
			fakediscord.Fault{Status: http.StatusUnauthorized})},
		"sends stall": {slow: true, strike: sendOutage(faketelegram.Fault{Stall: true},
			fakediscord.Fault{Stall: true, Late: true})},
		"links go dead": {slow: true, strike: deadLinks},
	} {
		t.Run(name, func(t *testing.T) {
			if c.slow && *faults <= 1 {
				t.Skip("waits for a real deadline; run it with -faults 2")
			}
			t.Parallel()
			l := newLoad(t)
			l.model["idle_timeout"] = "2s"
			l.warmUp()
			var result audit
			var slowest time.Duration
			for range *faults {
				l.askAny()
				l.pause(100 * time.Millisecond)
				felt := c.strike(l)
				l.askEach()
				l.await("the fault to be felt", felt)
				l.await("a failure to be reported", func() bool {
					return !c.lasting || l.audit().reported > result.reported
				})
				l.pause(time.Second)

				l.fault.Store(nil)
				l.tg.Heal()
				l.eachTelegramUser(l.tg.Unblock)
				l.dc.Heal()
				healed := time.Now()
				l.askAny()
				result = l.settle()
				l.awaitHealth()
				slowest = max(slowest, time.Since(healed))
			}
			if streams, metered := l.streams.Load(), l.metered(); metered < streams {
				t.Errorf("%d of %d streams were metered", metered, streams)
			}
			if result.reported > 0 && !c.lasting {
				t.Errorf("%d tasks were reported as failed", result.reported)
			}
			t.Logf("%d strikes, slowest recovery %s: %s", *faults, slowest.Round(100*time.Millisecond), result)
		})
	}
}
