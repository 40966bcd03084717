// Package config loads and validates config.json.
package config

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/sandbox"
)

// Config is config.json. After Load, defaults are filled in, paths are absolute, and it is never modified.
type Config struct {
	Home Home `json:"-"`

	Timezone      string               `json:"timezone,omitempty"`
	LogLevel      string               `json:"log_level,omitempty"`
	Models        []Model              `json:"models"`
	Agents        Agents               `json:"agents,omitzero"`
	Channels      Channels             `json:"channels,omitzero"`
	Owners        []chat.Address       `json:"owners,omitempty"`
	Routes        []Route              `json:"routes,omitempty"`
	Heartbeat     Heartbeat            `json:"heartbeat,omitzero"`
	Budget        Budget               `json:"budget,omitzero"`
	Retention     Retention            `json:"retention,omitzero"`
	Tools         Tools                `json:"tools,omitzero"`
	Transcription Transcription        `json:"transcription,omitzero"`
	MCPServers    map[string]MCPServer `json:"mcp_servers,omitempty"`
}

// Model is a language model under a name of the owner's choosing.
type Model struct {
	Name      string   `json:"name"`
	Provider  string   `json:"provider"`
	Model     string   `json:"model"`
	BaseURL   string   `json:"base_url,omitempty"`
	APIKey    string   `json:"api_key,omitempty"`
	Fallbacks []string `json:"fallbacks,omitempty"`
	// API is "chat", "responses" or "messages", where the provider's usual wire format is not wanted.
	API             string            `json:"api,omitempty"`
	Headers         map[string]string `json:"headers,omitempty"`
	ContextWindow   int64             `json:"context_window,omitempty"`
	MaxOutputTokens int64             `json:"max_output_tokens,omitempty"`
	Temperature     *float64          `json:"temperature,omitempty"`
	ReasoningEffort string            `json:"reasoning_effort,omitempty"`
	Vision          *bool             `json:"vision,omitempty"`
	IdleTimeout     time.Duration     `json:"idle_timeout,omitempty"`
	Price           *Price            `json:"price,omitempty"`
}

// Price is money per million tokens, in whichever currency the owner thinks in.
type Price struct {
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	CacheRead  *float64 `json:"cache_read,omitempty"`
	CacheWrite *float64 `json:"cache_write,omitempty"`
}

// Agents lists the agents, and the settings that they start from.
type Agents struct {
	Defaults AgentSettings `json:"defaults,omitzero"`
	Entries  []Agent       `json:"entries,omitempty"`
}

// Agent is one entry. After Load it holds the defaults wherever it set nothing.
type Agent struct {
	ID          string `json:"id"`
	Default     bool   `json:"default,omitempty"`
	Description string `json:"description,omitempty"`
	AgentSettings
}

// AgentSettings is what both the defaults and an entry may set. A nil list is unset, which differs from empty.
type AgentSettings struct {
	Workspace           string    `json:"workspace,omitempty"`
	RestrictToWorkspace *bool     `json:"restrict_to_workspace,omitempty"`
	Model               string    `json:"model,omitempty"`
	ExplorerModel       string    `json:"explorer_model,omitempty"`
	MaxSteps            int       `json:"max_steps,omitempty"`
	SystemPrompt        string    `json:"system_prompt,omitempty"`
	Tools               []string  `json:"tools,omitzero"`
	ExcludedTools       []string  `json:"excluded_tools,omitzero"`
	Subagents           Subagents `json:"subagents,omitzero"`
	Sandbox             Sandbox   `json:"sandbox,omitzero"`
}

// Subagents limits an agent's delegation.
type Subagents struct {
	Allowlist      []string      `json:"allowlist,omitzero"`
	DelegableTools []string      `json:"delegable_tools,omitzero"`
	SharedTools    []string      `json:"shared_tools,omitzero"`
	ExcludedTools  []string      `json:"excluded_tools,omitzero"`
	MaxConcurrent  int           `json:"max_concurrent,omitempty"`
	MaxDepth       *int          `json:"max_depth,omitempty"`
	MaxPerTree     *int          `json:"max_per_tree,omitempty"`
	Timeout        time.Duration `json:"timeout,omitempty"`
}

// Sandbox is the part of the tools block that an agent may narrow.
type Sandbox struct {
	AllowReadPaths  []string `json:"allow_read_paths,omitzero"`
	AllowWritePaths []string `json:"allow_write_paths,omitzero"`
	DenyPaths       []string `json:"deny_paths,omitzero"`
	Exec            Exec     `json:"exec,omitzero"`
}

// Exec holds the rules for commands.
type Exec struct {
	Approval     sandbox.Approval `json:"approval,omitempty"`
	Network      *bool            `json:"network,omitempty"`
	Timeout      time.Duration    `json:"timeout,omitempty"`
	DenyPatterns []string         `json:"deny_patterns,omitzero"`
}

// Tools sets up the built-in tools.
type Tools struct {
	Sandbox
	ApprovalTimeout time.Duration `json:"approval_timeout,omitempty"`
	Web             Web           `json:"web,omitzero"`
	Mail            []Mailbox     `json:"mail,omitempty"`
	Calendars       []Calendar    `json:"calendars,omitempty"`
}

// Web sets up web_fetch and web_search.
type Web struct {
	// AllowPrivate lists host names, addresses and CIDR ranges that web_fetch may reach although they are not public.
	AllowPrivate []string `json:"allow_private,omitempty"`
	Search       Search   `json:"search,omitzero"`
}

// Search chooses a search engine: brave, tavily, searxng or duckduckgo.
type Search struct {
	Provider string `json:"provider,omitempty"`
	APIKey   string `json:"api_key,omitempty"`
	BaseURL  string `json:"base_url,omitempty"`
}

// Mailbox is an IMAP account, reached over TLS.
type Mailbox struct {
	Name string `json:"name,omitempty"`
	// Server is a host, or a host and port.
	Server   string `json:"server"`
	Username string `json:"username"`
	Password string `json:"password"`
	Folder   string `json:"folder,omitempty"`
	StartTLS bool   `json:"starttls,omitempty"`
	// CAFile holds a certificate to trust besides the system's.
	CAFile string `json:"ca_file,omitempty"`
}

// Calendar is an ICS feed or file.
type Calendar struct {
	Name string `json:"name,omitempty"`
	URL  string `json:"url,omitempty"`
	Path string `json:"path,omitempty"`
}

// Channels sets up the chat platforms. A platform that is left out is off.
type Channels struct {
	Telegram *Channel `json:"telegram,omitempty"`
	Discord  *Channel `json:"discord,omitempty"`
}

// Channel is a bot account, and the users who may talk to it.
type Channel struct {
	Token     string   `json:"token"`
	BaseURL   string   `json:"base_url,omitempty"`
	AllowFrom []string `json:"allow_from,omitempty"`
}

// Route sends matching messages to an agent, with that agent's own rights. The first route that matches wins.
type Route struct {
	Channel string `json:"channel"`
	Chat    string `json:"chat,omitempty"`
	User    string `json:"user,omitempty"`
	Agent   string `json:"agent"`
}

// Heartbeat sets up the running of HEARTBEAT.md.
type Heartbeat struct {
	Enabled   *bool         `json:"enabled,omitempty"`
	Interval  time.Duration `json:"interval,omitempty"`
	DeliverTo chat.Address  `json:"deliver_to,omitzero"`
	// ActiveHours reads like "08:00-22:00".
	ActiveHours string `json:"active_hours,omitempty"`
}

// Budget limits what unattended runs spend in a local day. Zero stops them all.
type Budget struct {
	BackgroundTokensPerDay *int64   `json:"background_tokens_per_day,omitempty"`
	BackgroundCostPerDay   *float64 `json:"background_cost_per_day,omitempty"`
}

// Retention says how long records are kept.
type Retention struct {
	Traces time.Duration `json:"traces,omitempty"`
	// History is for what was said in chats. Zero keeps it for ever.
	History time.Duration `json:"history,omitempty"`
}

// Transcription is an OpenAI-compatible endpoint for voice notes.
type Transcription struct {
	BaseURL string `json:"base_url,omitempty"`
	APIKey  string `json:"api_key,omitempty"`
	Model   string `json:"model,omitempty"`
}

// MCPServer is a local command or a URL that serves tools.
type MCPServer struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Type is "stdio", "http" or "sse". Only the last needs saying.
	Type string `json:"type,omitempty"`
	// Ask lists names or globs of this server's tools that wait for an owner's approval.
	Ask     []string      `json:"ask,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}
