package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/porttest"
)

const eventsTask = "- Name each event (on: ci)\n"

var posted = regexp.MustCompile(`posted-(event\d+)`)

// sender posts events as a careful program does: again and again under one key, until it has had a 202.
type sender struct {
	address        string
	unacknowledged []string
	// latest is the last to be acknowledged. It is sent again with the next event, as if its answer had been lost.
	latest          string
	events, repeats int
}

// addEvents gives the load a hook, whose task reports to the first owner.
func (l *load) addEvents() {
	l.sender = &sender{address: porttest.Reserve(l.t)}
	l.config["webhooks"] = webhooksAt(l.sender.address, hookSecret)
	l.write("HEARTBEAT.md", eventsTask)
}

// postEvents sends a new event and all that are outstanding. It does not wait, so that a kill can strike amid
// a request.
func (l *load) postEvents() (wait func()) {
	name := fmt.Sprint("event", len(l.tasks))
	l.tasks = append(l.tasks, task{name, "event", l.tg, l.tg.owner()})
	l.sender.unacknowledged, l.sender.events = append(l.sender.unacknowledged, name), l.sender.events+1
	done := make(chan struct{})
	go func() {
		defer close(done)
		if l.sender.latest != "" && l.sender.post(l.sender.latest) {
			l.sender.repeats++
		}
		l.sender.flush()
	}()
	return func() { <-done }
}

func (s *sender) post(name string) bool {
	return postEvent(s.address, name, "posted-"+name) == http.StatusAccepted
}

// flush reports whether every event has been acknowledged. It sends no repeat, which would use up the hook's rate
// when this is polled.
func (s *sender) flush() bool {
	for len(s.unacknowledged) > 0 && s.post(s.unacknowledged[0]) {
		s.latest, s.unacknowledged = s.unacknowledged[0], s.unacknowledged[1:]
	}
	return len(s.unacknowledged) == 0
}

// answerEvents stamps each event that it is given, so one that is given twice counts as done twice.
func (l *load) answerEvents(req fakellm.Request) fakellm.Reply {
	var words []string
	for _, found := range posted.FindAllStringSubmatch(req.Messages[0].Text, -1) {
		words = append(words, l.stamp("answered", found[1]))
	}
	return fakellm.Reply{Text: strings.Join(words, ", ")}
}
