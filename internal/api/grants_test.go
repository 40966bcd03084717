package api_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/vigil/vigil/internal/api" //nolint:revive,staticcheck // The package under test.
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
)

func graphOf(t *testing.T, config string) Graph {
	h := runstest.Start(t, runstest.Options{
		Config: config,
		Script: func(runstest.Request) runstest.Reply { return runstest.Reply{} },
		Wire: func(h *runstest.Host) []func(context.Context) error {
			h.Setup.Features = append(h.Setup.Features, func(_ context.Context, b *run.Builder) error {
				for _, name := range []string{"exec", "mail", "calendar"} {
					b.Offer(agent.NewTool[struct{}](name, "", nil))
				}
				return nil
			})
			return nil
		},
	})
	g, err := GraphOf(h.Setup.Config, h.Engine.AvailableTools)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// chains lists each chain from a node, with the tools at its end.
func chains(g Graph, from int, above string) []string {
	n := g.Nodes[from]
	tools := slices.DeleteFunc([]string{"exec", "mail", "calendar", "spawn", "subagent"}, func(tool string) bool {
		return !slices.Contains(n.Tools, tool)
	})
	all := []string{fmt.Sprint(above, n.Agent, tools)}
	for _, child := range n.Children {
		all = append(all, chains(g, child, above+n.Agent+">")...)
	}
	return all
}

func TestRightsNarrowAlongEachChain(t *testing.T) {
	g := graphOf(t, `"agents": {"entries": [
		{"id": "main", "tools": ["mail", "calendar", "spawn"],
		 "subagents": {"allowlist": ["coder", "tester"], "delegable_tools": ["exec", "subagent"],
		  "excluded_tools": ["mail"]}},
		{"id": "coder", "excluded_tools": ["spawn"], "subagents": {"allowlist": ["tester", "spare"]}},
		{"id": "tester", "subagents": {"allowlist": []}}, {"id": "spare"}]},
		"routes": [{"channel": "telegram", "chat": "-200", "agent": "tester", "shared": true}]`)
	for i, want := range []string{
		"main[mail calendar spawn] main>coder[exec calendar subagent] main>coder>tester[exec calendar] " +
			"main>tester[exec calendar spawn subagent]",
		"tester[calendar spawn subagent]",
		"main[spawn] main>coder[subagent] main>coder>tester[] main>tester[spawn subagent]",
	} {
		if got := strings.Join(chains(g, g.Starts[i].Node, ""), " "); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", g.Starts[i].Label, got, want)
		}
	}
	spare := Unreachable{"spare", "coder allows it, but so must every agent on the chain main → coder: " +
		"add it to subagents.allowlist of main."}
	coder := g.Nodes[g.Nodes[0].Children[0]]
	if !slices.Contains(coder.Withheld, "mail") || slices.Contains(coder.Withheld, "spawn") ||
		!g.Nodes[coder.Children[0]].Awaited || !slices.Equal(g.Unreachable, []Unreachable{spare}) {
		t.Errorf("got %+v", g)
	}
}

func TestChainsThatMultiplyAreCut(t *testing.T) {
	var entries []string
	for i := range 30 {
		entries = append(entries, fmt.Sprintf(`{"id": "a%d", "excluded_tools": ["mcp_%d_*"]}`, i, i))
	}
	g := graphOf(t,
		`"agents": {"defaults": {"subagents": {"max_depth": 5}}, "entries": [`+strings.Join(entries, ",")+"]}")
	if !g.Cut || len(g.Nodes) != MaxNodes || len(g.Nodes[0].Children) != 30 || g.Unreachable != nil {
		t.Errorf("%d nodes, of which the first has %d children", len(g.Nodes), len(g.Nodes[0].Children))
	}
}
