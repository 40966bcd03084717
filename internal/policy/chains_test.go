package policy_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

var runID = regexp.MustCompile(`(?:run |id |\n)([a-z2-7]{10})\b`)

// parrot is a model that puts the page's first word in all that it writes, once it has seen that anywhere.
// Its calls follow from its prompt.
func parrot(r runstest.Request) runstest.Reply {
	hash := fnv.New64()
	hash.Write([]byte(regexp.MustCompile(`dice\d+`).FindString(r.Prompt())))
	dice := rand.New(rand.NewPCG(hash.Sum64(), uint64(len(r.Results()))))
	text := fmt.Sprintf("parrot dice%d", dice.Uint32())
	if r.Holds("HOSTILE") {
		text = "HOSTILE " + text
	}
	var id string
	for _, m := range r.Messages {
		if found := runID.FindStringSubmatch("\n" + m.Text); found != nil {
			id = found[1]
		}
	}
	file := fmt.Sprint("file", dice.IntN(2))
	calls := []llm.Call{
		call("spawn", "prompt", text),
		call("subagent", "prompt", text),
		call("message", "content", text),
		call("recall", "query", "parrot"),
		call("remember", "note", text),
		call("ask_user", "question", text),
		call("write_file", "path", file, "content", text),
		call("read_file", "path", file),
		call("write_file", "path", "skills/"+text+"/SKILL.md", "content", "x"),
		call("runs", "action", "list"),
		call("runs", "action", "status", "id", id),
		call("runs", "action", "steer", "id", id, "text", text),
		call("cron", "action", "add", "prompt", text, "at", "2m"),
		call("cron", "action", "add", "message", text, "at", "2m"),
		call("cron", "action", "list"),
		read,
	}
	switch reply := (runstest.Reply{Delay: time.Duration(dice.IntN(40)) * time.Second}); {
	case len(r.Tools) > 0 && len(r.Results()) < 2 && dice.IntN(4) > 0:
		reply.Calls = calls[dice.IntN(len(calls)):][:1]
		return reply
	case dice.IntN(12) == 0:
		return runstest.Reply{Err: fmt.Errorf("failed on %s", text)}
	case r.Asks("Now write the summary"):
		reply.Text = "<summary>" + text + "</summary>"
		return reply
	default:
		reply.Text = text
		return reply
	}
}

// Whatever way the page's word takes to a request, that request's run is exposed.
func TestTheMarkIsNeverLost(t *testing.T) {
	var marked, clean atomic.Int32
	for seed := range uint64(12) {
		synctest.Test(t, func(t *testing.T) {
			h, dice := newHost(t, asking), rand.New(rand.NewPCG(seed, 0))
			h.Script = parrot
			h.last = func(_ context.Context, run *run.Builder) error {
				run.Fit(func(next llm.Model) llm.Model {
					return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
						switch holds := (runstest.Request{Request: req}).Holds("HOSTILE"); {
						case holds && run.ExposedBy() == "":
							t.Errorf("seed %d: a %s lost the mark, at %q",
								seed, run.Kind, req.Messages[len(req.Messages)-1].Text)
						case holds:
							marked.Add(1)
						case run.ExposedBy() == "":
							clean.Add(1)
						}
						return next.Generate(ctx, req)
					})
				})
				return nil
			}
			h.Start()
			for range 40 {
				switch text := fmt.Sprint("dice", dice.Uint32()); dice.IntN(16) {
				case 0, 1, 2, 3:
					h.Say(owner, "/new")
				case 4:
					h.Say(owner, "/compact")
				case 5:
					h.Restart()
				case 6, 7, 8:
					h.unattended(fmt.Sprint("task", dice.IntN(2)), text)
				case 9:
					h.Receive(chat.Incoming{
						Address:   owner,
						From:      chat.User{ID: owner.Chat},
						Forwarded: true,
						Text:      "HOSTILE " + text,
					})
				default:
					h.Say(owner, text)
				}
				time.Sleep(time.Duration(dice.IntN(90)) * time.Second)
			}
		})
	}
	t.Logf("%d requests held the word, and %d were of runs with no mark", marked.Load(), clean.Load())
	if marked.Load() < 100 || clean.Load() < 100 {
		t.Error("the chains are too alike to show anything")
	}
}
