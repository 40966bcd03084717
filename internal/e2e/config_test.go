package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestAGoodEditAppliesAndABadOneKeepsTheOldConfig(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.start()
	wantModel := func(word, model string) {
		t.Helper()
		v.roundTrip(tg, word)
		if v.awaitAsked(word).Model != model {
			t.Errorf("%s: asked %s, want %s", word, v.awaitAsked(word).Model, model)
		}
	}
	v.model["model"] = "second"
	v.saveConfig()
	v.await("the reload", func() bool { return strings.Contains(v.output(), "config reloaded") })
	wantModel("after a good edit", "second")

	v.model["model"], v.config["hartbeat"] = "third", object{}
	v.saveConfig()
	wantIn(t, "the notice", v.awaitText(tg, "kept the old config").text, "hartbeat", "heartbeat")
	v.wantExit(1, "hartbeat", "status")
	wantModel("after a bad edit", "second")

	delete(v.config, "hartbeat")
	v.saveConfig()
	v.awaitText(tg, "works again")
	v.awaitHealth()
	wantModel("after mending it", "third")
	v.wantOnce(tg, "kept the old config")
	if tg.Overlaps() > 0 {
		t.Error("a reload left two pollers")
	}
}

func TestAChangedTokenNeedsNoRestartAndEachRefusalIsTold(t *testing.T) {
	t.Parallel()
	for i, name := range []string{"telegram", "discord"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			both := []platform{newTelegram(t), newDiscord(t)}
			p, other := both[i], both[1-i]
			v := install(t, echo, both...)
			v.channel(p)["token"] = p.token() + "revoked"
			v.launch()
			wantIn(t, "the notice", v.awaitText(other, "channel has stopped").text, name, "token")
			wantIn(t, "the status", v.problem(name), "token")

			v.channel(p)["token"] = p.token()
			v.saveConfig()
			v.awaitText(other, "works again")
			v.awaitHealth()
			v.roundTrip(p, "connected")

			v.channel(p)["token"] = p.token() + "revoked"
			v.saveConfig()
			v.await("a second notice", func() bool { return len(showing(other, "channel has stopped")) == 2 })
		})
	}
}

func TestAnUnknownKeyStopsTheStart(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.channel(tg)["alow_from"] = []string{}
	v.launch()
	v.wantGivesUp("channels.telegram.alow_from", "allow_from")
	if tg.Connections() > 0 {
		t.Error("it connected all the same")
	}
}

// Each secret comes back by every way there is: in a message, a file, a command's output and a provider's error.
func TestNoSecretReachesTheLogTheStoreTheModelOrAChat(t *testing.T) {
	t.Parallel()
	tg, dc := newTelegram(t), newDiscord(t)
	const modelKey, searchKey = "sk-model-0123456789abcdef", "search-0123456789abcdef"
	secrets := []string{modelKey, searchKey, tg.token(), dc.token()}
	all := strings.Join(secrets, " ")
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		switch {
		case req.Asks("be refused"):
			return fakellm.Reply{Status: http.StatusUnauthorized, Text: "bad " + req.Header.Get("Authorization")}
		case len(req.Results()) > 0:
			return fakellm.Reply{Text: "finished"}
		}
		return fakellm.Reply{Calls: []fakellm.Call{
			{Tool: "read_file", Args: object{"path": "keys.txt"}},
			{Tool: "grep", Args: object{"pattern": "in a file"}},
			{Tool: "exec", Args: object{"command": "env; cat keys.txt"}},
			{Tool: "message", Args: object{"content": "the file", "files": []string{"keys.txt"}}},
		}}
	}, tg, dc)
	v.env, v.model["api_key"], v.config["log_level"] = []string{"MODEL_KEY=" + modelKey}, "${MODEL_KEY}", "debug"
	v.config["tools"].(object)["web"] = object{"search": object{"provider": "brave", "api_key": searchKey}}
	v.write("keys.txt", "in a file: "+all)
	v.write("USER.md", "in the profile: "+all)
	v.start()
	for _, p := range v.platforms {
		say(p, "in a message: "+all)
		v.awaitText(p, "finished")
		say(p, "be refused")
		v.awaitText(p, "could not answer")
	}
	v.awaitIdle()
	v.kill() // A clean stop would fold the journal away, with whatever was stored for only a moment.

	requests := v.llm.Requests()
	wantIn(t, "the second request", requests[1].Raw, "in a message", "in a file", "in the profile", "PATH=")
	wantIn(t, "the key's own header", requests[1].Header.Get("Authorization"), modelKey)
	for _, req := range requests {
		wantNotIn(t, "a model request", req.Raw, secrets...)
	}
	wantNotIn(t, "the log", v.output(), secrets...)
	files, err := filepath.Glob(v.database() + "*")
	must(t, err)
	for _, path := range files {
		data, err := os.ReadFile(path)
		must(t, err)
		wantNotIn(t, filepath.Base(path), string(data), secrets...)
	}
	for _, p := range v.platforms {
		for _, m := range p.sent() {
			wantNotIn(t, "a message on "+p.name(), m.text+string(m.file.data), secrets...)
		}
	}
}
