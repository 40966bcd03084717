package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// maxGuidedRequest is the size of a whole first request, schema included. A processor reads about a hundred
// bytes a second.
const maxGuidedRequest = 2500

func TestGuidedTurn(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"llama.cpp", "ollama"} {
		tg := newTelegram(t)
		v := install(t, func(req fakellm.Request) fakellm.Reply {
			switch {
			case strings.Contains(string(req.Format), `"new_text"`):
				return fakellm.Reply{Text: `{"new_text": "milk"}`}
			case req.Asks("Added it"):
				return fakellm.Reply{Text: `{"reply": "I added milk. Anything else?", "more_to_do": "no"}`}
			}
			return fakellm.Reply{Text: `{"steps": ["add_to_file"]}`}
		}, tg)
		v.model["provider"], v.model["guided"] = provider, true
		v.config["tools"] = object{
			"mail":      []object{{"server": "127.0.0.1:1", "username": "me", "password": "not-a-password"}},
			"calendars": []object{{"url": "http://127.0.0.1:1/none.ics"}},
		}
		v.write("shopping.txt", "bread\r\napples")
		v.start()
		say(tg, "Add milk to shopping.txt")
		v.awaitText(tg, "I added milk. Anything else?")
		wantIn(t, "the list", v.read("shopping.txt"), "bread\r\napples\r\nmilk\r\n")
		wantIn(t, "the receipt", transcript(tg), "📝 shopping.txt")
		wantNotIn(t, "the chat", transcript(tg)+strings.Join(tg.previews(), ""), "{", `"`)
		first := v.llm.Requests()[0]
		t.Logf("%s: the first request has %d bytes", provider, len(first.Raw))
		if len(first.Raw) > maxGuidedRequest || len(first.Tools) > 0 {
			t.Errorf("the first request offers tools or has over %d bytes:\n%s", maxGuidedRequest, first.Raw)
		}
	}
}

func TestInitAndDoctorTryALocalModel(t *testing.T) {
	t.Parallel()
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if req.Format != nil {
			return fakellm.Reply{Text: `{"path": "notes.txt"}`}
		}
		return fakellm.Reply{Text: `<tool_call>{"name": "read_file", "arguments": {"path": "notes.txt"}}</tool_call>`}
	})
	output, _ := v.cli("init", "--provider", "llama.cpp", "--base-url", v.llm.URL)
	written, err := os.ReadFile(v.home.ConfigFile())
	must(t, err)
	wantIn(t, "the config after "+output, string(written), `"guided": true`)
	output, _ = v.cli("doctor")
	wantNotIn(t, "doctor", output, "guided")

	v.saveConfig()
	v.wantOutput("doctor", `set "guided": true`)
}

// The model's notes are all that is left of the first page once the second has been read.
func TestGuidedReadsMoreThanItsWindowHolds(t *testing.T) {
	t.Parallel()
	const window = 8192
	codes := regexp.MustCompile(`code-\d`)
	tg := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		found, format := strings.Join(codes.FindAllString(req.Raw, -1), " "), string(req.Format)
		for _, reply := range [][2]string{
			{`"steps"`, `{"steps": ["read_file", "create_file"]}`},
			{`"append"`, `{"long.txt": "read", "found.txt": "create"}`},
			{`"if"`, `{"if": "none"}`},
			{`"content"`, `{"content": "` + found + `"}`},
			{`"more_to_do"`, `{"reply": "Fertig.", "more_to_do": "no"}`},
		} {
			if strings.Contains(format, reply[0]) {
				return fakellm.Reply{Text: reply[1]}
			}
		}
		return fakellm.Reply{Text: `{"reply": "` + found + `"}`}
	}, tg)
	v.model["provider"], v.model["guided"], v.model["context_window"] = "llama.cpp", true, window
	filler := strings.Repeat("nothing of note in this line\n", 270)
	v.write("long.txt", filler+"code-1\n"+filler+filler+"code-2\n"+filler+filler+"code-3\n")
	v.start()
	say(tg, "Copy the codes in long.txt to found.txt")
	v.awaitText(tg, "➕ found.txt")
	if got := v.read("found.txt"); got != "code-1 code-2 code-3" {
		t.Errorf("found.txt holds %q", got)
	}
	for _, req := range v.llm.Requests() {
		if len(req.Raw) > 3*window {
			t.Errorf("a request has %d bytes", len(req.Raw))
		}
	}
}
