package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/fakesearch"
	"github.com/vigil/vigil/internal/testkit/fakeslack"
)

const slackOwner = "U0OWNER"

// addSlack configures Slack, with the given users let in.
func (v *vigil) addSlack(users ...string) *fakeslack.Server {
	slack := fakeslack.Start(v.t)
	v.channels["slack"] = object{
		"bot_token": fakeslack.BotToken, "app_token": fakeslack.AppToken, "base_url": slack.URL,
		"allow_from": append([]string{}, users...),
	}
	return slack
}

// onSlack lists the bot's messages that contain a text, without previews.
func onSlack(slack *fakeslack.Server, text string) []fakeslack.Sent {
	return slices.DeleteFunc(slack.Sent(), func(m fakeslack.Sent) bool {
		return !strings.Contains(m.Text, text) || len(m.Buttons) == 1 && m.Buttons[0].Label == "Stop"
	})
}

func (v *vigil) awaitOnSlack(slack *fakeslack.Server, text string) fakeslack.Sent {
	v.t.Helper()
	v.await("Slack to show "+text, func() bool { return len(onSlack(slack, text)) > 0 })
	return onSlack(slack, text)[0]
}

func TestOnSlackTheHeartbeatsSubagentReportsAndAKillLosesNothing(t *testing.T) {
	t.Parallel()
	restarted := make(chan struct{})
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if req.Asks("missed") {
			return echo(req)
		}
		return exampleModel(restarted)(req)
	})
	slack := v.addSlack(slackOwner)
	v.write("HEARTBEAT.md", exampleTasks(t))
	v.write("notes.txt", "the boiler is serviced on Friday")
	topic := slack.Post(fakeslack.Message{From: slackOwner, Chat: fakeslack.General, Text: "a topic"})
	v.start()
	v.await("the child to have read the notes", func() bool { return len(v.asked("Sum up notes.txt")) == 2 })
	v.kill()
	close(restarted)

	// The second kill comes after Slack has the report, and before Vigil knows that.
	unanswered := make(chan struct{})
	defer close(unanswered)
	slack.Fail("chat.postMessage", fakeslack.Fault{Code: "internal_error", Late: true, Hold: unanswered})
	v.start()
	report := v.awaitOnSlack(slack, "the boiler is serviced on Friday")
	v.kill()
	slack.Post(fakeslack.Message{From: slackOwner, Text: "missed in private"})
	slack.Post(fakeslack.Message{
		From: slackOwner, Chat: fakeslack.General, Thread: topic, Text: "<@" + fakeslack.BotID + "> missed in a thread",
	})
	v.start()
	private, threaded := v.awaitOnSlack(slack, "missed in private"), v.awaitOnSlack(slack, "missed in a thread")
	v.awaitIdle()

	if len(onSlack(slack, "")) != 3 || report.Chat != slackOwner || private.Chat != slackOwner ||
		threaded.Thread != topic || threaded.ReplyTo != slackOwner {
		t.Errorf("want the report and two answers, each once and in its place; got %+v", slack.Sent())
	}
}

func TestInitAddsSlackAndItsUserPairs(t *testing.T) {
	t.Parallel()
	v := install(t, echo)
	v.env = append(v.env, "HTTPS_PROXY="+fakesearch.Start(t))
	v.saveConfig()
	slack := fakeslack.Start(t)
	slack.Revoke("files:read")
	said, status := v.cli("init", "--slack-bot-token", fakeslack.BotToken, "--slack-app-token", fakeslack.AppToken,
		"--slack-base-url", slack.URL)
	code := regexp.MustCompile(`Pairing code: (\S+)`).FindStringSubmatch(said)
	if status != 0 || code == nil {
		t.Fatalf("init said:\n%s", said)
	}
	v.wantOutput("doctor", "@"+fakeslack.BotName, "lacks the scope files:read", "reinstall")

	written, err := os.ReadFile(v.home.ConfigFile())
	must(t, err)
	must(t, json.Unmarshal(written, &v.config)) // A start saves it again.
	v.start()
	slack.Post(fakeslack.Message{From: slackOwner, Text: "hello, from a stranger"})
	slack.Post(fakeslack.Message{From: slackOwner, Text: code[1]})
	v.awaitOnSlack(slack, "paired, as an owner")
	slack.Slash(fakeslack.Message{From: slackOwner, Text: "status"})
	v.awaitOnSlack(slack, "slack:"+slackOwner)
	if asked := v.asked("stranger"); len(asked) > 0 {
		t.Error("the model was asked what came before the code")
	}
}

func TestPageAddsSlack(t *testing.T) {
	t.Parallel()
	v := install(t, echo)
	v.env = append(v.env, "HTTPS_PROXY="+fakesearch.Start(t))
	v.start()
	slack := fakeslack.Start(t)
	p := v.openPage(320, 800, "#setup")
	p.click("button", "Add a bot")
	p.until(`document.activeElement.name == "platform"`)
	p.press("sl")
	p.until(`document.querySelector("#setup a[href*=manifest_json]").href.endsWith("%7D")`)
	p.looksRight("setup-slack")
	p.click("summary", "More settings")
	p.enter("base_url", slack.URL, "bot_token", fakeslack.BotToken, "app_token", fakeslack.AppToken)
	p.sees("#setup", "@"+fakeslack.BotName)
	slack.Wait("a socket", func() bool {
		open, _ := slack.Sockets()
		return open == 1
	})
}

func TestSlackRunsOnlyIfItIsConfigured(t *testing.T) {
	t.Parallel()
	for _, configured := range []bool{false, true} {
		v := install(t, echo)
		if configured {
			v.addSlack()
		}
		v.start()
		must(t, v.cmd.Process.Signal(syscall.SIGQUIT)) // Go then lists every goroutine.
		v.awaitExit()
		stacks := v.output()
		wantIn(t, "the output", stacks, "goroutine 1 ")
		runs := strings.Contains(stacks, "channel/slack.") || strings.Contains(stacks, "slack-go")
		if runs != configured {
			t.Errorf("configured: %v, but has goroutines: %v", configured, runs)
		}
	}
}
