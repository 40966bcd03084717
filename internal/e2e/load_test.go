package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// usersPerPlatform spreads the load, so that the pace of one chat does not hold it up.
const usersPerPlatform = 12

var kinds = []string{"chat", "spawn", "subagent", "exec", "remind"}

// A task's name, such as spawn17, travels with it. A word in front says how far it has come.
var (
	requested = regexp.MustCompile(`please-([a-z]+)\d+`)
	delegated = regexp.MustCompile(`child-(\w+)`)
	// A stamp follows each outcome, and is new whenever the model writes one. Two stamps mean that the work
	// was done twice.
	outcome = regexp.MustCompile(`(answered|ran|interrupted|returned|spawned|reminded)-([a-z]+\d+)-(\d+)`)
)

// load is mixed work on both platforms, and the ledger of what was asked for.
type load struct {
	*vigil
	tg     telegram
	dc     discord
	random *rand.Rand
	kinds  []string
	tasks  []task
	// requests, sender and undos are nil unless the load has them.
	requests *requests
	sender   *sender
	undos    *undos
	stamps   atomic.Int64
	// fault, if set, is the answer to every model request. struck counts those.
	fault  atomic.Pointer[fakellm.Reply]
	struck atomic.Int64
	// Every breakEvery'th reply breaks off, if that is set. streams counts the replies that a provider would bill.
	breakEvery int64
	streams    atomic.Int64
	// unstuck closes when the children of tasks of the kind "stuck" may be answered.
	unstuck chan struct{}
}

type task struct {
	name, kind string
	on         platform
	user       int64
}

func newLoad(t *testing.T) *load {
	l := &load{tg: newTelegram(t), dc: newDiscord(t), random: newRandom(), kinds: kinds, unstuck: make(chan struct{})}
	l.vigil = install(t, l.answer, l.tg, l.dc)
	var owners []string
	for _, p := range l.platforms {
		var users []int64
		for i := range int64(usersPerPlatform) {
			users, owners = append(users, p.owner()+i), append(owners, fmt.Sprint(p.name(), ":", p.owner()+i))
		}
		l.channel(p)["allow_from"] = users
	}
	l.config["owners"], l.config["budget"] = owners, object{"background_tokens_per_day": int64(1) << 50}
	l.model["context_window"] = 10_000_000 // The script reads its turn's tool results, so they must not be shortened.
	return l
}

// warmUp starts the daemon and has it answer on both platforms. On Discord, what is older than that is not
// meant for it.
func (l *load) warmUp() {
	l.start()
	l.ask(l.tg, "chat")
	l.ask(l.dc, "chat")
	l.settle()
}

func (l *load) ask(p platform, kind string) {
	l.askAs(p, p.owner()+l.random.Int64N(usersPerPlatform), kind)
}

func (l *load) askAs(p platform, user int64, kind string) {
	next := task{fmt.Sprint(kind, len(l.tasks)), kind, p, user}
	l.tasks = append(l.tasks, next)
	if kind == "undo" {
		l.write(next.name+".txt", ownersText)
	}
	p.post(message{from: next.user, text: "please-" + next.name})
}

// askAny posts a task of a random kind on each platform.
func (l *load) askAny() {
	for _, p := range l.platforms {
		l.ask(p, l.kinds[l.random.IntN(len(l.kinds))])
	}
}

// askEach posts a task of each kind on each platform.
func (l *load) askEach() {
	for _, kind := range l.kinds {
		for _, p := range l.platforms {
			l.ask(p, kind)
		}
	}
}

func (l *load) pause(longest time.Duration) {
	time.Sleep(time.Duration(l.random.Int64N(int64(longest))))
}

func (l *load) stamp(word, name string) string {
	return fmt.Sprintf("%s-%s-%d", word, name, l.stamps.Add(1))
}

// answer is a model without memory: it acts only on what the request holds, so it mends nothing that Vigil has lost.
func (l *load) answer(req fakellm.Request) (reply fakellm.Reply) {
	if fault := l.fault.Load(); fault != nil {
		l.struck.Add(1)
		if fault.Status == 0 {
			l.streams.Add(1)
		}
		return *fault
	}
	if n := l.streams.Add(1); l.breakEvery > 0 && n%l.breakEvery == 0 {
		defer func() { reply.Broken = true }()
	}
	// The transcript in it names old tasks, which are not asked for again.
	if strings.HasPrefix(req.System, "Write a summary") {
		return fakellm.Reply{Text: "<summary>Many tasks were done.</summary>"}
	}
	if child := delegated.FindStringSubmatch(req.Messages[0].Text); child != nil {
		reply = l.answerAsChild(req, child[1])
	} else if strings.Contains(req.Messages[0].Text, "- "+sleepingTask) {
		reply = l.answerAsSleeper(req)
	} else if posted.MatchString(req.Messages[0].Text) {
		reply = l.answerEvents(req)
	} else {
		reply = l.answerInChat(req)
	}
	reply.Delay = time.Duration(len(req.Raw)%60) * time.Millisecond
	return reply
}

// metered counts the calls in the usage sums.
func (l *load) metered() int64 {
	return number(l.query(`SELECT coalesce(sum(calls), 0) FROM usage`)[0])
}

func (l *load) answerAsChild(req fakellm.Request, name string) fakellm.Reply {
	switch {
	case strings.HasPrefix(name, "stuck"):
		return fakellm.Reply{Text: l.stamp("spawned", name), Hold: l.unstuck}
	case strings.HasPrefix(name, "question"):
		return l.answerAsAsker(req, name)
	case strings.HasPrefix(name, "undo"):
		return l.answerAsEditor(req, name)
	case strings.HasPrefix(name, "subagent"):
		return fakellm.Reply{Text: l.stamp("returned", name)}
	case len(req.Results()) == 0:
		return call("message", object{"content": l.stamp("spawned", name)})
	}
	return fakellm.Reply{Text: "I have told them."}
}

// answerInChat makes one call for each task that the turn holds, and then says how they all went.
func (l *load) answerInChat(req fakellm.Request) (reply fakellm.Reply) {
	var open [][]string
	results := map[string]string{}
	for _, m := range req.Messages {
		switch {
		case m.Role == "user":
			open = append(open, requested.FindAllStringSubmatch(m.Text, -1)...)
		case m.Role == "tool" && strings.HasPrefix(m.Text, "Not done yet"): // A parked turn keeps its tasks.
			open = nil
		case m.Role == "tool":
			results[m.CallID] = m.Text
		case strings.Contains(m.Text, "turn over") || strings.Contains(m.Text, "could not answer"):
			open = nil
		}
	}
	var words []string
	for _, found := range open {
		name, kind := strings.TrimPrefix(found[0], "please-"), found[1]
		result, called := results[name]
		if kind == "undo" {
			l.undos.noteChild(name, result)
		}
		switch {
		case kind != "chat" && !called:
			reply.Calls = append(reply.Calls, l.callFor(name, kind))
		case kind == "subagent":
			words = append(words, result)
		case kind == "exec" && strings.Contains(result, "unknown"):
			words = append(words, l.stamp("interrupted", name))
		case kind == "exec" && result == "finished":
			words = append(words, l.stamp("ran", name))
		default:
			words = append(words, l.stamp("answered", name))
		}
	}
	if len(reply.Calls) == 0 {
		reply.Text = strings.Join(append(words, "turn over"), ", ")
	}
	return reply
}

func (l *load) callFor(name, kind string) fakellm.Call {
	switch kind {
	case "subagent":
		return fakellm.Call{ID: name, Tool: "subagent", Args: object{"prompt": "child-" + name}}
	case "exec":
		return fakellm.Call{
			ID:   name,
			Tool: "exec",
			Args: object{"command": "echo " + name + " >> ran.log; sleep 0.05; echo finished"},
		}
	case "remind":
		return fakellm.Call{
			ID:   name,
			Tool: "cron",
			Args: object{"action": "add", "message": l.stamp("reminded", name), "at": "1s"},
		}
	}
	return fakellm.Call{ID: name, Tool: "spawn", Args: object{"prompt": "child-" + name, "label": name}}
}

// owed lists what must appear in the task's chat. Of each entry's words, any one will do.
func (k task) owed() [][]string {
	switch k.kind {
	case "chat", "event", "alarm":
		return [][]string{{"answered"}}
	case "subagent":
		return [][]string{{"returned"}}
	case "exec":
		return [][]string{{"ran", "interrupted"}}
	case "remind":
		return [][]string{{"answered"}, {"reminded"}}
	}
	return [][]string{{"answered"}, {"spawned"}}
}
