package importer

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/subosito/gotenv"

	"github.com/vigil/vigil/internal/config"
)

type toggle struct{ Enabled *bool }

type picoTools struct {
	AllowReadPaths, AllowWritePaths []string
	Exec                            struct {
		Enabled, EnableDenyPatterns, AllowRemote *bool
		CustomDenyPatterns                       []string
		TimeoutSeconds                           int
	}
	Web struct {
		Enabled                *bool
		Provider               string
		PrivateHostWhitelist   []string
		Brave, Tavily, SearXNG picoSearch
	}
	MCP struct {
		Enabled bool
		Servers map[string]mcpServer
	}
	ReadFile, WriteFile, EditFile, ListDir, WebFetch, Message, Cron, Spawn, Subagent toggle
}

type picoSearch struct {
	Enabled         bool
	APIKey, BaseURL string
	APIKeys         []string
}

// has reports whether the config leaves one of PicoClaw's tools on, for chats too.
func (t picoTools) has(name string) bool {
	if name == "exec" {
		return on(t.Exec.Enabled) && on(t.Exec.AllowRemote)
	}
	return on(map[string]toggle{
		"read_file": t.ReadFile, "write_file": t.WriteFile, "edit_file": t.EditFile, "list_dir": t.ListDir,
		"web_search": {t.Web.Enabled},
		"web_fetch":  t.WebFetch, "message": t.Message, "cron": t.Cron, "spawn": t.Spawn, "subagent": t.Subagent,
	}[name].Enabled)
}

func (s *picoClaw) addTools() {
	tools := &s.Config.Tools
	tools.Exec.Timeout = time.Duration(max(0, s.Tools.Exec.TimeoutSeconds)) * time.Second
	if on(s.Tools.Exec.EnableDenyPatterns) {
		// PicoClaw matches them against the command in lower case.
		tools.Exec.DenyPatterns = each(s.Tools.Exec.CustomDenyPatterns, func(pattern string) string {
			return "(?i)" + config.Literal(pattern)
		})
		if s.Tools.has("exec") {
			tools.Exec.DenyPatterns = append(tools.Exec.DenyPatterns, picoRemoteCommands)
			s.leave("the built-in list of refused commands", "Vigil confines commands instead; "+
				"its rules on git push, ssh and docker are kept in tools.exec.deny_patterns")
		}
	}
	s.addPaths(s.Tools.AllowReadPaths, func(c *config.Config) *[]string { return &c.Tools.AllowReadPaths })
	s.addPaths(s.Tools.AllowWritePaths, func(c *config.Config) *[]string { return &c.Tools.AllowWritePaths })
	for _, host := range s.Tools.Web.PrivateHostWhitelist {
		s.try("private host "+host, func(c *config.Config) {
			c.Tools.Web.AllowPrivate = append(c.Tools.Web.AllowPrivate, host)
		})
	}
	s.addSearch()
	for _, name := range slices.Sorted(maps.Keys(s.Tools.MCP.Servers)) {
		if server := s.Tools.MCP.Servers[name]; !s.Tools.MCP.Enabled || server.Enabled == nil || !*server.Enabled {
			s.leave("MCP server "+name, "it was switched off")
		} else {
			s.addMCPServer(name, s.withEnvFile(server))
		}
	}
}

// picoRemoteCommands are those that PicoClaw refuses and that act beyond the reach of a sandbox.
const picoRemoteCommands = `(?i)\b(git\s+push|docker\s+(run|exec))\b|\bssh\b.*@`

func (s *picoClaw) addPaths(patterns []string, list func(*config.Config) *[]string) {
	for _, pattern := range patterns {
		if path, ok := plainPath(pattern); ok {
			s.try("allowed path "+pattern, func(c *config.Config) { *list(c) = append(*list(c), config.Literal(path)) })
		} else {
			s.leave("allowed path "+pattern,
				"Vigil takes files and folders, and none says just what this pattern does; add them by hand")
		}
	}
}

// plainPath finds a file or folder of which the regular expression matches everything.
func plainPath(pattern string) (string, bool) {
	body := strings.TrimPrefix(pattern, "^")
	for _, anything := range []string{"(/|$)", "(?:/|$)", "(/.*)?$", "(?:/.*)?$", ".*$", ".*"} {
		body = strings.TrimSuffix(body, anything)
	}
	body, exact := strings.CutSuffix(body, "$")
	compiled, err := regexp.Compile(body)
	if err != nil {
		return "", false
	}
	path, whole := compiled.LiteralPrefix()
	if exact {
		info, err := os.Stat(path)
		whole = whole && err == nil && !info.IsDir()
	}
	return filepath.Clean(path), whole && filepath.IsAbs(path) && !strings.Contains(path, "/..")
}

func (s *picoClaw) addSearch() {
	web := s.Tools.Web
	engines := map[string]picoSearch{"brave": web.Brave, "tavily": web.Tavily, "searxng": web.SearXNG}
	for _, name := range []string{web.Provider, "brave", "tavily", "searxng"} {
		engine := engines[name]
		if !engine.Enabled {
			continue
		}
		search := config.Search{
			Provider: name,
			APIKey: config.Literal(s.secret(slices.Concat(
				s.security.Web[name].APIKeys, engine.APIKeys, []string{engine.APIKey},
			)...)),
		}
		if name == "searxng" {
			search.BaseURL = engine.BaseURL
		}
		if s.try("search engine "+name, func(c *config.Config) { c.Tools.Web.Search = search }) {
			return
		}
	}
}

func (s *picoClaw) withEnvFile(server mcpServer) mcpServer {
	if server.EnvFile == "" {
		return server
	}
	env, err := gotenv.Read(locate(s.user, s.workspace(), server.EnvFile))
	if err != nil { // which is not shown, because it may quote a key
		s.leave(server.EnvFile, "it cannot be read as KEY=value lines; add its variables to the server's env")
		return server
	}
	maps.Copy(env, server.Env)
	server.Env = env
	return server
}
