package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestLimitsOfAMessage(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.start()
	say(tg, strings.Repeat("x", 256<<10+1))
	v.awaitText(tg, "a message may have 256 KiB")
	v.roundTrip(tg, "short")
	if n := len(v.llm.Requests()); n != 1 {
		t.Errorf("%d model requests, want 1", n)
	}
}

func TestLimitsOfFiles(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, func(req fakellm.Request) fakellm.Reply {
			files := []string{"huge.bin"}
			if req.Asks("many") {
				files = slices.Repeat([]string{"small.txt"}, 11)
			}
			return calling("message", object{"content": "attached", "files": files})(req)
		}, p)
		v.write("small.txt", "small")
		v.write("huge.bin", "")
		limit := map[string]int64{"telegram": 50_000_000, "discord": 50 << 20}[p.name()]
		must(t, os.Truncate(filepath.Join(v.home.Workspace(), "huge.bin"), limit+1))
		v.start()
		p.post(message{from: p.owner(), document: &file{"big.txt", make([]byte, 25<<20+1)}})
		v.awaitText(p, "larger than 25 MiB")
		say(p, "send a huge file")
		v.awaitText(p, "too large")
		say(p, "send many files")
		v.awaitText(p, "at most 10 files")
		wantNotIn(t, "the chat", transcript(p), "attached")
	})
}

func TestLimitsOfTheConfig(t *testing.T) {
	t.Parallel()
	v := install(t, echo)
	v.config["agents"] = object{"defaults": object{"system_prompt": strings.Repeat("x", 1<<20)}}
	v.launch()
	v.wantGivesUp("config.json", "larger than 1 MiB")
}

func TestLimitsOfHeartbeatFile(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.write("HEARTBEAT.md", "- A task\n"+strings.Repeat("More words.\n", 25_000))
	v.start()
	wantIn(t, "the notice", v.awaitText(tg, "256 KiB").text, "HEARTBEAT.md")
	v.roundTrip(tg, "chat goes on")
	if n := len(v.llm.Requests()); n != 1 {
		t.Errorf("%d model requests, want 1", n)
	}
}

func TestLimitsOfToolOutput(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if len(req.Results()) > 0 {
			return fakellm.Reply{Text: "finished"}
		}
		return fakellm.Reply{Calls: []fakellm.Call{
			{Tool: "exec", Args: object{"command": "cat big.txt"}},
			{Tool: "read_file", Args: object{"path": "big.txt"}},
			{Tool: "grep", Args: object{"pattern": "ab"}},
		}}
	}, tg)
	v.write("big.txt", strings.Repeat("ab"+strings.Repeat("界", 100)+"\n", 10_000))
	v.start()
	say(tg, "read it all")
	v.awaitText(tg, "finished")
	results := v.llm.Requests()[1].Results()
	if len(results) != 3 {
		t.Fatalf("%d results, want 3", len(results))
	}
	for i, result := range results {
		if len(result) > 16<<10 || !strings.Contains(result, "ab界") || strings.ContainsRune(result, '\uFFFD') {
			t.Errorf("result %d has %d bytes, or is not the file's text: %.200s", i, len(result), result)
		}
	}
}

func TestLimitsOfAModelStream(t *testing.T) {
	t.Parallel()
	text := fmt.Sprintf(`{"choices":[{"delta":{"content":%q}}]}`, strings.Repeat("x", 64<<10))
	padding := fmt.Sprintf(`{"choices":[],"padding":%q}`, strings.Repeat("x", 512<<10))
	replies := map[string]fakellm.Reply{
		"too much text":  {Events: slices.Repeat([]string{text}, 65)},
		"too many calls": {Calls: slices.Repeat([]fakellm.Call{{Tool: "list_dir"}}, 2001)},
		"too long":       {Events: slices.Repeat([]string{padding}, 129)},
	}
	tg := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if reply, ok := replies[strings.TrimSpace(strings.Split(req.Prompt(), "[Now:")[0])]; ok {
			return reply
		}
		return echo(req)
	}, tg)
	v.start()
	for prompt := range replies {
		before := len(showing(tg, "could not answer"))
		say(tg, prompt)
		v.await("a notice of "+prompt, func() bool { return len(showing(tg, "could not answer")) > before })
		if n := len(v.asked(prompt)); n != 1 {
			t.Errorf("%s: the model was asked %d times, want once", prompt, n)
		}
	}
	v.roundTrip(tg, "chat goes on")
}

func TestLimitsOfAChatsQueue(t *testing.T) {
	t.Parallel()
	tg, release := newTelegram(t), make(chan struct{})
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "heard", Hold: release} }, tg)
	v.start()
	say(tg, "first")
	v.awaitAsked("first")
	for i := range 201 {
		say(tg, fmt.Sprintf("message %d.", i+1))
	}
	v.awaitText(tg, "200 messages are waiting")
	close(release)
	joined := v.awaitAsked("message 1.").Prompt()
	wantIn(t, "the next turn", joined, "message 200.")
	wantNotIn(t, "the next turn", joined, "message 201.")
}

// Filling the queue through the model would take minutes, so copies of one waiting run are put in the store.
func TestLimitsOfTheRunQueue(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if req.Asks("block the slot") {
			return fakellm.Reply{Hold: req.Context.Done()}
		}
		return calling("spawn", object{"prompt": "block the slot"})(req)
	}, tg)
	v.config["agents"] = object{"defaults": object{"subagents": object{"max_concurrent": 1}}}
	v.start()
	say(tg, "spawn one")
	v.awaitText(tg, "Spawned run")
	v.awaitAsked("block the slot")
	v.query(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
		INSERT INTO runs (id, root, parent, call, depth, kind, label, agent, rights, address,
				origin, background, turn, created)
		SELECT 'copy' || i, 'copy' || i, '', '', 0, kind, label, agent, rights, address,
				origin, background, turn, created FROM n, runs WHERE kind = 'spawn'`)
	say(tg, "spawn another")
	v.awaitText(tg, "runs are waiting already")
}
