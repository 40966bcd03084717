package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// carefulUsers of each platform need approval for every command.
const carefulUsers = 6

var (
	approvalAsked = regexp.MustCompile(`(?s)asks to run.*/allow (\w+)`)
	questionAsked = regexp.MustCompile(`(?s)which-(\w+).*/answer (\w+)`)
)

// requests is the part of a load that waits for its users.
type requests struct {
	// read is how many of each platform's messages have been looked through, and answered holds the requests' ids.
	read                 map[string]int
	answered             map[string]bool
	approvals, questions int
}

// addRequests has children ask questions, and some users' turns ask for approval.
func (l *load) addRequests() {
	l.kinds = append(slices.Clone(l.kinds), "question")
	l.requests = &requests{
		read:     map[string]int{},
		answered: map[string]bool{},
	}
	var routes []object
	for _, p := range l.platforms {
		for i := range int64(carefulUsers) {
			routes = append(routes, object{"channel": p.name(), "user": fmt.Sprint(p.owner() + i), "agent": "careful"})
		}
	}
	l.config["routes"] = routes
	l.config["agents"] = object{"entries": []object{{"id": "main"},
		{"id": "careful", "workspace": l.home.Workspace(), "sandbox": object{"exec": object{"approval": "always"}}}}}
}

// answerRequests has the users answer, once each, the requests that they can see. The daemon need not be running.
func (l *load) answerRequests() {
	r := l.requests
	if r == nil {
		return
	}
	for _, p := range l.platforms {
		sent := p.sent()
		for _, m := range sent[min(r.read[p.name()], len(sent)):] {
			if found := approvalAsked.FindStringSubmatch(m.text); found != nil && !r.answered[found[1]] {
				r.answered[found[1]], r.approvals = true, r.approvals+1
				p.post(message{from: m.chat, text: "/allow " + found[1]})
			}
			if found := questionAsked.FindStringSubmatch(m.text); found != nil && !r.answered[found[2]] {
				r.answered[found[2]], r.questions = true, r.questions+1
				p.post(message{from: m.chat, text: "/answer " + found[2] + " seat-" + found[1]})
			}
		}
		r.read[p.name()] = max(0, len(sent)-usersPerPlatform) // Previews among the latest may yet be deleted.
	}
}

// answerAsAsker reports only if it is given the answer to its own question.
func (l *load) answerAsAsker(req fakellm.Request, name string) fakellm.Reply {
	switch results := req.Results(); {
	case len(results) == 0:
		return call("ask_user", object{"question": "which-" + name + "?"})
	case strings.HasSuffix(results[0], "seat-"+name):
		return fakellm.Reply{Text: l.stamp("spawned", name)}
	}
	return fakellm.Reply{Text: "I got no answer, or another's."}
}
