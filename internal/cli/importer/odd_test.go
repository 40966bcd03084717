package importer

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/channel/telegram"
	"github.com/vigil/vigil/internal/config"
)

func modelNames(c *config.Config) []string {
	return each(c.Models, func(m config.Model) string { return m.Name })
}

func TestOneOddEntryOfOpenClawHidesNoOthers(t *testing.T) {
	install(t, ".openclaw", files{
		"openclaw.json": `{
			models: {providers: {OpenAI: {baseUrl: "http://127.0.0.1:9/v1", models: ["quick"]},
				lab: {baseUrl: "http://127.0.0.1:9/v1", models: [{id: "a", contextWindow: 32000.0}]}}},
			agents: {defaults: {model: "openai/quick"}}, env: {OPENAI_API_KEY: "for-the-proxy"},
			mcp: {servers: {bad: {command: {run: "x"}}, good: {command: "serve"}}}, plugins: {entries: {odd: true}},
			channels: {discord: {token: "discord-token", dm: "open"},
				telegram: {botToken: "1:telegram-token", allowFrom: [7]}}}`,
		"cron/jobs.json": `{jobs: [{name: "Odd", schedule: "daily"},
			{name: "Tides", schedule: {kind: "cron", expr: "0 7 * * *", tz: "Pacific/Auckland"},
				payload: {message: "Send the tides"}}]}`,
	})
	p, c := run(t, OpenClaw)
	equal(t, "models", modelNames(c), []string{"lab/a"})
	equal(t, "servers", slices.Collect(maps.Keys(c.MCPServers)), []string{"good"})
	equal(t, "channels", p.channelNames(), []string{"telegram"})
	reports(t, p, "provider OpenAI: models[0] has the wrong form", "MCP server bad: command", "channel discord: dm",
		"job Odd: schedule",
		"Tides: cron: 0 7 * * * (Pacific/Auckland)", "there is no workspace")
}

func TestOneOddEntryOfPicoClawHidesNoOthers(t *testing.T) {
	install(t, ".picoclaw", files{
		"config.json": `{"model_list": [{"model_name": "m", "custom_headers": "x"}, 7,
			{"model_name": "m", "model": "openai/b"}],
			"channels": {"irc": "off"}, "tools": {"mcp": {"servers": {"bad": []}, "enabled": true}}}`,
		".security.yml": "model_list:\n  m:0: {api_keys: [first-key]}\n  m:1: {api_keys: [second-key]}\n",
	})
	p, _ := run(t, PicoClaw)
	equal(t, "models", each(p.Config.Models, func(m config.Model) string {
		return m.Model + " " + m.APIKey
	}), []string{"b second-key"})
	reports(t, p, "model m: ", "model number 2: ", "channel irc: ")
}

func TestAnUnreadableRestrictionStopsTheImport(t *testing.T) {
	_, err := OpenClaw(install(t, ".openclaw", files{"openclaw.json": `{tools: {exec: "deny"}}`}))
	if err == nil || !strings.Contains(err.Error(), "tools.exec has the wrong form") {
		t.Errorf("got %v", err)
	}
}

func TestTheDefaultModelIsFoundHoweverItIsNamed(t *testing.T) {
	for _, name := range []string{"homelab/quick", "HOMELAB/quick", "quick", "fast"} {
		install(t, ".openclaw", files{"openclaw.json": `{agents: {defaults: {model: "` + name + `",
			models: {"HomeLab/quick": {alias: "Fast"}}}},
			models: {providers: {HomeLab: {baseUrl: "http://127.0.0.1:9/v1",
				models: [{id: "slow"}, {id: "quick"}]}}}}`})
		_, c := run(t, OpenClaw)
		equal(t, name, append(modelNames(c), c.Agents.Defaults.Model),
			[]string{"homelab/quick", "homelab/slow", "homelab/quick"})
	}
	for _, name := range []string{"little", "ollama/small", "small"} {
		install(t, ".picoclaw", files{"config.json": `{"agents": {"defaults": {"model": "` + name + `"}},
			"model_list": [
			{"model_name": "large", "model": "ollama/big", "enabled": true},
				{"model_name": "little", "model": "ollama/small"}]}`})
		_, c := run(t, PicoClaw)
		equal(t, name, c.Agents.Defaults.Model, "little")
	}
}

func TestANamedAccountIsCarriedWithItsOwnSendersAndBindings(t *testing.T) {
	install(t, ".openclaw", files{
		"openclaw.json": `{agents: {list: [{id: "main"}, {id: "home"}]},
			bindings: [{agentId: "main", match: {channel: "telegram"}},
				{agentId: "home", match: {channel: "telegram", accountId: "house"}}],
			channels: {telegram: {accounts: {attic: {enabled: false},
				house: {botToken: "1:house-token", allowFrom: [1001]}}}}}`,
		"credentials/telegram-house-allowFrom.json": `{allowFrom: ["1002"]}`,
		"credentials/telegram-allowFrom.json":       `{allowFrom: ["666"]}`,
	})
	p, c := run(t, OpenClaw)
	equal(t, "token", p.channel("telegram").(*telegram.Settings).Token, "1:house-token")
	equal(t, "senders", p.channel("telegram").(*telegram.Settings).AllowFrom, []string{"1001", "1002"})
	equal(t, "routes", each(c.Routes, func(r config.Route) string { return r.Agent }), []string{"home", "home"})
}
