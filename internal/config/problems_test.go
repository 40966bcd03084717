package config

import (
	"strings"
	"testing"
)

func TestProblemsNameCauseAndFix(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	const canary = "sk-canary-0123456789abcdefghij"
	model := func(keys string) string { return `{"models": [{"provider": "llama.cpp", ` + keys + `}]}` }
	entry := func(keys string) string { return withModel(`"agents": {"entries": [{"id": "main", ` + keys + `}]}`) }
	bot := func(keys string) string { return withModel(`"channels": {"telegram": {"token": "t"}}, ` + keys) }
	for _, test := range []struct{ text, want string }{
		{" \n", "empty"},
		{"[]", "must be an object"},
		{"{}", "models: is missing"},
		{`{"models": []}`, "models: is empty"},
		{"{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{model(`"api_key": ` + canary), "not a JSON value"},
		{model(`"api_key": "` + canary + `\x"`), "not a JSON value"},
		{model("\"name\": \"caf\xe9\""), "save it as UTF-8"},
		{strings.Repeat("[", maxBytes), "more than 32 deep"},
		{withModel(strings.Repeat(" ", maxBytes)), "larger than 1 MiB"},
		{withModel(`"hartbeat": {}`), `line 2: hartbeat: unknown key "hartbeat"; did you mean "heartbeat"?`},
		{withModel(`"Tools": null`), `did you mean "tools"?`},
		{withModel(`"heartbeat.enabled": false`), "unknown key"},
		{withModel(localModel), "models: is set twice"},
		{withModel(`"channels": {"telegram": {}}`), "channels.telegram.token: is missing"},
		{withModel(`"channels": {"telegram": {"token": "t", "allowFrom": []}}`), `did you mean "allow_from"?`},
		{withModel(`"channels": {"telegram": {"token": "t", "allow_from": "1"}}`), "must be a list"},
		{
			withModel(`"channels": {"telegram": {"token": "t", "allow_from": ["@ada"]}}`),
			"allow_from[0]: needs a numeric id",
		},
		{withModel(`"channels": {"discord": {"token": "t", "allow_from": [9e17]}}`), "needs a numeric id"},
		{withModel(`"channels": {"discord": {"token": "t", "allow_from": [null]}}`), "must be text"},
		{withModel(`"log_level": "warning"`), `did you mean "warn"?`},
		{withModel(`"timezone": "Berlin"`), "Europe/Berlin"},
		{withModel(`"heartbeat": {"enabled": "no"}`), "true or false"},
		{withModel(`"heartbeat": {"interval": 0}`), `set "enabled": false`},
		{withModel(`"heartbeat": {"interval": "soon"}`), "must be a duration"},
		{withModel(`"heartbeat": {"active_hours": "days"}`), "heartbeat.active_hours"},
		{withModel(`"heartbeat": {"deliver_to": "discord:1"}`), "discord is not set up"},
		{withModel(`"heartbeat": {"deliver_to": 1001}`), "must be a chat address"},
		{withModel(`"budget": {"background_cost_per_day": 2}`), `a "price"`},
		{withModel(`"tools": {"exec": {"timeout": 30}}`), `needs a unit; write "30s"`},
		{withModel(`"tools": {"exec": {"deny_patterns": ["("]}}`), "deny_patterns[0]: error parsing regexp"},
		{withModel(`"tools": {"deny_paths": ["a["]}`), "not a valid glob"},
		{withModel(`"tools": {"allow_read_paths": ["state/vigil.db"]}`), "out of every agent's reach"},
		{withModel(`"tools": {"allow_read_paths": ["/data/*"]}`), "takes no globs"},
		{withModel(`"tools": {"web": {"allow_private": ["http://nas"]}}`), "must be a host name"},
		{withModel(`"tools": {"web": {"search": {"provider": "brave"}}}`), "brave needs a key"},
		{withModel(`"tools": {"calendars": [{"url": "` + canary + `"}]}`), "must be a web address"},
		{withModel(`"mcp_servers": {"a": {}}`), `mcp_servers.a: needs either "command" or "url"`},
		{withModel(`"mcp_servers": {"a": {"command": "x", "type": "sse"}}`), "does not fit"},
		{bot(`"owners": ["telegram:-100"]`), "an owner is a person"},
		{
			bot(`"routes": [{"channel": "telegram", "agent": "mian"}]`),
			`routes[0].agent: unknown agent "mian"; did you mean "main"?`,
		},
		{bot(`"routes": [{"channel": "telegram", "agent": "main", "user": ""}]`), "routes[0].user: is empty"},
		{`{"models": [{"provider": "antropic"}]}`, `did you mean "anthropic"?`},
		{`{"models": [{"provider": "` + canary + `"}]}`, "unknown provider"},
		{`{"models": [{"provider": "openai"}]}`, "OPENAI_API_KEY"},
		{`{"models": [{"provider": "ollama"}]}`, "models[0].model: is missing"},
		{`{"models": [{"provider": "llama.cpp"}, {"provider": "llama.cpp"}]}`, "two models are called"},
		{model(`"api_key": "${VIGIL_UNSET}"`), "variable VIGIL_UNSET is not set"},
		{model(`"base_url": "localhost:8080"`), "must be a web address"},
		{model(`"headers": {"X-Key": "` + canary + `\n"}`), "not a valid HTTP header"},
		{model(`"name": "a", "fallbacks": ["a"]`), "its own fallback"},
		{model(`"api_key": "` + canary + `\nmore"`), "holds a line break"},
		{model(`"name": true`), "must be text"},
		{entry(`"max_steps": 1.9`), "whole number"},
		{entry(`"max_steps": 0`), "more than zero"},
		{entry(`"max_steps": -1`), "negative"},
		{entry(`"max_steps": 1e10`), "too large"},
		{entry(`"model": "locl"`), `agents.entries[0].model: unknown model "locl"; did you mean "local"?`},
		{entry(`"tools": ["web_serch"]`), `did you mean "web_search"?`},
		{entry(`"subagents": {"allowlist": ["man"]}`), `did you mean "main"?`},
		{entry(`"workspace": "state/x"`), "Vigil's own files"},
		{entry(`"workspace": "."`), "Vigil's own files"},
		{entry(`}, {"id": "default"`), "reserved"},
		{entry(`}, {"id": "Main"`), "two agents are called"},
		{entry(`}, {"id": "a b"`), "letters, digits"},
		{entry(`"default": true}, {"id": "b", "default": true`), "only one agent"},
	} {
		_, err := Parse(testHome, []byte(test.text))
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), canary[:12]) ||
			strings.Contains(err.Error(), "\n") {
			t.Errorf("%.200s\n got: %v\nwant: just %s", test.text, err, test.want)
		}
	}
}

func TestProblemsComeTogetherUpToALimit(t *testing.T) {
	_, err := Parse(testHome, []byte(withModel(`"owners": [`+strings.Repeat("1,", 100_000)+`]`)))
	equal(t, "problems", strings.Count(err.Error(), "must be a chat address"), maxProblems)
}
