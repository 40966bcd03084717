// Package config loads and validates config.json.
//
// The types are the one description of the file. Their tags give each key's name, whether it is
// required, its permitted values and its help text, to the reader and to the JSON Schema alike.
package config

import (
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/pkg/chat"
)

// Config is config.json. After Load, defaults are filled in, paths are absolute, and it is never modified.
// Only deny_paths may stay relative: they start at whichever workspace a run works in.
type Config struct {
	Home Home `json:"-"`

	Timezone      string                `json:"timezone,omitempty" jsonschema:"IANA time zone, such as Europe/Berlin. Default: the system's."`
	LogLevel      string                `json:"log_level,omitempty" enum:"debug,info,warn,error" jsonschema:"Least severe level that is logged. Default: info."`
	Models        []Model               `json:"models" jsonschema:"The language models. The first is the default."`
	ChatGPT       Plan                  `json:"chatgpt,omitzero" jsonschema:"Whom the models of the provider chatgpt serve."`
	Agents        Agents                `json:"agents,omitzero" jsonschema:"The agents and their rights."`
	Channels      Channels              `json:"channels,omitempty" jsonschema:"Chat platforms. One that is left out is off."`
	Owners        []chat.Address        `json:"owners,omitempty" jsonschema:"Users with full rights, such as telegram:1001. Default: the first allowed or paired user of each channel."`
	People        []Person              `json:"people,omitempty" jsonschema:"Names for users, and whom they may message."`
	Groups        []Group               `json:"groups,omitempty" jsonschema:"Group chats whose other lines are kept as context."`
	Routes        []Route               `json:"routes,omitempty" jsonschema:"Which agent answers where. The first match wins."`
	Heartbeat     Heartbeat             `json:"heartbeat,omitzero" jsonschema:"The running of HEARTBEAT.md."`
	Webhooks      Webhooks              `json:"webhooks,omitzero" jsonschema:"Events that other programs post over HTTP."`
	Dashboard     Dashboard             `json:"dashboard,omitzero" jsonschema:"The page, as the daemon itself serves it."`
	API           API                   `json:"api,omitzero" jsonschema:"An OpenAI-compatible endpoint, through which other apps talk to Vigil."`
	Budget        Budget                `json:"budget,omitzero" jsonschema:"Limits on what models are used for."`
	Retention     Retention             `json:"retention,omitzero" jsonschema:"How long records are kept."`
	Backup        Backup                `json:"backup,omitzero" jsonschema:"The daily backups."`
	Tools         Tools                 `json:"tools,omitzero" jsonschema:"Limits and accounts of the built-in tools."`
	Transcription Transcription         `json:"transcription,omitzero" jsonschema:"An OpenAI-compatible endpoint for voice notes."`
	Speech        Speech                `json:"speech,omitzero" jsonschema:"An OpenAI-compatible endpoint that reads answers aloud."`
	Embeddings    Embeddings            `json:"embeddings,omitzero" jsonschema:"An OpenAI-compatible endpoint with which recall searches by meaning."`
	MCPServers    map[string]MCPServer  `json:"mcp_servers,omitempty" jsonschema:"MCP servers by name."`
	Host          Host                  `json:"host,omitzero" jsonschema:"Only for a program that embeds Vigil: its tools and channels."`
	Credentials   map[string]Credential `json:"credentials,omitempty" jsonschema:"Keys for commands, web_fetch and watches, each under the name of its variable."`

	location *time.Location
	grants   map[string]sandbox.Grant
}

// Model is a language model under a name of the owner's choosing.
type Model struct {
	Name            string            `json:"name,omitempty" jsonschema:"What agents and fallbacks call this model. Default: its model id."`
	Provider        string            `json:"provider" jsonschema:"Who serves it. Use openai with base_url for any compatible server."`
	Model           string            `json:"model,omitempty" jsonschema:"The provider's id for it. Default: the provider's usual model."`
	BaseURL         string            `json:"base_url,omitempty" jsonschema:"Address of the API. Default: the provider's."`
	APIKey          string            `json:"api_key,omitempty" jsonschema:"Default: the provider's usual environment variable, unless base_url is set."`
	Fallbacks       []string          `json:"fallbacks,omitempty" jsonschema:"Models to try, in order, when this one fails."`
	API             string            `json:"api,omitempty" enum:"chat,responses,messages,ollama" jsonschema:"Wire format, where the provider's usual one is not wanted."`
	Headers         map[string]string `json:"headers,omitempty" jsonschema:"Extra HTTP headers."`
	ContextWindow   int64             `json:"context_window,omitempty" jsonschema:"Tokens that fit in one request."`
	MaxOutputTokens int64             `json:"max_output_tokens,omitempty" jsonschema:"Most tokens in one answer."`
	Temperature     *float64          `json:"temperature,omitempty" jsonschema:"Sampling temperature, from 0 to 2."`
	ReasoningEffort string            `json:"reasoning_effort,omitempty" jsonschema:"How hard a reasoning model thinks, such as low, medium or high."`
	Vision          *bool             `json:"vision,omitempty" jsonschema:"Whether the model takes images."`
	Guided          bool              `json:"guided,omitempty" jsonschema:"Hold each step of a small local model to a JSON schema, in place of its server's tool calling."`
	IdleTimeout     time.Duration     `json:"idle_timeout,omitempty" jsonschema:"How long a reply may stall before it is retried."`
	Price           *Price            `json:"price,omitempty" jsonschema:"Money per million tokens."`

	// Home is set for a ChatGPT plan, whose sign-in lies there.
	Home Home `json:"-"`
}

// Price is money per million tokens, in whichever currency the owner thinks in.
type Price struct {
	Input      float64  `json:"input" jsonschema:"Per million tokens read."`
	Output     float64  `json:"output" jsonschema:"Per million tokens written."`
	CacheRead  *float64 `json:"cache_read,omitempty" jsonschema:"Per million tokens read from the cache."`
	CacheWrite *float64 `json:"cache_write,omitempty" jsonschema:"Per million tokens written to the cache."`
}

// Agents lists the agents, and the settings that they start from.
type Agents struct {
	Defaults AgentSettings `json:"defaults,omitzero" jsonschema:"Settings for every entry that does not set its own."`
	Entries  []Agent       `json:"entries,omitempty" jsonschema:"The agents. Default: one, called main."`
}

// Agent is one entry. After Load it holds the defaults wherever it set nothing.
type Agent struct {
	ID          string `json:"id" jsonschema:"Letters, digits, - and _. The id default is reserved."`
	Default     bool   `json:"default,omitempty" jsonschema:"Whether it answers chats and runs the heartbeat. Default: the first entry."`
	Description string `json:"description,omitempty" jsonschema:"What it is for, as told to agents that may delegate to it."`
	AgentSettings
}

// AgentSettings is what both the defaults and an entry may set. A nil list is unset, which differs from empty.
type AgentSettings struct {
	Workspace           string    `json:"workspace,omitempty" jsonschema:"Its folder, relative to the home. Default: workspace."`
	RestrictToWorkspace *bool     `json:"restrict_to_workspace,omitempty" jsonschema:"Whether files and commands are held to the workspace and the allowed paths. Default: true."`
	Model               string    `json:"model,omitempty" jsonschema:"Name of its model. Default: the first model."`
	ExplorerModel       string    `json:"explorer_model,omitempty" jsonschema:"Name of the model behind the task tool. Default: the provider's cheap model, else its own."`
	MaxSteps            int       `json:"max_steps,omitempty" jsonschema:"Most model calls in one run. Default: 25."`
	SystemPrompt        string    `json:"system_prompt,omitempty" jsonschema:"Its instructions, besides those in the workspace."`
	Tools               []string  `json:"tools,omitzero" jsonschema:"Names or globs of its tools. Default: all."`
	ExcludedTools       []string  `json:"excluded_tools,omitzero" jsonschema:"Names or globs of tools that it must not have."`
	Credentials         []string  `json:"credentials,omitzero" jsonschema:"Names or globs of the keys that it may use. Default: all."`
	Subagents           Subagents `json:"subagents,omitzero" jsonschema:"Limits on its delegation."`
	Sandbox             Sandbox   `json:"sandbox,omitzero" jsonschema:"Narrows the top-level tools block. It cannot widen it."`
}

// Subagents limits an agent's delegation.
type Subagents struct {
	Allowlist      []string      `json:"allowlist,omitzero" jsonschema:"Ids of agents that it may delegate to; default means a copy of itself. Unset or * allows any, an empty list none."`
	DelegableTools []string      `json:"delegable_tools,omitzero" jsonschema:"Tools that it may hand down without holding them."`
	SharedTools    []string      `json:"shared_tools,omitzero" jsonschema:"Tools that every child gets."`
	ExcludedTools  []string      `json:"excluded_tools,omitzero" jsonschema:"Tools that no child gets."`
	MaxConcurrent  int           `json:"max_concurrent,omitempty" jsonschema:"Background runs at once in the whole daemon. Only the default agent's value counts. Default: 8."`
	MaxDepth       *int          `json:"max_depth,omitempty" jsonschema:"Levels of children. Default: 2."`
	MaxPerTree     *int          `json:"max_per_tree,omitempty" jsonschema:"Children ever started under one root. Default: 50."`
	Timeout        time.Duration `json:"timeout,omitempty" jsonschema:"Working time of one background run. Default: 15m."`
}

// Sandbox is the part of the tools block that an agent may narrow.
type Sandbox struct {
	AllowReadPaths  []string `json:"allow_read_paths,omitzero" jsonschema:"Files and folders outside the workspace that may be read."`
	AllowWritePaths []string `json:"allow_write_paths,omitzero" jsonschema:"Files and folders outside the workspace that may be read and written."`
	DenyPaths       []string `json:"deny_paths,omitzero" jsonschema:"Paths or globs that are always refused. Relative ones start at the workspace."`
	Exec            Exec     `json:"exec,omitzero" jsonschema:"Rules for commands."`
}

// Exec holds the rules for commands.
type Exec struct {
	Approval     sandbox.Approval `json:"approval,omitempty" enum:"auto,always,never" jsonschema:"When a command waits for an owner. Default: auto, which asks only where it cannot be confined."`
	Network      *bool            `json:"network,omitempty" jsonschema:"Whether commands may open connections. Default: true."`
	Timeout      time.Duration    `json:"timeout,omitempty" jsonschema:"Longest time for one command. Default: 60s."`
	DenyPatterns []string         `json:"deny_patterns,omitzero" jsonschema:"Regular expressions of commands to refuse."`
	MemoryMiB    int              `json:"memory_mib,omitempty" jsonschema:"Most memory for one command, with all its processes. Default: 4096."`
	Processes    int              `json:"processes,omitempty" jsonschema:"Most processes that one command runs at once. Default: 512."`
	DiskMiB      int              `json:"disk_mib,omitempty" jsonschema:"Most that one command adds to a disk. Default: 10240."`
}

// Tools sets up the built-in tools.
type Tools struct {
	Sandbox
	ApprovalTimeout time.Duration  `json:"approval_timeout,omitempty" jsonschema:"How long a request for approval waits before it counts as denied. Default: 1h."`
	OutsideContent  OutsideContent `json:"outside_content,omitempty" enum:"ask,allow" jsonschema:"With ask, a run that has read what a stranger could have written asks before it reaches a new destination. Default: ask."`
	TrustedHosts    []string       `json:"trusted_hosts,omitempty" jsonschema:"Hosts that such a run may reach without asking, such as example.com or *.example.com."`
	Web             Web            `json:"web,omitzero" jsonschema:"Settings of web_fetch and web_search."`
	Browser         Browser        `json:"browser,omitzero" jsonschema:"Settings of the browser tool."`
	Background      Background     `json:"background,omitzero" jsonschema:"Limits on commands that run in the background."`
	Mail            []Mailbox      `json:"mail,omitempty" jsonschema:"IMAP accounts for the mail tool."`
	Calendars       []Calendar     `json:"calendars,omitempty" jsonschema:"ICS feeds, files and CalDAV accounts for the calendar tool."`
}

// Browser sets up the browser tool.
type Browser struct {
	Program     string        `json:"program,omitempty" jsonschema:"Name or absolute path of Chromium or Chrome. Default: whichever is installed."`
	IdleTimeout time.Duration `json:"idle_timeout,omitempty" jsonschema:"How long an unused browser stays open. Default: 15m."`
}

// Background limits the commands that exec runs in the background.
type Background struct {
	Timeout       time.Duration `json:"timeout,omitempty" jsonschema:"Longest time for one. Default: 2h."`
	MaxConcurrent int           `json:"max_concurrent,omitempty" jsonschema:"How many may run at once. Default: 8."`
}

// Web sets up web_fetch and web_search.
type Web struct {
	AllowPrivate []string `json:"allow_private,omitempty" jsonschema:"Host names, addresses and CIDR ranges that web_fetch may reach although they are not public."`
	Search       Search   `json:"search,omitzero" jsonschema:"The search engine."`
}

// Route sends matching messages to an agent, with that agent's own rights. The first route that matches wins.
type Route struct {
	Channel string `json:"channel" jsonschema:"A platform under channels, or terminal or web."`
	Chat    string `json:"chat,omitempty" jsonschema:"Id of a chat. Default: any."`
	User    string `json:"user,omitempty" jsonschema:"Id of a user. Default: any."`
	Agent   string `json:"agent" jsonschema:"Id of the agent that answers."`
	Shared  bool   `json:"shared,omitempty" jsonschema:"Give only a guest's rights, with the agent's workspace and the calendars, and without the owner's USER.md and memory."`
}

// Heartbeat sets up the running of HEARTBEAT.md.
type Heartbeat struct {
	Enabled     *bool         `json:"enabled,omitempty" jsonschema:"Default: true."`
	Interval    time.Duration `json:"interval,omitempty" jsonschema:"Period of tasks that have no schedule. A bare number is minutes. Default: 30m."`
	DeliverTo   chat.Address  `json:"deliver_to,omitzero" jsonschema:"Chat that gets the results, such as telegram:1001. Default: the first owner's."`
	ActiveHours string        `json:"active_hours,omitempty" jsonschema:"When it runs, such as 08:00-22:00. Default: always."`
	Interpret   *bool         `json:"interpret,omitempty" jsonschema:"Whether the model reads the file once, where it is not plain. Default: true."`
}

// Budget limits what unattended runs and guests spend in a local day, and how far one chat turn goes unasked.
type Budget struct {
	BackgroundTokensPerDay *int64        `json:"background_tokens_per_day,omitempty" jsonschema:"Default: 2000000. Zero stops all unattended runs."`
	BackgroundCostPerDay   *float64      `json:"background_cost_per_day,omitempty" jsonschema:"In the currency of the models' prices. Default: no limit."`
	GuestTokensPerDay      *int64        `json:"guest_tokens_per_day,omitempty" jsonschema:"For each user who is no owner, in chat and in the background. Default: 500000."`
	TurnTokens             int64         `json:"turn_tokens,omitempty" jsonschema:"What one chat turn and its children use before an owner is asked whether to go on. Default: 2000000."`
	TurnTime               time.Duration `json:"turn_time,omitempty" jsonschema:"How long one chat turn works before an owner is asked whether to go on. Default: 30m."`
}

// Retention says how long records are kept.
type Retention struct {
	Traces              time.Duration `json:"traces,omitempty" jsonschema:"For runs and their steps. Default: 30d."`
	History             time.Duration `json:"history,omitempty" jsonschema:"For what was said in chats. Default: for ever."`
	Attachments         time.Duration `json:"attachments,omitempty" jsonschema:"For files that were sent in chats. Default: 90d."`
	AttachmentsMiB      int           `json:"attachments_mib,omitempty" jsonschema:"Room for such files in each agent's workspace. The oldest go first. Default: 1024."`
	GuestAttachmentsMiB int           `json:"guest_attachments_mib,omitempty" jsonschema:"Room for the files of all guests and groups together. Default: 256."`
	Undo                time.Duration `json:"undo,omitempty" jsonschema:"For the copy of a file that has been changed or deleted. Default: 30d."`
	UndoMiB             int           `json:"undo_mib,omitempty" jsonschema:"Room for the copies with which changes to files are undone. One file may take a sixteenth. Default: 4096."`
}

// Transcription is an OpenAI-compatible endpoint for voice notes.
type Transcription struct {
	BaseURL string `json:"base_url,omitempty" jsonschema:"Address of the API."`
	APIKey  string `json:"api_key,omitempty" jsonschema:"Its key."`
	Model   string `json:"model,omitempty" jsonschema:"Id of the model that transcribes."`
}

// MCPServer is a local command or a URL that serves tools.
type MCPServer struct {
	Command string            `json:"command,omitempty" jsonschema:"Program to start. Set this or url."`
	Args    []string          `json:"args,omitempty" jsonschema:"Its arguments."`
	Env     map[string]string `json:"env,omitempty" jsonschema:"Its environment variables."`
	URL     string            `json:"url,omitempty" jsonschema:"Address of a remote server. Set this or command."`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"Extra HTTP headers."`
	Type    string            `json:"type,omitempty" enum:"stdio,http,sse" jsonschema:"Transport. Only sse needs saying."`
	Ask     []string          `json:"ask,omitempty" jsonschema:"Names or globs of its tools that wait for an owner's approval."`
	Timeout time.Duration     `json:"timeout,omitempty" jsonschema:"Longest time for one call."`
}
