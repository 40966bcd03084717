package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// audit is the ledger held against what the users can see in their chats, and what the commands wrote.
type audit struct {
	// finished tasks have all their outcomes. A reported one lacks some, and its chat was told that its run failed.
	finished, reported int
	lost               []string
	// twice lists the tasks of which some part was done twice.
	twice []string
	// repeats counts, by platform, the deliveries of a message after its first.
	repeats               map[string]int
	commands, interrupted int
}

type chatOutcome struct {
	chat       int64
	word, name string
}

var taskName = regexp.MustCompile(`(?:please|child|posted)-([a-z]+\d+)`)

func (l *load) audit() audit {
	a, stamps := audit{repeats: map[string]int{}}, map[chatOutcome][]string{}
	for _, p := range l.platforms {
		for _, m := range p.sent() {
			repeat := false
			for _, found := range outcome.FindAllStringSubmatch(m.text, -1) {
				key := chatOutcome{m.chat, found[1], found[2]}
				if repeat = slices.Contains(stamps[key], found[3]); !repeat {
					stamps[key] = append(stamps[key], found[3])
				}
			}
			if repeat {
				a.repeats[p.name()]++
			}
		}
	}
	executions := map[string]int{}
	for name := range strings.FieldsSeq(l.ranLog()) {
		executions[name]++
		a.commands++
	}
	reported := l.reportedTasks()
	for _, k := range l.tasks {
		count := func(words ...string) (n int) {
			for _, word := range words {
				n += len(stamps[chatOutcome{k.user, word, k.name}])
			}
			return n
		}
		a.interrupted += count("interrupted")
		if executions[k.name] > 1 ||
			slices.ContainsFunc(k.owed(), func(words []string) bool { return count(words...) > 1 }) {
			a.twice = append(a.twice, k.name)
		}
		switch missing := slices.ContainsFunc(k.owed(), func(words []string) bool { return count(words...) == 0 }); {
		case !missing && executions[k.name] >= count("ran"):
			a.finished++
		case reported[k.name]:
			a.reported++
		default:
			a.lost = append(a.lost, k.on.name()+" "+k.name)
		}
	}
	return a
}

// reportedTasks finds the tasks of failed runs whose id a notice names.
func (l *load) reportedTasks() map[string]bool {
	var notices strings.Builder
	for _, p := range l.platforms {
		for _, m := range showing(p, "⚠️") {
			notices.WriteString(m.text)
		}
	}
	reported := map[string]bool{}
	for _, run := range l.query(`SELECT id FROM runs WHERE status = 'failed'`) {
		if !strings.Contains(notices.String(), run) {
			continue
		}
		for _, text := range l.query(`SELECT message FROM steps WHERE run = ? AND message ->> 'role' = 'user'`, run) {
			for _, found := range taskName.FindAllStringSubmatch(text, -1) {
				reported[found[1]] = true
			}
		}
	}
	return reported
}

// settle waits until the daemon has nothing left to do, and fails unless every task was finished or reported, once.
func (l *load) settle() audit {
	l.t.Helper()
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		l.await("all work to be done and delivered", func() bool {
			l.answerRequests()
			return l.idle()
		})
		a := l.audit()
		switch {
		case len(a.twice) > 0:
			l.t.Fatalf("done twice: %q\n%s", a.twice, l.evidence(a.twice[0]))
		case a.repeats["discord"] > 0:
			l.t.Fatalf("%d messages were repeated on Discord, in spite of their nonce", a.repeats["discord"])
		case len(a.lost) == 0:
			return a
		case time.Since(began) > l.patience:
			_, name, _ := strings.Cut(a.lost[0], " ")
			l.t.Fatalf("lost: %q\n%s", a.lost, l.evidence(name))
		}
	}
}

// evidence lists the steps that name a task, and the messages that give an outcome of it.
func (l *load) evidence(name string) string {
	lines := l.query(`SELECT run || ' ' || message FROM steps WHERE message GLOB ?`, "*"+name+"[^0-9]*")
	for _, p := range l.platforms {
		for _, m := range showing(p, "-"+name+"-") {
			lines = append(lines, fmt.Sprintf("on %s: %+v", p.name(), m))
		}
	}
	return strings.Join(lines, "\n")
}

func (a audit) String() string {
	return fmt.Sprintf("%d tasks finished, %d reported as failed, %d lost, %d done twice; %d commands run, %d "+
		"interrupted; repeats: %d on Telegram, %d on Discord",
		a.finished, a.reported, len(a.lost), len(a.twice), a.commands, a.interrupted, a.repeats["telegram"],
		a.repeats["discord"])
}
