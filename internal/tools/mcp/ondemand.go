package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tools"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	maxMatches = 5
	maxQuery   = 400
)

// The arguments are a string, because some providers leave an object empty unless its properties are listed.
const callSchema = `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"string","description":"a JSON object"}},"required":["name"]}`

// toolset is the tools that one run may use.
type toolset []agent.Tool

type searchArgs struct {
	Query string `json:"query,omitempty" jsonschema:"keywords; none lists all names"`
}

// onDemand returns two tools that stand for all of the set.
func (set toolset) onDemand(servers []string) []agent.Tool {
	call := agent.Tool{
		Tool: llm.Tool{Name: "mcp_call", Description: "Call a tool that mcp_search found.", Schema: json.RawMessage(callSchema)},
		Gate: func(ctx context.Context, raw json.RawMessage) error {
			tool, args, err := set.resolve(raw)
			if err != nil {
				return err
			}
			return tool.Gate(ctx, args)
		},
		Run: func(ctx context.Context, raw json.RawMessage) (agent.Result, error) {
			tool, args, err := set.resolve(raw)
			if err != nil {
				return agent.Result{}, err
			}
			return tool.Run(ctx, args)
		},
	}
	return []agent.Tool{call, agent.NewTool("mcp_search", "Find tools for: "+strings.Join(servers, ", ")+".", set.search)}
}

func (set toolset) resolve(raw json.RawMessage) (agent.Tool, json.RawMessage, error) {
	var call struct {
		Name      string
		Arguments json.RawMessage
	}
	if err := json.Unmarshal(raw, &call); err != nil {
		return agent.Tool{}, nil, fmt.Errorf("bad arguments: %w", err)
	}
	i := slices.IndexFunc(set, func(t agent.Tool) bool { return t.Name == call.Name })
	if i < 0 {
		return agent.Tool{}, nil, fmt.Errorf("you have no tool %q; mcp_search lists those that you have", clip.Short(call.Name, maxName))
	}
	text := string(call.Arguments)
	_ = json.Unmarshal(call.Arguments, &text) // Models also send the object itself.
	if text = strings.TrimSpace(text); text == "" || text == "null" {
		text = "{}"
	}
	if text[0] != '{' || !json.Valid([]byte(text)) {
		return agent.Tool{}, nil, errors.New("arguments must be a JSON object")
	}
	return set[i], json.RawMessage(text), nil
}

func (set toolset) search(_ context.Context, args searchArgs) (agent.Result, error) {
	words := strings.FieldsFunc(strings.ToLower(clip.Head(args.Query, maxQuery)), func(r rune) bool { return strings.ContainsRune(" \t\n,_-.", r) })
	scores := map[string]int{}
	for _, t := range set {
		scores[t.Name] = score(t, words)
		if strings.EqualFold(t.Name, strings.TrimSpace(args.Query)) {
			scores[t.Name]++
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(set), func(a, b agent.Tool) int { return scores[b.Name] - scores[a.Name] })
	var text strings.Builder
	var others []string
	for i, t := range ranked {
		if scores[t.Name] == 0 && scores[ranked[0].Name] > 0 {
			break
		}
		if i < maxMatches && scores[t.Name] > 0 && text.Len()+len(t.Description)+len(t.Schema) < tools.MaxOutput*3/4 {
			fmt.Fprintf(&text, "%s: %s\nArguments: %s\n\n", t.Name, t.Description, t.Schema)
		} else {
			others = append(others, t.Name)
		}
	}
	if len(others) > 0 {
		text.WriteString("Search for one of these to see its arguments: " + strings.Join(others, ", "))
	}
	return agent.Text(fit(strings.TrimSpace(text.String()))), nil
}

func score(t agent.Tool, words []string) (n int) {
	name, description := strings.ToLower(t.Name), strings.ToLower(t.Description)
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
