package importer

import (
	"testing"
	"time"

	"github.com/vigil/vigil/internal/channel/telegram"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/pkg/chat"
)

func TestPicoClawVersion3(t *testing.T) {
	install(t, ".picoclaw", files{
		"config.json": "\ufeff" + `{"version": 3,
			"agents": {
				"defaults": {"model_name": "big", "model_fallbacks": ["glm", "login"], "max_tool_iterations": 40,
					"steering_mode": "all"},
				"list": [{"id": "Web Reader", "model": {"primary": "glm"}},
					{"id": "main", "default": true, "subagents": {"allow_agents": ["web reader", "gone"]}}],
				"dispatch": {"rules": [
					{"agent": "web reader", "when": {"channel": "telegram", "chat": "group:-100"}},
					{"agent": "web reader", "when": {"channel": "telegram", "mentioned": true}},
					{"agent": "main", "when": {"channel": "telegram"}}]}},
			"model_list": [
				{"model_name": "template", "model": "openai/gpt", "api_base": "https://api.openai.com/v1"},
				{"model_name": "big", "model": "anthropic/claude-haiku-4.5", "api_keys": ["[NOT_HERE]"],
					"api_base": "https://api.anthropic.com/v1"},
				{"model_name": "big", "provider": "anthropic-messages", "model": "x/y",
					"api_base": "https://proxy.test/v1"},
				{"model_name": "glm", "model": "zhipu/glm-4", "api_keys": ["file://glm.key"]},
				{"model_name": "login", "model": "openai/gpt", "auth_method": "oauth"}],
			"channel_list": {
				"tg": {"enabled": true, "type": "telegram", "allow_from": ["1001|ada", "@bob", "Telegram:1002"],
					"settings": {"token": "[NOT_HERE]"}},
				"discord": {"enabled": true, "type": "discord", "allow_from": 900000000000000001,
					"settings": {"token": "discord-token"}},
				"slack": {"enabled": true, "type": "slack"}, "irc": {"enabled": false}},
			"tools": {"allow_read_paths": ["^/srv/docs(/|$)", "\\.txt$", "^/srv$"], "cron": {"enabled": false},
				"exec": {"custom_deny_patterns": ["\\bcurl\\b"], "timeout_seconds": 90},
				"web": {"brave": {"enabled": true}},
				"mcp": {"enabled": true, "servers": {"files": {"enabled": true, "command": "serve",
					"args": ["${DIR}"], "env_file": "files.env"}, "off": {"command": "x"}}}},
			"heartbeat": {"interval": 2}}`,
		".security.yml": "model_list:\n  big:0:\n    api_keys: [anthropic-key, spare-key]\n  big:1:\n    api_keys: " +
			"[proxy-key]\n" +
			"channel_list:\n  tg:\n    settings:\n      token: telegram-token\nweb:\n  brave:\n    api_keys: " +
			"[brave-key]\n",
		"glm.key":                             "zhipu-key\n",
		"skills/shared/SKILL.md":              "shared",
		"skills/own/SKILL.md":                 "shadowed",
		"workspace/skills/own/SKILL.md":       "own",
		"workspace/AGENT.md":                  "---\r\nname: Pico\r\n---\r\nBe brief.",
		"workspace/AGENTS.md":                 "ignored",
		"workspace/HEARTBEAT.md":              "- Look",
		"workspace/files.env":                 "My_Token=files-token",
		"workspace/memory/MEMORY.md":          "Likes tea.",
		"workspace/memory/202603/20260304.md": "Rain.",
		"workspace/sessions/a.jsonl":          "{}",
		"workspace-web-reader/AGENT.md": "---\ntools: [web_search, read_file, cron]\nskills: []\nmcpServers: " +
			"[]\n---\nRead.",
		"workspace/cron/jobs.json": `{"version": 1, "jobs": [
			{"name": "news", "enabled": true, "schedule": {"kind": "cron", "expr": "0 9 * * 1", "tz": "Asia/Tokyo"},
				"payload": {"message": "News?", "channel": "telegram", "to": "-100/7"}},
			{"name": "water", "schedule": {"kind": "every", "everyMs": 7200000},
				"payload": {"message": "Drink", "deliver": true, "channel": "slack", "to": "C1"}},
			{"name": "far", "schedule": {"kind": "at", "atMs": 7258118400000}, "payload": {"message": "Wake"}},
			{"name": "past", "schedule": {"kind": "at", "atMs": 1000}, "payload": {"message": "Late"}},
			{"name": "off", "enabled": false, "schedule": {"kind": "every", "everyMs": 60000},
				"payload": {"message": "No"}},
			{"name": "shell", "schedule": {"kind": "every", "everyMs": 60000},
				"payload": {"message": "Disk", "command": "df"}}]}`,
	})
	p, c := run(t, PicoClaw)

	equal(t, "models", c.Models, []config.Model{
		{
			Name: "big", Provider: "anthropic", Model: "claude-haiku-4-5", APIKey: "anthropic-key",
			Fallbacks: []string{"big-2", "glm"},
		},
		{Name: "big-2", Provider: "anthropic", Model: "x/y", BaseURL: "https://proxy.test", APIKey: "proxy-key"},
		{
			Name: "glm", Provider: "openai", Model: "glm-4", BaseURL: "https://open.bigmodel.cn/api/paas/v4",
			APIKey: "zhipu-key",
		},
	})
	equal(t, "telegram", *c.Channels["telegram"].(*telegram.Settings),
		telegram.Settings{Token: "telegram-token", AllowFrom: []string{"1001", "1002"}})
	equal(t, "discord", *c.Channels["discord"].Users(), []string{"900000000000000001"})
	equal(t, "routes", c.Routes, []config.Route{{Channel: "telegram", Chat: "-100", Agent: "web-reader"}})
	holds(t, c, "main", "read_file grep write_file exec web_search spawn mcp_files_list")
	holds(t, c, "web-reader", "read_file grep web_search")
	equal(t, "allowlists", each(c.Agents.Entries, func(a config.Agent) []string {
		return a.Subagents.Allowlist
	}), [][]string{{"default", "web-reader"}, {"default"}})
	equal(t, "paths", c.Tools.AllowReadPaths, []string{"/srv/docs"})
	equal(t, "patterns", c.Tools.Exec.DenyPatterns, []string{`(?i)\bcurl\b`, picoRemoteCommands})
	equal(t, "search", c.Tools.Web.Search, config.Search{Provider: "brave", APIKey: "brave-key"})
	equal(t, "MCP", c.MCPServers, map[string]config.MCPServer{
		"files": {Command: "serve", Args: []string{"${DIR}"}, Env: map[string]string{"My_Token": "files-token"}},
	})
	equal(t, "interval", c.Heartbeat.Interval, 5*time.Minute)
	equal(t, "workspace", read(t, c.Home.Workspace()), files{
		"AGENTS.md": "Be brief.\n", "HEARTBEAT.md": "- Look", "files.env": "My_Token=files-token",
		"memory/MEMORY.md":     "Likes tea.",
		"memory/2026-03-04.md": "Rain.", "skills/own/SKILL.md": "own", "skills/shared/SKILL.md": "shared",
	})
	equal(t, "second workspace", read(t, c.Agents.Entries[1].Workspace), files{"AGENTS.md": "Read.\n"})
	equal(t, "jobs", p.Jobs, []schedule.Imported{
		{
			Name: "news", Text: "News?", When: "cron: 0 9 * * 1",
			To: chat.Address{Channel: "telegram", Chat: "-100", Thread: "7"},
		},
		{Name: "water", Text: "Drink", When: "every 2h", Remind: true},
		{Name: "far", Text: "Wake", When: "2200-01-01T00:00:00Z"},
	})
	reports(t, p, "model login: no API key", "further keys of model big", "sender @bob", "channel slack", `path \.txt$`,
		"MCP server off",
		"job past", "job off", "job shell", "job water's chat", "in agents: steering_mode", "owner 1001, guest 1002")
}

func TestPicoClawVersion0(t *testing.T) {
	install(t, ".picoclaw", files{
		"config.json": `{
			"agents": {"defaults": {"model": "glm-4.7", "restrict_to_workspace": false},
				"list": [{"id": "main"}, {"id": "default"}]},
			"providers": {"openai": {"api_key": ""}, "groq": {"api_key": "groq-key"},
				"zhipu": {"api_key": "zhipu-key"}},
			"channels": {"telegram": {"enabled": true, "token": "old-token", "allow_from": []}},
			"bindings": [{"agent_id": "default", "match": {"channel": "telegram",
				"peer": {"kind": "direct", "id": "7"}}}]}`,
		"workspace/AGENTS.md": "Old.", "workspace/SOUL.md": "Kind.\n", "workspace/IDENTITY.md": "Pico.",
		"workspace-default-agent/AGENT.md": "---\ntools: [exec\n---\nBroken.",
	})
	t.Setenv("PICOCLAW_CHANNELS_TELEGRAM_TOKEN", "newer-token")
	t.Setenv("PICOCLAW_AGENTS_DEFAULTS_RESTRICT_TO_WORKSPACE", "true")
	t.Setenv("PICOCLAW_TOOLS_EXEC_ALLOW_REMOTE", "false")
	p, c := run(t, PicoClaw)
	equal(t, "model", c.DefaultAgent().Model, "glm-4.7")
	equal(t, "keys", each(c.Models, func(m config.Model) string { return m.APIKey }), []string{"groq-key", "zhipu-key"})
	equal(t, "a bot that was open to all", *c.Channels["telegram"].(*telegram.Settings),
		telegram.Settings{Token: "newer-token"})
	equal(t, "restricted", *c.DefaultAgent().RestrictToWorkspace, true)
	equal(t, "routes", c.Routes, []config.Route{{Channel: "telegram", Chat: "7", Agent: "default-agent"}})
	holds(t, c, "main", "read_file grep write_file web_search spawn cron mcp_files_list")
	holds(t, c, "default-agent", "")
	equal(t, "workspace", read(t, c.Home.Workspace()), files{"AGENTS.md": "Old.", "SOUL.md": "Kind.\n\nPico.\n"})
	reports(t, p, "nobody is allowed yet", "sender *")
}

func TestPicoClawEncryptedKeys(t *testing.T) {
	install(t, "", files{
		".ssh/picoclaw_ed25519.key": "an ssh key",
		".picoclaw/config.json": `{"version": 1, "model_list": [{"model_name": "m", "model": "groq/llama",
			"api_key": "enc://syuCAkinhVqKIHl3zcEGYzO4O/e5h7GMZVq8F4W6RZXz8P3y3UV0lNyMQcMhlr9wOACjunS6fbdu"}]}`,
	})
	t.Setenv("PICOCLAW_KEY_PASSPHRASE", "wrong")
	p, _ := run(t, PicoClaw)
	reports(t, p, "set PICOCLAW_KEY_PASSPHRASE")
	t.Setenv("PICOCLAW_KEY_PASSPHRASE", "open sesame")
	_, c := run(t, PicoClaw)
	equal(t, "key", c.Models[0].APIKey, "decrypted-key")
}
