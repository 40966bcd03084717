package config

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/vigil/vigil/pkg/chat"
)

const (
	testHome   = Home("/srv/vigil")
	localModel = `"models": [{"name": "local", "provider": "ollama", "model": "qwen3"}]`
)

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse(testHome, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// withModel makes a whole file of some top-level keys.
func withModel(keys string) string { return "{" + localModel + ",\n" + keys + "}" }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func example(t *testing.T) string {
	t.Helper()
	t.Setenv("ANTHROPIC_API_KEY", "sk-example-key")
	t.Setenv("TELEGRAM_BOT_TOKEN", "1:example-token")
	data, err := os.ReadFile("../../config.example.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestNoFile(t *testing.T) {
	if _, err := Load(Home(t.TempDir())); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestDefaults(t *testing.T) {
	c := parse(t, withModel(""))
	equal(t, "agent", c.DefaultAgent(), Agent{ID: "main", Default: true, AgentSettings: AgentSettings{
		Workspace: "/srv/vigil/workspace", RestrictToWorkspace: new(true), Model: "local", ExplorerModel: "local",
		MaxSteps:  25,
		Subagents: Subagents{MaxConcurrent: 8, MaxDepth: new(2), MaxPerTree: new(50), Timeout: 15 * time.Minute},
		Sandbox: Sandbox{Exec: Exec{
			Approval: "auto", Network: new(true), Timeout: time.Minute,
			MemoryMiB: 4096, Processes: 512, DiskMiB: 10240,
		}},
	}})
	equal(t, "defaults", c.Agents.Defaults, c.DefaultAgent().AgentSettings)
	equal(t, "heartbeat", c.Heartbeat, Heartbeat{Enabled: new(true), Interval: 30 * time.Minute, Interpret: new(true)})
	equal(t, "budget", c.Budget,
		Budget{BackgroundTokensPerDay: new(int64(2_000_000)), GuestTokensPerDay: new(int64(500_000)),
			TurnTokens: 2_000_000, TurnTime: 30 * time.Minute})
	equal(t, "retention", c.Retention, Retention{
		Traces: 720 * time.Hour, Attachments: 90 * day, AttachmentsMiB: 1024, GuestAttachmentsMiB: 256,
		Undo: 30 * day, UndoMiB: 4096,
	})
	equal(t, "approval_timeout", c.Tools.ApprovalTimeout, time.Hour)
	equal(t, "log_level", c.LogLevel, "info")
	equal(t, "location", c.Location(), time.Local)
	equal(t, "channels", c.Channels, nil)
}

func TestZerosAndFalseOverrideDefaults(t *testing.T) {
	c := parse(t, withModel(`"budget": {"background_tokens_per_day": 0},
		"heartbeat": {"enabled": false, "interval": null},
		"agents": {"defaults": {"restrict_to_workspace": false},
			"entries": [{"id": "a", "subagents": {"max_depth": 0}}]}`))
	equal(t, "tokens", *c.Budget.BackgroundTokensPerDay, 0)
	equal(t, "heartbeat", c.Heartbeat, Heartbeat{Enabled: new(false), Interval: 30 * time.Minute, Interpret: new(true)})
	equal(t, "unrestricted", c.Grant(c.DefaultAgent()).Unrestricted, true)
	equal(t, "depth", c.Grant(c.DefaultAgent()).MaxDepth, 0)
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	clean := example(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM":             "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":        "/* it's mine */" + strings.ReplaceAll(clean, "\n", ` // "[[[`+"\n") + "// end",
		"trailing commas": strings.ReplaceAll(clean, `"]`, `",]`),
	} {
		equal(t, name, parse(t, text), parse(t, clean))
	}
}

func TestNumericIDsKeepEveryDigit(t *testing.T) {
	c := parse(t, withModel(`"channels": {"discord": {"token": "t", "allow_from": [900000000000000001, "7"]}},
		"owners": ["Discord:7"], "routes": [{"channel": "discord", "chat": 900000000000000003, "agent": "main"}]`))
	equal(t, "allow_from", *c.Channels["discord"].Users(), []string{"900000000000000001", "7"})
	equal(t, "chat", c.Routes[0].Chat, "900000000000000003")
	equal(t, "owners", c.Owners, []chat.Address{{Channel: "discord", Chat: "7"}})
}

func TestUserKeysKeepCaseAndDots(t *testing.T) {
	c := parse(t, withModel(`"mcp_servers": {"My.Files": {"command": "x", "timeout": "5s",
		"env": {"MY_API_KEY": "a", "my_api_key": "", "a.b": "c"}}}`))
	equal(t, "servers", c.MCPServers, map[string]MCPServer{"My.Files": {
		Command: "x", Timeout: 5 * time.Second, Env: map[string]string{"MY_API_KEY": "a", "my_api_key": "", "a.b": "c"},
	}})
}

func TestVariables(t *testing.T) {
	t.Setenv("VIGIL_TEST", `a"${HOME}`)
	c := parse(t,
		withModel(`"agents": {"defaults": {"system_prompt": "${VIGIL_TEST} $${X} ${VIGIL_UNSET:-b} $5 ${ }"}}`))
	equal(t, "prompt", c.DefaultAgent().SystemPrompt, `a"${HOME} ${X} b $5 ${ }`)
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		`45`: 45 * time.Minute, `"45"`: 45 * time.Minute, `0.5`: 30 * time.Second, `"2s"`: 2 * time.Second,
		`"1h 30m"`: 90 * time.Minute, `"30d"`: 720 * time.Hour, `"1d12h"`: 36 * time.Hour,
		`"10m10s"`: 610 * time.Second,
	} {
		equal(t, text, parse(t, withModel(`"heartbeat": {"interval": `+text+`}`)).Heartbeat.Interval, want)
		again, _ := readDuration(durationText(want), key{})
		equal(t, durationText(want), again, want)
	}
}

func TestPresets(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "from-environment\n")
	c := parse(t, `{"models": [{"provider": "anthropic", "model": "big"},
		{"name": "proxy", "provider": "anthropic", "base_url": "http://proxy.test"}],
		"agents": {"entries": [{"id": "a"}, {"id": "b", "model": "proxy"}, {"id": "c"}]}}`)
	equal(t, "first", c.Models[0], Model{Name: "big", Provider: "anthropic", Model: "big", APIKey: "from-environment"})
	equal(t, "key sent to another server", c.Models[1].APIKey, "")
	equal(t, "added", c.Models[2:], []Model{{
		Name: "claude-haiku-4-5", Provider: "anthropic", Model: "claude-haiku-4-5", APIKey: "from-environment",
		Fallbacks: []string{"big"},
	}})
	for i, want := range []string{"claude-haiku-4-5", "proxy", "claude-haiku-4-5"} {
		equal(t, "explorer", c.Agents.Entries[i].ExplorerModel, want)
	}
}

func TestSecrets(t *testing.T) {
	c := parse(t, `{"models": [{"provider": "openai", "base_url": "https://u:url-password@h.test",
		"api_key": "model-key",
			"headers": {"Authorization": "Bearer header-token", "X-Title": "public"}}],
		"channels": {"telegram": {"token": "bot-token"}}, "transcription": {"api_key": "voice-key"},
		"speech": {"base_url": "https://h.test", "model": "m", "voice": "v", "api_key": "speech-key"},
		"tools": {"web": {"search": {"provider": "brave", "api_key": "search-key"}},
			"mail": [{"server": "h.test", "username": "ada", "password": "mail-password"}],
				"calendars": [{"url": "webcal://h.test/private"}]},
		"mcp_servers": {"a": {"url": "https://h.test/mcp?apiKey=query-key&mode=public"},
			"b": {"command": "x", "args": ["--token", "arg-token", "--api-key=arg-key", "--dir", "public"],
				"env": {"GITHUB_TOKEN": "env-token", "DB": "postgres://u:db-password@h.test", "PATH": "public",
					"KEY_FILE": "public", "AUTHOR": "public"}}}}`)
	equal(t, "secrets", c.Secrets(), slices.Sorted(slices.Values([]string{
		"url-password", "model-key", "Bearer header-token", "header-token", "bot-token", "voice-key", "search-key",
		"mail-password", "speech-key",
		"webcal://h.test/private", "h.test/private", "query-key", "arg-token", "arg-key", "env-token", "db-password",
	})))
}

func FuzzParse(f *testing.F) {
	f.Add(withModel(`"agents": {"entries": [{"id": "a", "tools": ["web_*"]}]}, "heartbeat": {"interval": "1d"}`))
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse(testHome, []byte(text)); err == nil && c.Grant(c.DefaultAgent()).Workspace == "" {
			t.Error("the default agent has no workspace")
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := Parse(testHome, []byte(withModel(""))); err != nil {
			b.Fatal(err)
		}
	}
}
