package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestPageShowsWhatEachAgentMayUse(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, calling("spawn", object{"prompt": "go on", "target_agent_id": "coder"}))
		v.config["agents"] = object{"entries": []object{
			{
				"id": "main",
				"subagents": object{
					"allowlist":      []string{"researcher", "coder"},
					"excluded_tools": []string{"web_fetch"},
				},
			},
			{
				"id":          "researcher",
				"description": "Reads up on a subject. " + hostile,
				"tools":       []string{"web_*", "read_file", "spawn"},
			},
			{
				"id":             "coder",
				"excluded_tools": []string{"cron", "remember"},
				"subagents":      object{"allowlist": []string{}},
			},
			{"id": "archivist"},
		}}
		v.startAndOpen(p, "#agents")
		p.sees(".remark", "Nothing can start archivist. researcher allows it, but so must every agent on the chain "+
			"main → researcher: add it to subagents.allowlist of main.")
		p.looksRight("agents")

		p.click(`[title="main starts researcher"]`, "")
		p.sees("aside .withheld", "web_fetch")
		p.sees("aside", hostile)
		p.looksRight("agent")

		p.text(`document.querySelector('[title="main starts researcher starts coder"]').focus()`)
		p.press("\r")
		p.sees("aside h3", "main → researcher → coder")
		p.sees("aside .withheld", "exec")
		p.sees("aside dd", "nobody, as it has reached subagents.max_depth")
		p.sees("aside .held", "read_file")
		p.seesNo("aside .held", "spawn")

		// The picture against a real child's request. Rare tools are found on demand, and so are not in it.
		p.click(`[title="main starts coder"]`, "")
		p.sees("aside h3", "main → coder")
		shown := strings.Fields(p.text(`[...document.querySelectorAll("aside .held code")].map((e) => ` +
			`e.textContent).join(" ")`))
		v.tell("begin")
		if slices.Contains(shown, "settings") || slices.Contains(shown, "manual") {
			t.Errorf("a spawned run is shown a chat's tools: %v", shown)
		}
		offered := v.awaitAsked("go on").Tools
		for _, tool := range []string{
			"exec", "web_search", "web_fetch", "cron", "remember", "recall", "write_file", "ask_user", "mail",
			"calendar",
		} {
			if slices.Contains(shown, tool) != slices.Contains(offered, tool) {
				t.Errorf("%s: the page shows %v, and the model is offered %v", tool, shown, offered)
			}
		}

		p.click("section:nth-of-type(2) .agent", "main")
		p.sees("aside header", "Guests")
		p.sees("aside .withheld", "exec")

		p.click(".agent", "main")
		p.sees("aside .held", "settings")
		p.sees("aside .held", "manual")
	})
}
