// This file keeps requests small as tools are added.
//
// The tools of an OnDemand set are left out of requests. Two helpers replace them: one finds them, and one calls
// them. So the list of tools, which providers cache by, stays the same. A model may also call one by its own name.

package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/literal"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	maxFoundTools = 5
	maxFindQuery  = 400
)

// The arguments are a string, because some providers leave an object empty unless its properties are listed.
const callSchema = `{"type":"object","properties":{"name":{"type":"string"},` +
	`"arguments":{"type":"string","description":"a JSON object"}},"required":["name"]}`

const (
	findName = "find_tools"
	callName = "call_tool"
)

// formerNames still work, for the instructions and scripts that use them.
var formerNames = map[string]string{"mcp_search": findName, "mcp_call": callName}

// IsOnDemandHelper reports whether a name is that of find_tools or call_tool.
func IsOnDemandHelper(name string) bool { return name == findName || name == callName }

// OnDemand is the set of tools that one run finds on demand. The zero value is empty.
type OnDemand struct {
	tools  []agent.Tool
	topics map[string]string // By the tool's name.
}

type findArgs struct {
	Query string `json:"query,omitempty"`
}

// Add puts tools in the set. Requests name their topic.
func (set *OnDemand) Add(topic string, tools ...agent.Tool) {
	for _, tool := range tools {
		if set.topics == nil {
			set.topics = map[string]string{}
		}
		set.tools = append(set.tools, tool)
		set.topics[tool.Name] = topic
	}
}

// Empty reports whether the set has no tool.
func (set OnDemand) Empty() bool { return len(set.tools) == 0 }

// Tools returns the set's tools and the two helpers. The helpers reach only the set's tools, so they need no grant.
func (set OnDemand) Tools() []agent.Tool {
	if len(set.tools) == 0 {
		return nil
	}
	topics := slices.Compact(slices.Sorted(maps.Values(set.topics)))
	find := agent.NewTool(findName, "Find more tools, for: "+strings.Join(topics, ", ")+".", set.search)
	find.Repeatable = true
	call := agent.Tool{
		Tool: llm.Tool{
			Name:        callName,
			Description: "Call one that you found.",
			Schema:      json.RawMessage(callSchema),
		},
		Repeatable: true,
		Traits: func(raw json.RawMessage) agent.Traits {
			tool, args, _ := set.resolve(raw)
			return tool.TraitsOf(args)
		},
		// Middleware redirects every valid call to its own tool, so Run only has to report what is wrong.
		Run: func(_ context.Context, raw json.RawMessage) (agent.Result, error) {
			_, _, err := set.resolve(raw)
			return agent.Result{}, err
		},
	}
	return append(slices.Clone(set.tools), find, call)
}

// Middleware leaves the set out of requests, and turns a call_tool into the call that it stands for.
func (set OnDemand) Middleware() agent.Middleware {
	if len(set.tools) == 0 {
		return agent.Middleware{}
	}
	return agent.Middleware{
		Model: func(next llm.Model) llm.Model {
			return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
				req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(t llm.Tool) bool {
					return set.topics[t.Name] != ""
				})
				reply, err := next.Generate(ctx, req)
				for i, call := range reply.Message.Calls {
					reply.Message.Calls[i].Name = cmp.Or(formerNames[call.Name], call.Name)
				}
				return reply, err
			})
		},
		Tool: func(next agent.ToolFunc) agent.ToolFunc {
			return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
				call.Call = set.Resolve(call.Call)
				return next(ctx, call)
			}
		},
	}
}

// Resolve returns the call that a valid call_tool stands for, and any other call as it is.
func (set OnDemand) Resolve(call llm.Call) llm.Call {
	if call.Name != callName {
		return call
	}
	if tool, args, err := set.resolve(call.Args); err == nil {
		call.Name, call.Args = tool.Name, args
	}
	return call
}

func (set OnDemand) resolve(raw json.RawMessage) (agent.Tool, json.RawMessage, error) {
	var call struct {
		Name      string
		Arguments json.RawMessage
	}
	if err := json.Unmarshal(raw, &call); err != nil {
		return agent.Tool{}, nil, fmt.Errorf("bad arguments: %w", err)
	}
	i := slices.IndexFunc(set.tools, func(t agent.Tool) bool { return t.Name == call.Name })
	if i < 0 {
		return agent.Tool{}, nil, fmt.Errorf("you have no tool %q; %s lists those that you can call this way",
			clip.Short(call.Name, maxFindQuery), findName)
	}
	text := string(call.Arguments)
	_ = json.Unmarshal(call.Arguments, &text) // Models also send the object itself.
	if text = strings.TrimSpace(text); text == "" || text == "null" {
		text = "{}"
	}
	if text[0] != '{' || !json.Valid([]byte(text)) {
		return agent.Tool{}, nil, errors.New("arguments must be a JSON object")
	}
	return set.tools[i], literal.CoerceArgs(json.RawMessage(text), set.tools[i].Schema), nil
}

func (set OnDemand) search(_ context.Context, args findArgs) (agent.Result, error) {
	words := strings.FieldsFunc(strings.ToLower(clip.Head(args.Query, maxFindQuery)), func(r rune) bool {
		return strings.ContainsRune(" \t\n,_-.", r)
	})
	scores := map[string]int{}
	for _, t := range set.tools {
		scores[t.Name] = score(t, set.topics[t.Name], words)
		if strings.EqualFold(t.Name, strings.TrimSpace(args.Query)) {
			scores[t.Name]++
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(set.tools), func(a, b agent.Tool) int {
		return scores[b.Name] - scores[a.Name]
	})
	var text strings.Builder
	var others []string
	for i, t := range ranked {
		if scores[t.Name] == 0 && scores[ranked[0].Name] > 0 {
			break
		}
		if i < maxFoundTools && scores[t.Name] > 0 && text.Len()+len(t.Description)+len(t.Schema) < MaxOutput*3/4 {
			fmt.Fprintf(&text, "%s: %s\nArguments: %s\n\n", t.Name, t.Description, t.Schema)
		} else {
			others = append(others, t.Name)
		}
	}
	if len(others) > 0 {
		text.WriteString("Search for one of these to see its arguments: " + strings.Join(others, ", "))
	}
	return agent.Text(clip.Short(strings.TrimSpace(text.String()), MaxOutput-8)), nil
}

func score(t agent.Tool, topic string, words []string) (n int) {
	name := strings.ToLower(t.Name)
	description := strings.ToLower(topic + " " + t.Description)
	for _, word := range words {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		if strings.Contains(name, word) {
			n += 3
		} else if strings.Contains(description, word) {
			n++
		}
	}
	return n
}
