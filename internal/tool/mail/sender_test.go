package mail

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/gatetest"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// letterArgs are the arguments of letterTool.
type letterArgs struct {
	To []string `json:"to"`
}

// letterTool uses a Sender as mail_send does, but needs no server. A letter to cut@ has an unknown outcome.
func letterTool(s Sender) agent.Tool {
	tool := agent.NewTool("mail_send", "Send a letter.", func(_ context.Context, l letterArgs) (agent.Result, error) {
		digest := strings.Join(l.To, ",")
		earlier, err := s.Attempt(digest)
		if err != nil || earlier.Outcome != NotSent {
			return agent.Text("already " + string(earlier.Outcome) + " as " + earlier.MessageID), err
		}
		outcome := Sent
		if slices.Contains(l.To, "cut@example.com") {
			outcome = Unknown
		}
		return agent.Text("outcome: " + string(outcome)), s.Record(digest, Attempt{outcome, "<1@example.com>"})
	})
	tool.Preview = func(_ context.Context, raw json.RawMessage) (agent.Preview, error) {
		doubt, err := s.InDoubt()
		to := must(agent.DecodeArgs[letterArgs](raw)).To
		return agent.Preview{Act: agent.SendsMail, Text: "Subject: Tides", Recipients: to, MayRepeat: doubt}, err
	}
	return tool
}

// writeLetters sends one letter for each word of "to: a@x,b@x c@x", one after the other, and answers with the results.
func writeLetters(r runstest.Request) runstest.Reply {
	_, words, _ := strings.Cut(r.Prompt(), "to: ")
	words, _, _ = strings.Cut(words, "\n")
	letters, results := strings.Fields(words), r.Results()
	if len(results) == len(letters) {
		return runstest.Reply{Text: strings.Join(results, "; ")}
	}
	call := runstest.Call("mail_send", "to", strings.Split(letters[len(results)], ","))
	return runstest.Reply{Calls: []llm.Call{call}}
}

// A postOffice is a daemon's core with the real Sender.
type postOffice struct {
	*runstest.Host
	t *testing.T
}

func inPostOffice(t *testing.T, test func(o postOffice)) {
	wire := func(h *runstest.Host) []func(context.Context) error {
		h.Engine.OnTreeEnd(ForgetAttempts)
		gatetest.Wire(h)
		h.Setup.Features = append(h.Setup.Features, func(_ context.Context, run *run.Builder) error {
			run.Offer(letterTool(SenderFor(run.Handle, h.Store)))
			return nil
		})
		return nil
	}
	synctest.Test(t, func(t *testing.T) {
		test(postOffice{runstest.Start(t, runstest.Options{Script: writeLetters, Wire: wire}), t})
	})
}

// say sends the owner's message, and expects these messages in return.
func (o postOffice) say(text string, want ...string) []string {
	o.t.Helper()
	o.Say(runstest.Owner, text)
	time.Sleep(time.Minute)
	return o.Expect(runstest.Owner, want...)
}

// button is the command of a button on the latest message, or "" if it has none with that label.
func (o postOffice) button(label string) string {
	sent := o.Chat.All("send")
	buttons := sent[len(sent)-1].Buttons
	if i := slices.IndexFunc(buttons, func(b chat.Button) bool { return b.Label == label }); i >= 0 {
		return buttons[i].Data
	}
	return ""
}

// press presses a button of the latest message, and expects the last message in return to hold want.
func (o postOffice) press(label, want string) {
	o.t.Helper()
	command := o.button(label)
	if command == "" {
		o.t.Fatalf("there is no button %q", label)
	}
	o.Say(runstest.Owner, command)
	time.Sleep(time.Minute)
	o.wantLast(want)
}

func (o postOffice) wantLast(want string) {
	o.t.Helper()
	got := o.Chat.Take(runstest.Owner)
	if len(got) == 0 || !strings.Contains(got[len(got)-1], want) {
		o.t.Fatalf("the owner got %q, want %q at the end", got, want)
	}
}

const always = "Always send to this address"

func TestSenderAsksForEachMessageAndWaitsThroughARestart(t *testing.T) {
	inPostOffice(t, func(o postOffice) {
		question := o.say("to: bo@example.com", "asks to send this mail to bo@example.com")[0]
		if !strings.Contains(question, "Subject: Tides") {
			o.t.Errorf("the question does not show the message: %q", question)
		}
		o.Restart()
		o.press("Send", "outcome: sent")

		o.say("to: bo@example.com", "asks to send")
		o.press("Don't send", "nothing was sent: the owner said no")
	})
}

func TestSenderGivesUpWhenNobodyAnswers(t *testing.T) {
	inPostOffice(t, func(o postOffice) {
		o.say("to: bo@example.com", "asks to send")
		time.Sleep(30 * 24 * time.Hour)
		o.wantLast("no owner answered in time")
	})
}

func TestSenderRemembersOneAddressAtATime(t *testing.T) {
	inPostOffice(t, func(o postOffice) {
		o.say("to: bo@example.com,cy@example.com", "asks to send")
		if o.button(always) != "" {
			o.t.Error("one press would allow two addresses for good")
		}
		o.press("Don't send", "nothing was sent")

		o.say("to: bo@example.com", "asks to send")
		o.press(always, "outcome: sent")
		o.say("to: Bo@Example.com", "outcome: sent")

		o.say("to: bo@example.com,cy@example.com", "not allowed for good is cy@example.com")
		o.press(always, "outcome: sent")
		o.say("to: cy@example.com", "outcome: sent")
	})
}

func TestSenderRemembersAttemptsUntilTheRunEnds(t *testing.T) {
	inPostOffice(t, func(o postOffice) {
		o.say("to: bo@example.com bo@example.com", "asks to send")
		o.press("Send", "asks to send")
		o.Restart()
		o.press(always, "outcome: sent; already sent as <1@example.com>")
		if got := o.say("to: bo@example.com", "outcome: sent"); strings.Contains(got[0], "already") {
			o.t.Errorf("a new run was told %q", got)
		}
	})
}

func TestSenderAsksAgainAfterAMessageThatMayHaveGoneOut(t *testing.T) {
	inPostOffice(t, func(o postOffice) {
		o.say("to: bo@example.com", "asks to send")
		o.press(always, "outcome: sent")

		o.say("to: cut@example.com bo@example.com", "asks to send this mail to cut@example.com")
		o.press("Send", "may have gone out already")
		o.press("Don't send", "outcome: unknown; ")
	})
}
