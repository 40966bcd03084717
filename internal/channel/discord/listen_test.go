package discord

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/pkg/chat"
)

func TestNewRefusesBadOptionsWithoutEchoingThem(t *testing.T) {
	for setting, options := range map[string][]Options{
		"token":    {{}, {Token: "secret\nsecret"}, {Token: "“secret”"}},
		"base_url": {{Token: "secret", BaseURL: "discord.com"}, {Token: "secret", BaseURL: "ftp://secret"}},
	} {
		for _, o := range options {
			_, err := New(o)
			if err == nil || !strings.Contains(err.Error(), setting) || strings.Contains(err.Error(), "secret") {
				t.Errorf("New(%+v) gave %v", o, err)
			}
		}
	}
}

func TestFatalCloseCodesAreExplainedAndNotRetried(t *testing.T) {
	t.Parallel()
	for code, fix := range map[int]string{
		4004: "channels.discord.token", 4010: "sharding", 4011: "sharding", 4012: "update Vigil", 4013: "update Vigil",
	} {
		t.Run(fix, func(t *testing.T) {
			b := newBench(t)
			b.api.FailGateway(fakediscord.GatewayFault{Close: code})
			if err := b.channel.Listen(t.Context(), b.host); err == nil || !strings.Contains(err.Error(), fix) {
				t.Errorf("%d gave %v", code, err)
			}
			b.wantLogins(1, 0)
		})
	}
}

func (b *bench) wantLogins(identifies, resumes int) {
	b.Helper()
	if i, r := b.api.Logins(); i != identifies || r != resumes {
		b.Errorf("%d identifies and %d resumes, want %d and %d", i, r, identifies, resumes)
	}
}

func TestABrokenHandshakeIsOutlasted(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fakediscord.GatewayFault{
		"no hello":                {NoHello: true},
		"op 9 in place of READY":  {Op: 9},
		"op 7 in place of hello":  {NoHello: true, Op: 7},
		"no READY":                {NoAnswer: true},
		"op 7 in place of READY":  {Op: 7},
		"op 11 in place of READY": {Op: 11},
		"op 1 in place of READY":  {Op: 1},
		"a passing close code":    {Close: 4000},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			fault.Times = 1
			b.api.FailGateway(fault)
			b.channel.timing.handshake = time.Second
			b.host.Start(b.channel)
			b.waitHealth("no connection")
			b.api.Post(post{From: ann, Chat: general, Text: mention + "anyone there?"})
			b.host.Want("anyone there?")
		})
	}
}

func TestABrokenGatewayLookUpIsOutlasted(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fakediscord.Fault{
		"stall":      {Stall: true},
		"rate limit": {Status: http.StatusTooManyRequests, RetryAfter: 0.1},
		"echo":       {Status: http.StatusServiceUnavailable, Body: fakediscord.Token},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			fault.Times = 1
			b.api.Fail("gateway", fault)
			b.channel.timing.handshake = time.Second
			b.host.Listen(b.channel)
			b.waitHealth("no connection")
		})
	}
}

func TestListenEndsDuringAHandshake(t *testing.T) {
	b := newBench(t)
	b.api.FailGateway(fakediscord.GatewayFault{NoAnswer: true})
	b.channel.timing.handshake = time.Hour
	stop := b.host.Start(b.channel)
	b.api.Wait("an Identify", func() bool { n, _ := b.api.Logins(); return n == 1 })
	stop()
	b.wantLogins(1, 0)
}

func TestALostConnectionLosesNoMessage(t *testing.T) {
	t.Parallel()
	type server = fakediscord.Server
	for name, c := range map[string]struct {
		mishap              func(*server)
		identifies, resumes int
	}{
		"dropped":            {(*server).Drop, 1, 1},
		"asked to reconnect": {func(s *server) { s.SendOp(7) }, 1, 1},
		"asked to resume":    {(*server).AskToResume, 1, 1},
		"closed in passing":  {func(s *server) { s.CloseWith(4000) }, 1, 1},
		"session timed out":  {func(s *server) { s.CloseWith(4009) }, 2, 0},
		"asked to reconnect while resuming": {func(s *server) {
			s.FailGateway(fakediscord.GatewayFault{OnlyResume: true, Op: 7, Times: 1})
			s.Drop()
		}, 1, 2},
		"asked to reconnect at every resume": {func(s *server) {
			s.FailGateway(fakediscord.GatewayFault{OnlyResume: true, Op: 7})
			s.Drop()
		}, 2, 3},
		"session expired": {func(s *server) { s.EndSessions(); s.Drop() }, 2, 1},
		"session ended":   {func(s *server) { s.EndSessions(); s.SendOp(9) }, 2, 0},
		"every resume is closed": {func(s *server) {
			s.FailGateway(fakediscord.GatewayFault{OnlyResume: true, Close: 4000})
			s.Drop()
		}, 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.listen()
			b.api.Say(ann, "before")
			b.host.WaitText("before")
			c.mishap(b.api)
			b.api.Say(ann, "during")
			b.host.Wait("recovery", func(s chattest.Seen) bool {
				return len(s.Health) > 1 && s.Health[len(s.Health)-1] == nil
			})
			b.api.Say(ann, "after")
			b.host.Want("before", "during", "after")
			b.wantLogins(c.identifies, c.resumes)
		})
	}
}

func TestADeadLinkIsNoticedAndResumed(t *testing.T) {
	b := newBench(t)
	b.api.SetHeartbeat(time.Second)
	b.host.Listen(b.channel)
	b.api.Wait("a heartbeat with the number of the last event", func() bool {
		return slices.Contains(b.api.Heartbeats(), "2")
	})
	b.api.Mute()
	b.api.Say(ann, "into the void")
	b.host.Want("into the void")
}

func TestInvalidSessionsCauseNoStormOfIdentifies(t *testing.T) {
	b := newBench(t)
	b.api.FailGateway(fakediscord.GatewayFault{Op: 9})
	stop := b.host.Start(b.channel)
	b.waitHealth("ended the session")
	stop()
	var past logins
	b.check(json.Unmarshal([]byte(b.waitNote(keyLogins)), &past))
	if identifies, _ := b.api.Logins(); identifies > past.Count {
		t.Errorf("%d identifies, of which %d were counted", identifies, past.Count)
	}
}

func TestARequestToReconnectCutsAHandshakeShort(t *testing.T) {
	b := newBench(t)
	b.api.FailGateway(fakediscord.GatewayFault{Op: 7, Times: 1})
	b.channel.timing.handshake = time.Hour
	b.host.Start(b.channel)
	b.api.WaitOnline()
	b.wantLogins(2, 0)
}

func TestWithoutTheContentIntentItHearsWhatItCan(t *testing.T) {
	b := newBench(t)
	b.api.WithholdContent()
	b.listen()
	b.wantLogins(2, 0)
	b.api.Say(ann, "in private")
	bobs := b.api.Post(post{From: bob, Chat: general, Text: "It will rain"})
	b.api.Post(post{From: ann, Chat: general, Text: mention + "true?", ReplyTo: bobs})
	b.api.Post(post{From: ann, Chat: general, Text: "<@&" + fakediscord.BotRole + "> by role"})
	got := b.host.Wait("three messages", func(s chattest.Seen) bool { return len(s.Messages) == 3 }).Messages
	if got[0].Text != "in private" || got[1].Text != "true?" ||
		!strings.Contains(got[1].Quote, "Message Content Intent") ||
		!strings.Contains(got[2].Unsupported, "Message Content Intent") {
		t.Errorf("the host got %+v", got)
	}
}

func TestAFloodWhileTheHostIsStuckLosesNothing(t *testing.T) {
	b := newBench(t)
	b.listen()
	release := make(chan struct{})
	b.host.Gate(func(chat.Incoming) error { <-release; return nil })
	b.api.Say(ann, "first")
	for range maxBacklog + 1 {
		b.api.Push("TYPING_START", fields{})
	}
	b.api.Say(ann, "second")
	b.waitHealth("faster than")
	close(release)
	b.host.Want("first", "second")
}

func TestACrashLoopIsSlowedAcrossRestarts(t *testing.T) {
	b := newBench(t)
	b.api.FailGateway(fakediscord.GatewayFault{Close: 4004})
	for range freeLogins {
		_ = b.restart().Listen(t.Context(), b.host)
	}
	var past logins
	b.check(json.Unmarshal([]byte(b.waitNote(keyLogins)), &past))
	if health := b.seen().Health; past.Count != freeLogins || len(health) != freeLogins {
		t.Fatalf("the first restarts were counted as %d, and reported %v", past.Count, health)
	}

	past.Count = maxLogins
	stored, _ := json.Marshal(past)
	b.check(b.channel.notes.Set(t.Context(), keyLogins, string(stored)))
	b.host.Start(b.restart())
	b.waitHealth("connects too often")
	b.wantLogins(freeLogins, 0)
}

func TestAnOutageCostsNoLogins(t *testing.T) {
	b := newBench(t)
	b.api.Fail("gateway", fakediscord.Fault{Status: http.StatusBadGateway, Times: 2})
	b.listen()
	if note := b.waitNote(keyLogins); !strings.Contains(note, `"count":1,`) {
		t.Errorf("the logins are %s", note)
	}
}

func TestNoRhythmOfCrashesReachesTheDailyLimit(t *testing.T) {
	for _, burst := range []int{1, 5, freeLogins, 15, 40} {
		rests := []time.Duration{0, time.Minute, 86 * time.Second, loginGap, 2 * loginGap, 10 * loginGap, time.Hour}
		for _, rest := range rests {
			var past logins
			start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
			count := 0
			for now := start; now.Sub(start) < 24*time.Hour; now = now.Add(past.wait(now)) {
				past = past.plusOne(now)
				count++
				if count%burst == 0 {
					now = now.Add(rest)
				}
			}
			if count >= 500 {
				t.Errorf("%d logins in a day, in bursts of %d with %s between", count, burst, rest)
			}
			back, later := past.wait(start.AddDate(-1, 0, 0)), past.wait(past.Last.Add(loginGap))
			if back > loginGap || later != 0 {
				t.Errorf("the wait is %s with the clock set back, and %s after the longest gap", back, later)
			}
		}
	}
}
