package importer

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/channel/discord"
	"github.com/vigil/vigil/internal/channel/telegram"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/pkg/chat"
)

func TestOpenClaw(t *testing.T) {
	install(t, ".openclaw", files{
		"openclaw.json": `// Mine
			{
				env: {vars: {PROXY_KEY: 'shadowed', BRAVE_API_KEY: 'brave-key'}},
				agents: {$include: './parts/agents.json5', defaults: {userTimezone: 'Europe/Lisbon'}},
				models: {providers: {proxy: {baseUrl: 'https://proxy.test/v1', apiKey: '${PROXY_KEY}',
					api: 'openai-responses',
					models: [{id: 'a/b', contextWindow: 64000, maxTokens: 4000, cost: {input: 1, output: 2.5}}]}}},
				channels: {
					telegram: {botToken: {source: 'file', provider: 'vault', id: '/bots/telegram'},
						allowFrom: ['tg:1001', '@ada', '*'], proxy: 'socks5://h'},
					discord: {dm: {policy: 'allowlist', allowFrom: [900000000000000001]},
						accounts: {default: {token: '${UNSET_TOKEN:-discord-token}'}, work: {}}},
					whatsapp: {},
				},
				secrets: {providers: {vault: {source: 'file', path: 'vault.json'}}},
				bindings: [{agentId: 'family', match: {channel: 'discord'}},
					{agentId: 'family', match: {channel: 'telegram', peer: {kind: 'group', id: '-100'}}}],
				tools: {deny: ['cron'], exec: {security: 'allowlist'}, subagents: {tools: {deny: ['group:web']}}},
				mcp: {servers: {files: {command: 'serve', env: {TEMPLATE: '$${KEPT}'}}}},
				skills: {entries: {off: {enabled: false}}},
				gateway: {auth: {token: 'gateway-token'}}, /* done */
			}`,
		"parts/agents.json5": `{$include: ['defaults.json5'], entries: {
			family: {tools: {allow: ['read', 'web_*']}, skills: []},
			boxed: {sandbox: {mode: 'all', workspaceAccess: 'ro'}},
			main: {subagents: {allowAgents: ['family']}}}}`,
		"parts/defaults.json5": `{defaults: {model: {primary: 'big', fallbacks: ['proxy/a/b', 'openai-codex/gpt']},
			models: {'anthropic/claude-haiku-4-5': {alias: 'big'}},
			heartbeat: {every: '45', target: 'telegram', to: '-100:topic:7',
				activeHours: {start: '08:00', end: '24:00'}}}}`,
		".env":                                "export PROXY_KEY=\"proxy-key\"\r\n",
		"vault.json":                          `{"bots": {"telegram": "telegram-token"}}`,
		"credentials/telegram-allowFrom.json": `{"allowFrom": ["1002"]}`,
		"credentials/discord-allowFrom.json":  `{"allowFrom": ["5"]}`,
		"agents/main/agent/auth-profiles.json": `{"profiles": {"anthropic:a": {"type": "token",
			"provider": "anthropic", "token": "subscription"},
			"anthropic:b": {"type": "api_key", "provider": "anthropic", "key": "anthropic-key"}}}`,
		"workspace/AGENTS.md": "Rules.", "workspace/TOOLS.md": "Notes.", "workspace/IDENTITY.md": "Claw.",
		"workspace/MEMORY.md": "Likes tea.", "workspace/memory/2026-03-04.md": "Rain.",
		"workspace/skills/group/deep/SKILL.md": "Run {baseDir}/go.sh", "workspace/skills/group/deep/go.sh": "true",
		"skills/off/SKILL.md": "off",
		"cron/jobs.json": `{"jobs": [
			{"jobId": "old", "schedule": {"kind": "cron", "cron": "0 7 * * *", "tz": "Asia/Tokyo"}, "agentId": "family",
				"payload": {"kind": "agentTurn", "message": "Plan", "deliver": true, "channel": "discord",
					"to": "user:900000000000000001"}},
			{"name": "once", "schedule": {"kind": "at", "at": "2200-01-01T09:00:00+01:00"},
				"payload": {"kind": "systemEvent", "text": "Call"}},
			{"name": "hook", "schedule": {"kind": "every", "everyMs": 60000}, "payload": {"message": "Ping"},
				"delivery": {"mode": "webhook"}}]}`,
	})
	p, c := run(t, OpenClaw)

	equal(t, "models", c.Models, []config.Model{
		{
			Name: "anthropic/claude-haiku-4-5", Provider: "anthropic", Model: "claude-haiku-4-5",
			APIKey: "anthropic-key", Fallbacks: []string{"proxy/a/b"},
		},
		{
			Name: "proxy/a/b", Provider: "openai", Model: "a/b", BaseURL: "https://proxy.test/v1", APIKey: "proxy-key",
			API:           "responses",
			ContextWindow: 64000, MaxOutputTokens: 4000, Price: &config.Price{Input: 1, Output: 2.5},
		},
	})
	equal(t, "telegram", *c.Channels["telegram"].(*telegram.Settings),
		telegram.Settings{Token: "telegram-token", AllowFrom: []string{"1001", "1002"}})
	equal(t, "discord", *c.Channels["discord"].(*discord.Settings),
		discord.Settings{Token: "discord-token", AllowFrom: []string{"900000000000000001"}})
	equal(t, "routes", c.Routes, []config.Route{
		{Channel: "telegram", Chat: "-100", Agent: "family"},
		{Channel: "discord", Chat: "900000000000000001", Agent: "family"},
	})
	holds(t, c, "main", "read_file grep write_file exec web_search spawn mcp_files_list")
	holds(t, c, "family", "read_file grep web_search")
	holds(t, c, "boxed", "read_file grep spawn")
	g := c.Grant(c.DefaultAgent())
	equal(t, "approval", g.Approval, sandbox.ApproveAlways)
	equal(t, "children may search", g.ChildTools.Has("web_search"), false)
	equal(t, "allowlists", each(c.Agents.Entries, func(a config.Agent) []string { return a.Subagents.Allowlist }),
		[][]string{{"default", "family"}, {"default", "boxed"}, {"default", "family"}})
	equal(t, "zone", c.Timezone, "Europe/Lisbon")
	equal(t, "heartbeat", c.Heartbeat, config.Heartbeat{
		Enabled: new(true), Interpret: new(true), Interval: 45 * time.Minute, ActiveHours: "08:00-24:00",
		DeliverTo: chat.Address{Channel: "telegram", Chat: "-100", Thread: "7"},
	})
	equal(t, "search", c.Tools.Web.Search, config.Search{Provider: "brave", APIKey: "brave-key"})
	equal(t, "MCP", c.MCPServers["files"].Env, map[string]string{"TEMPLATE": "${KEPT}"})
	equal(t, "workspace", read(t, c.Home.Workspace()), files{
		"AGENTS.md": "Rules.\n\nNotes.\n", "SOUL.md": "Claw.\n", "memory/MEMORY.md": "Likes tea.",
		"memory/2026-03-04.md": "Rain.",
		"skills/deep/SKILL.md": "Run skills/deep/go.sh", "skills/deep/go.sh": "true",
	})
	equal(t, "jobs", p.Jobs, []schedule.Imported{
		{
			Name: "old", Text: "Plan", When: "cron: 0 7 * * *", Timezone: "Asia/Tokyo", Agent: "family",
			To: chat.Address{Channel: "discord", Chat: "900000000000000001"},
		},
		{Name: "once", Text: "Call", When: "2200-01-01T08:00:00Z"},
	})
	reports(t, p, "model openai-codex/gpt", "sender *", "account work", "channel whatsapp", "job hook", "skill off",
		"in telegram: proxy", "top level: gateway")
}

func TestOpenClawJobStoreWhileItRuns(t *testing.T) {
	source := install(t, ".openclaw", files{
		"openclaw.json": `{}`, "state/openclaw.sqlite": "",
		"cron/jobs.json": `{"jobs": [{"name": "stale", "schedule": {"kind": "every", "everyMs": 60000},
			"payload": {"message": "Old"}}]}`,
	})
	db, err := sql.Open("sqlite", filepath.Join(source, "state", "openclaw.sqlite"))
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`PRAGMA journal_mode = WAL;
		CREATE TABLE cron_jobs (job_id TEXT, job_json TEXT);
		CREATE TABLE cron_job_scratch (job_id TEXT, content TEXT);
		INSERT INTO cron_jobs VALUES
			('1', '{"name": "disk", "schedule": {"kind": "every", "everyMs": 2700000},
				"payload": {"kind": "systemEvent", "text": "Disk?"}}'),
			('2', '{"agentId": "main", "schedule": {"kind": "every", "everyMs": 1800000},
				"payload": {"kind": "heartbeat"}}');
		INSERT INTO cron_job_scratch VALUES ('1', NULL), ('2', '- Look');`)
	must(t, err)
	p, c := run(t, OpenClaw)
	equal(t, "jobs", p.Jobs, []schedule.Imported{{Name: "disk", Text: "Disk?", When: "every 45m"}})
	equal(t, "workspace", read(t, c.Home.Workspace()), files{"HEARTBEAT.md": "- Look"})
}

func TestClawdbot(t *testing.T) {
	install(t, "", files{
		".clawdbot/clawdbot.json": `{agents: {defaults: {model: "groq/llama", heartbeat: {every: "0m"}},
			list: [{id: "x", tools: {profile: "messaging"}}, {id: "y", default: true}]},
			channels: {telegram: {botToken: "telegram-token", dmPolicy: "disabled", allowFrom: [1]}},
				tools: {exec: {security: "deny"}}}`,
		"clawd/memory.md": "Likes tea.",
	})
	t.Setenv("GROQ_API_KEY", "from-environment")
	p, c := run(t, OpenClaw)
	equal(t, "key on disk", p.Config.Models[0].APIKey, "${GROQ_API_KEY}")
	equal(t, "senders", *c.Channels["telegram"].Users(), nil)
	equal(t, "heartbeat", *c.Heartbeat.Enabled, false)
	holds(t, c, "y", "read_file grep write_file web_search spawn cron mcp_files_list")
	holds(t, c, "x", "mcp_files_list")
	equal(t, "workspace", read(t, c.Home.Workspace()), files{"memory/MEMORY.md": "Likes tea."})
}
