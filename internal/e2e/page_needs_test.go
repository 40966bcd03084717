package e2e

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestPageAnswersRequests(t *testing.T) {
	t.Parallel()
	const command = "echo 'a && b' >> ran.log # " + hostile
	notes := strings.Repeat("- A line of the notes, long enough to fill more than one page.\n", 110) +
		"- The very last line.\n"
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, func(r fakellm.Request) fakellm.Reply {
			asked, _, _ := strings.Cut(r.Prompt(), "\n") // Further down, it lists what waits.
			switch asked {
			case "Log it":
				return calling("exec", object{"command": command})(r)
			case "Pick a train":
				return calling("ask_user", object{
					"question": "Which train? " + hostile,
					"choices":  []string{"08:12", "09:40"},
				})(r)
			case "Name the trip":
				return calling("ask_user", object{"question": "What shall I call it?"})(r)
			case "Keep notes":
				return calling("write_file", object{"path": "AGENTS.md", "content": notes})(r)
			}
			prompt := strings.TrimPrefix(asked, "Spawn: ")
			return calling("spawn", object{
				"prompt": map[string]string{"a": "Pick a train", "b": "Name the trip", "c": "Keep notes"}[prompt],
			})(r)
		})
		v.config["tools"] = object{"exec": object{"approval": "always"}}
		// A narrower child's change is held.
		v.config["agents"] = object{"defaults": object{"subagents": object{"excluded_tools": []string{"cron"}}}}
		v.write("AGENTS.md", "Be brief.\n")
		v.startAndOpen(p, "#needs")
		p.sees("#needs", "Nothing needs you")
		p.looksRight("needs-nothing")
		for i, text := range []string{"Log it", "Spawn: a", "Spawn: b", "Spawn: c"} {
			v.tell(text)
			p.until(`document.title == "(` + string(rune('1'+i)) + `) Vigil"`)
		}
		p.sees(".need pre", command)
		p.sees(".need .prose", "Which train? "+hostile)
		p.looksRight("needs")

		// What has been typed outlasts a look at another view, and the daemon.
		p.click(".need:nth-of-type(3) input", "")
		p.press("Alps")
		p.click("nav a", "Traces")
		// The read of the held change is cut off, as by the kill.
		p.text(`window.realFetch = fetch, fetch = (url, ...rest) => String(url).includes("api/diff") ? ` +
			`Promise.reject(window.cut = new TypeError()) : realFetch(url, ...rest)`)
		p.click("nav a", "Needs you")
		p.click(".need:nth-of-type(3) input", "")
		p.until("window.cut")
		v.kill()
		p.until(`document.title == "(4) Vigil is offline"`)
		p.text("fetch = realFetch")
		v.start()
		p.seesNo("#banner", "")
		p.press(" in May\r")
		p.sees(".need .outcome", "Answered: Alps in May")

		p.click(".need button", "09:40")
		p.sees(".need .outcome", "Answered: 09:40")
		v.await("both answers to arrive", func() bool {
			return len(v.query(`SELECT id FROM runs WHERE result LIKE '%answered: Alps in May' OR result LIKE `+
				`'%answered: 09:40'`)) == 2
		})

		p.sees(".diff .removed", "Be brief.")
		p.until(`document.querySelectorAll(".diff .added").length > 50`) // The first page, and not only the excerpt.
		p.seesNo(".diff", "The very last line.")
		p.click(".need button", "Show more")
		p.sees(".diff .added", "The very last line.")
		p.looksRight("needs-diff")
		p.click(".need:has(.diff) button.primary", "")
		p.sees(".need .outcome", "Applied the change")
		if data := v.read("AGENTS.md"); data != notes {
			t.Errorf("AGENTS.md holds %.100q", data)
		}

		// A request can be answered in its trace too.
		p.click(".need a", "Trace")
		p.sees(".detail .badge", "waiting for you")
		p.looksRight("trace-waiting")
		p.click(".detail .need button", "Always allow")
		v.await("the command to run", func() bool { return v.ranLog() == "a && b\n" })
		p.until(`document.title == "Vigil"`)
		p.click("nav a", "Needs you")
		p.click("summary", "Always allowed (1)")
		p.click(".permission button", "Forget")
		p.sees(".permission button:disabled", "Forgotten")
		p.click(".tally button", "Clear")
		p.seesNo("summary", "")

		// Later turns were told of the open question, but are not found by it.
		p.text(`location.hash = "traces?q=train"`)
		p.until(`document.querySelectorAll(".ended .trace").length == 1 && ` + element(".ended .trace", "Spawn: a"))
	})
}

func TestPageShowsWhatFails(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		var mended atomic.Bool
		v := install(t, func(fakellm.Request) fakellm.Reply {
			if mended.Load() {
				return fakellm.Reply{Text: "HEARTBEAT_OK"}
			}
			return fakellm.Reply{Status: 401, Text: "Incorrect API key " + hostile}
		})
		v.write("HEARTBEAT.md", "- Check the boiler (cron: 0 9 29 2 *)\n")
		v.startAndOpen(p, "#needs")
		v.await("the task to start", func() bool { _, code := v.cli("heartbeat", "run"); return code == 0 })
		p.sees("#health.failed", "model main")
		p.sees(".need.failed", "“Check the boiler” is failing")
		p.until(`document.title == "(2) Vigil"`)
		p.looksRight("needs-failing")

		p.click(".need button", "Try it now")
		p.sees(".toast.failed", "main")
		p.click(".toast button", "")
		mended.Store(true)
		p.click(".need button", "Try it now")
		p.sees("#health.done", "Running")

		v.kill()
		v.start()
		p.click(".need button", "Run now")
		p.sees("#needs", "Nothing needs you")

		must(t, os.WriteFile(v.home.ConfigFile(), []byte("{"), 0o600))
		p.sees(".need.failed", "config.json does not load")
	})
}

func TestPageShowsAChannelThatIsDown(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		v.channels["telegram"] = object{
			"token":      "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0",
			"base_url":   v.llm.URL,
			"allow_from": []int{1},
		}
		v.launch()
		p.open(v.dashboard() + "#needs")
		p.sees(".need.failed", "telegram is down")
		p.sees("#health.failed", "telegram")
	})
}
