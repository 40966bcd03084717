//go:build goolm

package e2e

import (
	"flag"
	"strings"
	"testing"
	"time"
)

var matrixKills = flag.Int("matrix-kills", 20, "how often TestKillsOnMatrix kills the daemon")

// TestKillsOnMatrix is TestKills in encrypted rooms on a real homeserver. Each life shares new keys, and now and
// then a user's app does, so kills also fall amid the exchange of keys.
func TestKillsOnMatrix(t *testing.T) {
	t.Parallel()
	const users, carefulUser = 4, 1
	p := newMatrix(t, users)
	l := &load{random: newRandom(), kinds: kinds, unstuck: make(chan struct{}), breakEvery: 8}
	l.vigil = p.install(l.answer)
	l.config["budget"] = object{"background_tokens_per_day": int64(1) << 50}
	l.model["context_window"] = 10_000_000
	l.addRequests()
	l.config["routes"] = []object{{"channel": "matrix", "user": p.people[carefulUser-1].ID, "agent": "careful"}}
	askAny := func() {
		user := 1 + l.random.Int64N(users)
		if l.random.IntN(2) == 0 {
			p.people[user-1].Do("new_key", object{"room": p.rooms[user]}, nil)
		}
		l.askAs(p, user, l.kinds[l.random.IntN(len(l.kinds))])
	}

	began := time.Now()
	for range firstStarts { // While it signs in and publishes its keys.
		l.launch()
		l.await("the start", l.started)
		l.pause(halfLife)
		l.kill()
	}
	l.start()
	for user := range int64(users) {
		p.invite(l.vigil, user+1)
	}
	l.askAs(p, carefulUser, "exec")
	l.askAs(p, users, "question")
	l.kill()

	delivering := 0
	for life := range *matrixKills {
		l.llm.Forget()
		askAny()
		l.answerRequests()
		before := len(p.sent())
		l.launch()
		l.await("the start", l.started)
		if life%checkEvery == 0 { // So that it cannot go deaf unnoticed.
			l.await("a delivery", func() bool { return len(p.sent()) > before })
		}
		l.pause(halfLife)
		if life%earlyEvery != earlyEvery-1 {
			askAny()
			l.pause(2 * halfLife)
		}
		l.kill()
		if len(p.sent()) > before {
			delivering++
		}
	}
	l.start()
	result := l.settle()
	l.wantSoundDatabase()
	requests := 0
	for _, m := range p.sent() {
		if approvalAsked.MatchString(m.text) || questionAsked.MatchString(m.text) {
			requests++
		}
	}
	answered := l.requests.approvals + l.requests.questions
	if result.repeats["matrix"] > 0 || requests != answered || strings.Contains(transcript(p), "cannot decrypt") {
		t.Errorf("%d messages were repeated, and %d requests shown %d times:\n%s",
			result.repeats["matrix"], answered, requests, transcript(p))
	}
	if devices := p.Devices(t, p.bot); len(devices) != 1 {
		t.Errorf("the bot has the devices %q", devices)
	}
	t.Logf("%d kills with seed %d in %s; %d lives delivered; %d tasks finished, %d reported as failed, %d lost, "+
		"%d done twice, %d messages repeated; %d requests answered",
		*matrixKills, *seed, time.Since(began).Round(time.Second), delivering, result.finished, result.reported,
		len(result.lost), len(result.twice), result.repeats["matrix"], answered)
}
