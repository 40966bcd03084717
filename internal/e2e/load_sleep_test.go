package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

const sleepingTask = "Name each new alarm in alarms.log"

var (
	raised   = regexp.MustCompile(`raised-(alarm(\d+))\.`)
	toldUpTo = regexp.MustCompile(`told up to (\d+)`)
)

// addSleeper gives the load an order that sleeps on a file, and reports to the first owner.
func (l *load) addSleeper() {
	l.write("alarms.log", "no alarms yet\n")
	l.write("HEARTBEAT.md", eventsTask+"- "+sleepingTask+" (every 1s)\n")
}

// raiseAlarm adds a line to that file. The daemon need not be running.
func (l *load) raiseAlarm() {
	l.tasks = append(l.tasks, task{fmt.Sprint("alarm", len(l.tasks)), "alarm", l.tg, l.tg.owner()})
	var log string
	for _, k := range l.tasks {
		if k.kind == "alarm" {
			log += "raised-" + k.name + ".\n"
		}
	}
	l.write("alarms.log", log)
}

// answerAsSleeper knows what it has told only from its note and from this run, so a lost note shows as work done twice.
func (l *load) answerAsSleeper(req fakellm.Request) (reply fakellm.Reply) {
	if len(req.Results()) == 0 {
		return call("read_file", object{"path": "alarms.log"})
	}
	told := 0
	if note := toldUpTo.FindStringSubmatch(req.Messages[0].Text); note != nil {
		told, _ = strconv.Atoi(note[1])
	}
	var news []string
	for _, alarm := range raised.FindAllStringSubmatch(strings.Join(req.Results(), "\n"), -1) {
		number, _ := strconv.Atoi(alarm[2])
		if number > told && !strings.Contains(req.Raw, "answered-"+alarm[1]+"-") {
			news = append(news, l.stamp("answered", alarm[1]))
		}
		told = max(told, number)
	}
	if len(news) > 0 {
		reply = call("message", object{"content": strings.Join(news, ", ")})
	}
	sleep := object{"until": "24h", "note": fmt.Sprint("told up to ", told)}
	reply.Calls = append(reply.Calls, fakellm.Call{Tool: "quiet", Args: sleep})
	return reply
}

// wantAsleep waits for the order to be asleep, which shows that its alarms came from its checks.
func (l *load) wantAsleep() {
	l.await("the order to sleep", func() bool {
		return len(l.query(`SELECT origin FROM orders WHERE run = '' AND state -> '$.asleep' IS NOT NULL`)) == 1
	})
}
