package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// startsInView is JavaScript for whether the top of a message is within the history's pane.
func startsInView(selector, text string) string {
	return `((top, pane) => top >= pane.top && top < pane.bottom)(` + element(selector, text) +
		`?.getBoundingClientRect().top, document.querySelector(".history")?.getBoundingClientRect() ?? {})`
}

func TestChatShowsAndStopsTheWorkInHand(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		never := make(chan struct{})
		v := install(t, func(r fakellm.Request) fakellm.Reply {
			switch asked, _, _ := strings.Cut(r.Prompt(), "\n"); asked {
			case "Look into it":
				return calling("spawn", object{"prompt": "Compare the tariffs"})(r)
			case "Compare the tariffs":
				return fakellm.Reply{Hold: never}
			}
			return fakellm.Reply{Pause: never, Text: "Once upon a time there was a story that had no end at all."}
		})
		v.startAndOpen(p, "#chat")
		p.say("Look into it")
		p.click(".work [aria-expanded]:enabled", "1 job")
		p.sees(".work li", "Compare the tariffs")
		p.sees(".vigil", "")
		v.await("the turn to end", func() bool { return len(v.query(`SELECT id FROM runs WHERE ended = 0`)) == 1 })
		p.say("/stop")
		p.sees(".vigil", "No answer is in progress. Still running in the background")

		p.say("Tell a story")
		p.sees(".preview", "Once upon")
		p.looksRight("chat-working")
		p.click(`.work [aria-label="Stop the answer"]`, "")
		p.sees(".vigil .outcome", "Stopped before it was finished.")
		p.click(`.work [aria-label="Stop Compare the tariffs"]`, "")
		p.sees(".work li", "Stopped")
		p.sees(".vigil", "“Compare the tariffs” was stopped")
		v.awaitIdle()

		p.click(".tools button", "New conversation")
		p.sees(".vigil", "This is a fresh conversation.")
		p.reload()
		p.sees(".vigil:has(.outcome)", "Once upon")
	})
}

func TestAWaitingReportHasItsLabelAndItsOwnTime(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		if r.Asks("Look into it") {
			return calling("spawn", object{"prompt": "Compare the tariffs"})(r)
		}
		return fakellm.Reply{Text: "The night tariff is cheapest."}
	})
	v.start()
	v.tell("Look into it")
	v.await("the report to wait", func() bool {
		return len(v.query(`SELECT id FROM outbox WHERE text LIKE 'The night%'`)) == 1
	})
	opened := time.Now()
	p.open(v.dashboard() + "#chat")
	p.sees(".vigil:has(.label)", "The night tariff")
	p.sees(".vigil .label", "Compare the tariffs")
	shown, err := time.Parse(time.RFC3339, p.text(`document.querySelector(".vigil:has(.label) time").dateTime`))
	if err != nil || shown.After(opened) {
		t.Errorf("the report is of %v, and the chat was opened at %v (%v)", shown, opened, err)
	}
}

func TestChatKeepsTheReadersPlace(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, func(r fakellm.Request) fakellm.Reply {
			if r.Asks("Explain") {
				return fakellm.Reply{Text: "In the beginning\n\n" + strings.Repeat("and then\n\n", 60) + "```\nls\n```"}
			}
			return echo(r)
		})
		v.startAndOpen(p, "#chat")
		p.say("Ärger with the boiler")
		p.sees(".vigil", "echo Ärger")
		p.text(`import("./chat/sending.js").then(({send}) => {
			for (let i = 0; i < 30; i++) send({text: "/model"}); // More than a page of history.
		})`)
		p.until(`document.querySelectorAll("[role=log] .message").length >= 50 && !document.querySelector(".unsent")`)
		v.await("the answers", func() bool { return len(v.query(`SELECT id FROM web_messages`)) == 62 })
		p.say("Explain")
		p.sees(".vigil .code button", "Copy")
		p.sees(".latest", "")
		p.until(startsInView(".vigil", "In the beginning"))
		p.reload()
		p.sees(".latest", "")
		p.until(startsInView(".vigil", "In the beginning"))

		p.fill(".tools input", "BOILER ärger\r")
		p.sees(".found [role=status]", "2 messages")
		p.looksRight("chat-search")
		p.click(".found .vigil a", "Show in chat")
		p.until(startsInView("[role=log] .vigil", "echo Ärger"))

		p.aim("[role=log] .vigil a", "Trace")
		top := element("[role=log] .vigil", "echo Ärger") + "?.getBoundingClientRect().top"
		before := p.painted(top)
		p.click("[role=log] .vigil a", "Trace")
		p.sees("#traces", "Ärger")
		p.text("history.back()")
		p.until(fmt.Sprintf("Math.abs(%s - %s) < 1", top, before))
	})
}

func TestChatPlaysASound(t *testing.T) {
	t.Parallel()
	// A second of silence: 8,000 samples of one byte each.
	const wave = "RIFF\x64\x1f\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00" +
		"\x01\x00\x08\x00data\x40\x1f\x00\x00"
	p := newPage(t, 320, 700)
	v := install(t, echo)
	v.startAndOpen(p, "#chat")
	p.attach("note.wav", []byte(wave+strings.Repeat("\x80", 8000)))
	p.say("Listen")
	p.sees(".own audio", "")
	p.text(`document.querySelector("audio").play()`)
	p.until(`((sound) => sound.ended && sound.duration == 1)(document.querySelector("audio"))`)
	p.looksRight("chat-sound")
}
