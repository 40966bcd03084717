package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	maxName        = 64 // OpenAI's limit.
	maxDescription = 2 << 10
	maxImages      = 4
	defaultTimeout = time.Minute
	// destinationPrefix and a server's name are the Destination of its calls.
	destinationPrefix = "mcp:"
)

// remoteTool is a server's tool, described in a way that every provider accepts.
type remoteTool struct {
	llm.Tool
	server *server
	// remote is the server's own name for it.
	remote string
	// readOnly is the server's own claim.
	readOnly bool
	// results keeps what does not fit one result.
	results *longResults
}

func (s *server) describe(tool *sdk.Tool) remoteTool {
	t := remoteTool{server: s, remote: tool.Name, readOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint}
	t.Name = sanitise("mcp_" + s.name + "_" + tool.Name)
	t.Description = clip.Short(cmp.Or(tool.Description, tool.Title, tool.Name), maxDescription)
	var ok bool
	// A provider cannot refuse the schema if it is only text in the description.
	if t.Schema, ok = portable(tool.InputSchema); !ok {
		original, _ := json.Marshal(tool.InputSchema)
		t.Description += "\nArguments: " + clip.Short(string(original), maxSchema)
	}
	return t
}

func sanitise(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// withUniqueNames adds a hash to each name that is too long or is shared, and sorts by name.
func withUniqueNames(all []remoteTool) []remoteTool {
	uses := map[string]int{}
	for _, t := range all {
		uses[t.Name]++
	}
	for i, t := range all {
		if uses[t.Name] > 1 || len(t.Name) > maxName {
			sum := sha256.Sum256([]byte(t.server.name + "\x00" + t.remote))
			all[i].Name = fmt.Sprintf("%s_%x", clip.Head(t.Name, maxName-9), sum[:4])
		}
	}
	slices.SortFunc(all, func(a, b remoteTool) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.server.name, b.server.name))
	})
	return slices.CompactFunc(all, func(a, b remoteTool) bool { return a.Name == b.Name })
}

// matches reports whether an entry of the ask list means this tool, by any of its names. A broken glob means every
// tool.
func (t remoteTool) matches(pattern string) bool {
	names := []string{t.remote, sanitise(t.remote), t.Name, sanitise("mcp_" + t.server.name + "_" + t.remote)}
	return slices.ContainsFunc(names, func(name string) bool {
		matched, err := path.Match(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(name))
		return matched || err != nil
	})
}

// bind makes the tool that a run calls. It is never Repeatable, because only its server claims that it is read-only.
func (t remoteTool) bind() agent.Tool {
	// A server that runs here as a program can write files too.
	traits := agent.Traits{
		Outside:     true,
		Outward:     !t.readOnly,
		Destination: destinationPrefix + t.server.name,
		Writes:      !t.readOnly && t.server.config.Command != "",
	}
	bound := agent.Tool{Tool: t.Tool, Run: t.call, Traits: agent.Always(traits)}
	if slices.ContainsFunc(t.server.config.Ask, t.matches) {
		bound.Preview = func(context.Context, json.RawMessage) (agent.Preview, error) {
			note := "mcp_servers." + t.server.name + ".ask lists this tool"
			return agent.Preview{Act: agent.UsesListedTool, Note: note}, nil
		}
	}
	return bound
}

func (t remoteTool) call(caller context.Context, args json.RawMessage) (agent.Result, error) {
	if err := secret.RefusePlaceholder(string(args)); err != nil && !t.readOnly {
		return agent.Result{}, agent.Refusal(err)
	}
	s, timeout := t.server, cmp.Or(t.server.config.Timeout, defaultTimeout)
	timedOut := fmt.Errorf("no answer within %s, so the outcome is unknown (the server's timeout in mcp_servers)",
		timeout)
	ctx, cancel := context.WithTimeoutCause(caller, timeout, timedOut)
	defer cancel()
	l, err := s.await(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	defer context.AfterFunc(l.ctx, cancel)()
	defer time.AfterFunc(timeout, s.askToRelist).Stop() // A write to a stuck server outlasts its context.
	result, err := l.CallTool(ctx, &sdk.CallToolParams{Name: t.remote, Arguments: args})
	if err == nil {
		rendered := render(caller, result)
		page := t.results.firstPage(rendered.Text)
		rendered.Text, rendered.Partial = page, rendered.Partial || page != rendered.Text
		return rendered, nil
	}
	defer s.askToRelist() // Last, since a failed check ends the link, which would hide why this call failed.
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = context.Cause(ctx)
	} else if l.ctx.Err() != nil || errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, io.EOF) {
		err = errors.New("the connection was lost, so the outcome is unknown")
	}
	return agent.Result{}, fmt.Errorf("MCP server %s: %s", s.name, clip.Short(s.explain(err).Error(), maxDescription))
}
