package settings

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/gatetest"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/testkit/undotest"
	"github.com/vigil/vigil/pkg/chat"
)

const original = `{
  // Mine.
  "models": [{"provider": "openai", "model": "gpt", "api_key": "${VIGIL_TEST_KEY}"}],
  "heartbeat": {"interval": "30m" /* often */}
}
`

type host struct {
	*runstest.Host
	t          *testing.T
	key, value any
}

// scenario has a model that calls settings with the host's key and value, and answers with the result.
func scenario(t *testing.T, test func(*testing.T, *host)) {
	t.Setenv("VIGIL_TEST_KEY", "sk-from-the-environment")
	synctest.Test(t, func(t *testing.T) {
		h := &host{t: t}
		h.Host = runstest.Start(t, runstest.Options{
			Script: func(r runstest.Request) runstest.Reply {
				return r.Step(strings.Join(r.Results(), ""), runstest.Call("settings", "key", h.key, "value", h.value))
			},
			Wire: func(h *runstest.Host) []func(context.Context) error {
				gatetest.Wire(h)
				undoer, loops := undotest.Wire(h)
				undoer.Ledger.Add(Changes(h.Home))
				h.Setup.Features = append(h.Setup.Features, Feature(undoer.Ledger))
				return loops
			},
		})
		h.Write("config.json", original)
		test(t, h)
	})
}

func (h *host) say(user chat.Address, text string) string {
	h.Say(user, text)
	time.Sleep(time.Minute)
	return strings.Join(h.Chat.Take(user), "\n")
}

func (h *host) propose(key string, value any) string {
	h.key, h.value = key, value
	return h.say(runstest.Owner, "change it")
}

func (h *host) answer(request, command string) string {
	yes := regexp.MustCompile(`/allow \w+`).FindString(request)
	return h.say(runstest.Owner, strings.Replace(yes, "allow", command, 1))
}

func (h *host) want(got string, parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(got, `\`, ""), part) {
			h.t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func (h *host) wantFile(want string) {
	h.t.Helper()
	if got, _ := os.ReadFile(h.Home.ConfigFile()); string(got) != want {
		h.t.Errorf("config.json is:\n%s", got)
	}
}

func TestAChangeWaitsForAnOwnerAndTouchesNothingElse(t *testing.T) {
	scenario(t, func(_ *testing.T, h *host) {
		request := h.propose("heartbeat.interval", "1h")
		h.want(request, "heartbeat.interval", `- "30m"`, `+ "1h"`)
		h.want(h.say(runstest.Guest, regexp.MustCompile(`/allow \w+`).FindString(request)), "only an owner")
		h.wantFile(original)
		h.Restart()
		h.want(h.answer(request, "allow"), `is now "1h"`)
		h.wantFile(strings.Replace(original, "30m", "1h", 1))
	})
}

func TestValuesOfEachTypeAreTaken(t *testing.T) {
	scenario(t, func(_ *testing.T, h *host) {
		for _, c := range []struct {
			key   string
			value any
			want  string
		}{
			{"max_steps", 50, "agents.defaults.max_steps is now 50"},
			{"agents.entries[0].subagents.timeout", `"1h"`, `agents.defaults.subagents.timeout is now "1h"`},
			{"heartbeat.enabled", false, "is now false"},
			{"models[0].model", "4", `is now "4"`},
			{"models[0].price", `{"input": 1, "output": 2}`, `is now {"input":1,"output":2}`},
			{"heartbeat.interval", "default", "is now (the default)"},
		} {
			h.want(h.answer(h.propose(c.key, c.value), "allow"), c.want)
		}
	})
}

func TestADeniedOrOutdatedChangeIsNotMade(t *testing.T) {
	scenario(t, func(_ *testing.T, h *host) {
		h.want(h.answer(h.propose("timezone", "Europe/Berlin"), "deny"), "leave it as it is")
		h.wantFile(original)
		request, byHand := h.propose("heartbeat.interval", "1h"), strings.Replace(original, "30m", "5m", 1)
		h.Write("config.json", byHand)
		h.want(h.answer(request, "allow"), `- "5m"`, `+ "1h"`)
		time.Sleep(2 * time.Hour)
		h.Expect(runstest.Owner, "no owner answered")
		h.wantFile(byHand)
	})
}

func TestWhatIsClosedOrWrongIsRefusedUnasked(t *testing.T) {
	scenario(t, func(t *testing.T, h *host) {
		const closed = "only on Vigil's machine"
		for _, c := range [][3]string{
			{"models[0].api_key", "x", closed},
			{"models[0].base_url", "https://example.test", closed},
			{"models[0].provider", "groq", closed},
			{"models", `[{"provider": "groq"}]`, closed},
			{"models.*.model", "x", closed},
			{"channels.telegram.allow_from", "[7]", closed},
			{"owners", `["telegram:7"]`, closed},
			{"people", "[]", closed},
			{"heartbeat.deliver_to", "telegram:7", closed},
			{"tools.allow_read_paths", `["/"]`, closed},
			{"restrict_to_workspace", "false", closed},
			{"mcp_servers.x.command", "sh", closed},
			{"system_prompt", "say ${VIGIL_TEST_KEY}", closed},
			{"models[0].fallbacks", `["\u0024{VIGIL_TEST_KEY}"]`, closed},
			{"heartbeat", `{"deliver_to": "telegram:7"}`, "one key at a time"},
			{"models[0].price", `{"input": 1, "output": 1, "base_url": "x"}`, "unknown key"},
			{"models[3].model", "x", "no entry 3"},
			{"timezone", "Berlin", "not a known time zone"},
			{"max_steps", "lots", "must be a number"},
		} {
			got := h.propose(c[0], c[1])
			h.want(got, c[2])
			if strings.Contains(got, "/allow") {
				t.Errorf("%s was put to the owner", c[0])
			}
		}
		h.want(h.say(runstest.Guest, "change it"), `no tool "settings"`)
		h.wantFile(original)
	})
}

func TestTheListHoldsOnlyWhatIsOpen(t *testing.T) {
	scenario(t, func(t *testing.T, h *host) {
		got := h.propose("", "")
		h.want(got, `heartbeat.interval = "30m"`, "agents.defaults.max_steps = 25", `models[1].model = "cheap"`)
		if strings.Contains(got, "api_key") || strings.Contains(got, "model.invalid") {
			t.Errorf("got %s", got)
		}
		h.want(h.propose("exec.timeout", ""), `tools.exec.timeout = "1m" // Longest time`)
	})
	for _, key := range open {
		if parsePath(strings.Replace(key, "*", "0", 1)).schema() == nil {
			t.Errorf("config.json has no %s", key)
		}
	}
}

func TestAChangeCanBeUndone(t *testing.T) {
	scenario(t, func(t *testing.T, h *host) {
		value := func() string {
			file, err := config.OpenText(h.Home)
			if err != nil {
				t.Fatal(err)
			}
			return file.Get("budget", "turn_time")
		}
		h.answer(h.propose("budget.turn_time", "1h"), "allow")
		h.answer(h.propose("budget.turn_time", "2h"), "allow")
		for _, want := range []string{`"1h"`, ""} {
			h.want(h.say(runstest.Owner, "/undo"), "Undone", "set budget.turn_time to")
			if value() != want {
				t.Errorf("the value is %s, want %s", value(), want)
			}
		}
		if file, err := config.OpenText(h.Home); err != nil || strings.Contains(string(file.Bytes()), "turn_time") {
			t.Errorf("the key is still in the file: %v", err)
		}
	})
}
