package e2e

import (
	"flag"
	"strings"
	"testing"
	"time"
)

var kills = flag.Int("kills", 25, "how often TestKills kills the daemon")

const (
	// firstStarts are killed while the home is still being made.
	firstStarts = 3
	// A life that gets past its start lasts up to twice halfLife, with new tasks before and amid it.
	halfLife = 300 * time.Millisecond
	// Events are posted up to postTime before a kill, so that some are cut off.
	postTime = 30 * time.Millisecond
	// Every earlyEvery'th kill is aimed at the start.
	earlyEvery = 5
	// Every checkEvery'th life lasts until both platforms have delivered and the hook has taken what is outstanding,
	// so none of them can go deaf unnoticed.
	checkEvery = 10
	// Between two such lives, from the blockFrom'th until the blockUntil'th, all users have blocked the bot
	// on Telegram.
	blockFrom, blockUntil = 2, 6
	// loginsClearedEvery is below the ten quick logins after which the Discord adapter backs off.
	loginsClearedEvery = 8
	// Before every alarmEvery'th life, the file changes on which an order sleeps.
	alarmEvery = 3
	// stuckEvery'th life gets a child whose model never answers, which Vigil has to give up and report.
	stuckEvery = 100
)

func TestKills(t *testing.T) {
	t.Parallel()
	l := newLoad(t)
	l.addRequests()
	l.addEvents()
	l.addUndos()
	l.addSleeper()
	l.breakEvery = 8
	startUp, began := 60*time.Millisecond, time.Now()
	for range firstStarts {
		l.launch()
		l.pause(startUp)
		l.kill()
	}
	l.warmUp()
	l.kill()

	duringStart, delivering := 0, map[string]int{}
	for life := range *kills {
		if life%loginsClearedEvery == 0 { // Only this often, so that most starts recover the journal themselves.
			l.forgetLogins()
			l.llm.Forget()
		}
		if life%stuckEvery == 0 {
			l.ask(l.platforms[life/stuckEvery%2], "stuck")
		}
		switch life % checkEvery {
		case blockFrom:
			l.eachTelegramUser(l.tg.Block)
		case blockUntil:
			l.eachTelegramUser(l.tg.Unblock)
		}
		if life%checkEvery == 0 { // So that even a short proof has each.
			l.askAs(l.platforms[life/checkEvery%2], l.platforms[life/checkEvery%2].owner(), "exec")
			l.ask(l.platforms[life/checkEvery%2], "question")
			l.ask(l.platforms[life/checkEvery%2], "undo")
		}
		if life%alarmEvery == 0 {
			l.raiseAlarm()
		}
		l.askAny()
		if l.random.IntN(2) == 0 { // Otherwise the requests outlast another life.
			l.answerRequests()
		}
		before := map[string]int{}
		for _, p := range l.platforms {
			before[p.name()] = len(p.sent())
		}
		delivered := func(p platform) bool { return len(p.sent()) > before[p.name()] }

		l.launch()
		launched, awaitPosts := time.Now(), func() {}
		if life%earlyEvery == earlyEvery-1 {
			l.pause(startUp)
		} else {
			l.await("the start", l.started)
			startUp = time.Since(launched)
			if life%checkEvery == 0 {
				l.await("both platforms to deliver", func() bool { return delivered(l.tg) && delivered(l.dc) })
				l.await("the events to be acknowledged", l.sender.flush)
			}
			l.pause(halfLife)
			l.askAny()
			if l.random.IntN(2) == 0 {
				l.answerRequests()
			}
			l.pause(halfLife)
			l.askForUndos()
			awaitPosts = l.postEvents()
			l.pause(postTime)
		}
		l.kill()
		awaitPosts()

		if !l.started() {
			duringStart++
		}
		for _, p := range l.platforms {
			if delivered(p) {
				delivering[p.name()]++
			}
		}
	}
	close(l.unstuck)
	l.eachTelegramUser(l.tg.Unblock)
	l.start()
	l.await("the events to be acknowledged", l.sender.flush)
	result := l.settle()
	l.wantUndone()
	l.wantAsleep()
	l.wantSoundDatabase()
	for _, why := range l.query(`SELECT DISTINCT result FROM runs WHERE status = 'failed'`) {
		wantIn(t, "a run's failure", why, "resumed 20 times")
	}
	t.Logf("%d kills with seed %d in %s, %d of them during the start; lives that delivered: %d on Telegram, %d "+
		"on Discord",
		*kills, *seed, time.Since(began).Round(time.Second), duringStart, delivering["telegram"], delivering["discord"])
	t.Logf("%v; %d approvals and %d questions answered; %d events, and %d repeats of them",
		result, l.requests.approvals, l.requests.questions, l.sender.events, l.sender.repeats)
	careful := 0
	for _, k := range l.tasks {
		if k.kind == "exec" && k.user < k.on.owner()+carefulUsers {
			careful++
		}
	}
	if l.requests.approvals != careful || l.requests.questions == 0 {
		t.Errorf("%d commands needed approval, and there were %d requests for it and %d questions",
			careful, l.requests.approvals, l.requests.questions)
	}
	t.Logf("%d of %d streams were metered", l.metered(), l.streams.Load())
}

func (p *process) started() bool { return strings.Contains(p.output(), "\tstarted\t") }

func (v *vigil) wantSoundDatabase() {
	v.t.Helper()
	if verdict := strings.Join(v.query(`PRAGMA integrity_check`), "\n"); verdict != "ok" {
		v.t.Errorf("the database is damaged: %s", verdict)
	}
}
