package e2e

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// exampleTasks is the HEARTBEAT.md at the root of the repository.
func exampleTasks(t *testing.T) string {
	data, err := os.ReadFile("../../HEARTBEAT.md")
	must(t, err)
	return string(data)
}

// exampleModel carries out exampleTasks. Its subagent holds its report back until hold is closed, if there is one.
func exampleModel(hold chan struct{}) script {
	return func(req fakellm.Request) fakellm.Reply {
		results := req.Results()
		switch child := req.Asks("Sum up notes.txt"); {
		case !child && len(results) == 0:
			return call("spawn", object{"prompt": "Sum up notes.txt"})
		case !child:
			return fakellm.Reply{Text: "HEARTBEAT_OK"}
		case len(results) == 0:
			return call("read_file", object{"path": "notes.txt"})
		case len(results) == 1:
			reply := call("message", object{"content": "Your notes: " + results[0]})
			reply.Hold = hold
			return reply
		}
		return fakellm.Reply{Text: "I have sent it."}
	}
}

func TestHeartbeatSpawnsAndReportsThroughAKill(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		restarted := make(chan struct{})
		v := install(t, exampleModel(restarted), p)
		v.write("HEARTBEAT.md", exampleTasks(t))
		v.write("notes.txt", "the boiler is serviced on Friday")
		v.start()
		v.await("the child to have read the notes", func() bool { return len(v.asked("Sum up notes.txt")) == 2 })
		v.kill()
		close(restarted)
		v.start()
		v.awaitText(p, "the boiler is serviced on Friday")
		v.awaitIdle()

		if all := p.sent(); len(all) != 1 || all[0].chat != p.owner() {
			t.Errorf("want one message, to the owner; got\n%s", transcript(p))
		}
		wantIn(t, "the heartbeat's prompt", v.llm.Requests()[0].Prompt(), "Long Tasks", "Report current time",
			"Read notes.txt")
		kinds := v.query(`SELECT kind || ' ' || status FROM runs ORDER BY seq`)
		if !slices.Equal(kinds, []string{"interpret done", "heartbeat done", "spawn done"}) {
			t.Errorf("runs: %q", kinds)
		}
	})
}

func TestMessagesSentDuringDowntimeAreAnsweredOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, echo, p)
		v.start()
		v.roundTrip(p, "before")
		v.kill()
		for i := range 6 {
			say(p, fmt.Sprint("missed", i))
		}
		v.start()
		v.awaitText(p, "missed5")
		v.awaitIdle()
		v.kill()
		v.start()
		v.roundTrip(p, "after")
		v.wantOnce(p, "before")
		for i := range 6 {
			v.wantOnce(p, fmt.Sprint("missed", i))
		}
	})
}

func TestRedeliveryAfterARestartIsNotAnsweredAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, echo, p)
		v.start()
		v.roundTrip(p, "first")
		v.kill()
		if tg, ok := p.(telegram); ok {
			tg.Redeliver()
		} else { // As if the kill had come between storing the message and noting how far the chat was read.
			v.query(`DELETE FROM notes WHERE key LIKE 'discord:%cursor/%' OR key LIKE 'discord:%mark'`)
		}
		v.start()
		v.roundTrip(p, "second")
		v.wantOnce(p, "first")
		if n := len(v.llm.Requests()); n != 2 {
			t.Errorf("%d model requests, want 2", n)
		}
	})
}

func TestASignalStopsCleanlyAndWorkGoesOnAfterwards(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			restarted := make(chan struct{})
			both := []platform{newTelegram(t), newDiscord(t)}
			v := install(t, func(req fakellm.Request) fakellm.Reply {
				reply := echo(req)
				reply.Hold = restarted
				return reply
			}, both...)
			v.start()
			for _, p := range both {
				say(p, "slow-"+p.name())
				v.awaitAsked("slow-" + p.name())
			}
			v.stop(signal)
			wantNotIn(t, "the log", v.output(), "\terror\t", "\twarn\t")
			v.wantExit(1, "not running", "status")
			close(restarted)
			v.start()
			v.awaitIdle()
			for _, p := range both {
				if all := p.sent(); len(all) != 1 || all[0].text != "echo slow-"+p.name() {
					t.Errorf("want just the answer, got\n%s", transcript(p))
				}
			}
		})
	}
}

func TestASecondDaemonIsRefused(t *testing.T) {
	t.Parallel()
	p := newTelegram(t)
	v := install(t, echo, p)
	v.start()
	v.wantExit(1, "another Vigil is running", "run")
	v.roundTrip(p, "undisturbed")
}

func TestAnApprovalButtonWorksAfterARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, calling("exec", object{"command": "echo ran >> ran.log; echo approved$((6*7))"}), p)
		v.config["tools"] = object{"exec": object{"approval": "always"}}
		v.start()
		say(p, "run it")
		request := v.awaitText(p, "asks to run")
		v.await("the request's delivery to be stored", func() bool { return v.status().WaitingMessages == 0 })
		v.kill()
		v.start()
		if v.ranLog() != "" {
			t.Fatal("the command ran before it was allowed")
		}
		p.press(request, "Allow")
		v.awaitText(p, "approved42")
		v.wantOnce(p, "asks to run")
		if ran := v.ranLog(); ran != "ran\n" {
			t.Errorf("ran.log holds %q", ran)
		}
	})
}

// Each case is a step with something that its provider demands back. The step is taken in a turn
// and in a spawned child, and the daemon is killed before either has gone on.
func TestOpaqueFieldsOutliveARestart(t *testing.T) {
	t.Parallel()
	chunk := func(inDelta, inCall string) func(fakellm.Reply) fakellm.Reply {
		return func(step fakellm.Reply) fakellm.Reply {
			function := fmt.Sprintf(`{"name":%q,"arguments":%q}`, step.Calls[0].Tool, step.Calls[0].Args)
			return fakellm.Reply{Events: []string{
				`{"choices":[{"delta":{` + inDelta + `"tool_calls":[{` + inCall +
					`"index":0,"id":"c1","type":"function","function":` + function + `}]}}]}`,
				`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`, "[DONE]",
			}}
		}
	}
	thinking := func(step fakellm.Reply) fakellm.Reply { step.Reasoning = "let me look"; return step }
	const emptyReasoning = `"reasoning_content":""`
	const signature = `"extra_content":{"google":{"thought_signature":"sig1"}}`
	for name, c := range map[string]struct {
		api, want string
		dress     func(fakellm.Reply) fakellm.Reply
	}{
		"empty reasoning":     {"chat", emptyReasoning, chunk(emptyReasoning+",", "")},
		"thought signature":   {"chat", signature, chunk("", signature+",")},
		"encrypted reasoning": {"responses", `"scripted:let me look"`, thinking},
		"signed thinking":     {"messages", `"thinking":"let me look"`, thinking},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, restarted := newTelegram(t), make(chan struct{})
			v := install(t, func(req fakellm.Request) fakellm.Reply {
				switch reply := echo(req); {
				case len(req.Results()) > 0 || req.Asks("next turn"):
					reply.Hold = restarted
					return reply
				case req.Asks("as a child"):
					return c.dress(fakellm.Reply{Calls: []fakellm.Call{{Tool: "list_dir", Args: `{"path":"."}`}}})
				}
				return c.dress(fakellm.Reply{Calls: []fakellm.Call{{Tool: "spawn", Args: `{"prompt":"as a child"}`}}})
			}, p)
			v.model["api"] = c.api
			if c.api == "responses" {
				v.model["reasoning_effort"] = "low"
			}
			v.start()
			say(p, "as a parent")
			v.await("both to have taken a step", func() bool {
				return len(v.asked("as a parent")) == 2 && len(v.asked("as a child")) == 2
			})
			v.kill()
			v.llm.Forget()
			close(restarted)
			v.start()
			v.awaitIdle()
			v.wantOnce(p, "echo as a parent")
			v.wantOnce(p, "echo as a child")
			v.roundTrip(p, "next turn")
			for _, prompt := range []string{"as a parent", "as a child", "next turn"} {
				wantIn(t, "the request "+prompt, v.awaitAsked(prompt).Raw, c.want)
			}
		})
	}
}
