// This file works out who may start whom, and what each may then use.
//
// It decides nothing itself: it walks every chain of delegations with the code that a run would use.

package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

// maxNodes stops the walk in a config whose chains multiply. The shallow ones come first.
const maxNodes = 2000

// Graph is every way in which an agent can come to run.
type Graph struct {
	Starts []Start `json:"starts"`
	// Nodes are named by their index. Chains that end in the same rights at the same depth share one.
	Nodes []Node `json:"nodes"`
	// Tools are all that are set up, and Unreachable the agents that nothing can start.
	Tools       []string      `json:"tools"`
	Unreachable []Unreachable `json:"unreachable,omitempty"`
	// Cut is set if the deepest chains were left out.
	Cut bool `json:"cut,omitempty"`
}

// Unreachable is an agent that nothing can start, and what would change that.
type Unreachable struct {
	Agent  string `json:"agent"`
	Advice string `json:"advice"`
}

// Start is where work comes from.
type Start struct {
	Label string `json:"label"`
	Node  int    `json:"node"`
}

// Node is an agent with the rights that one chain leaves it.
type Node struct {
	Agent       string `json:"agent"`
	Description string `json:"description,omitempty"`
	Model       string `json:"model"`
	// Awaited is set if its parent has to wait for it, as it cannot spawn.
	Awaited bool     `json:"awaited,omitempty"`
	Tools   []string `json:"tools"`
	// Withheld are the tools that the agent's own entry gives it and this chain does not.
	Withheld    []string `json:"withheld,omitempty"`
	Credentials []string `json:"credentials,omitempty"`

	Workspace    string           `json:"workspace"`
	Unrestricted bool             `json:"unrestricted,omitempty"`
	ReadPaths    []string         `json:"read_paths,omitempty"`
	WritePaths   []string         `json:"write_paths,omitempty"`
	DenyPaths    []string         `json:"deny_paths,omitempty"`
	Network      bool             `json:"network,omitempty"`
	Approval     sandbox.Approval `json:"approval"`

	Children []int `json:"children,omitempty"`
	// Barred says why it can start nobody.
	Barred string `json:"barred,omitempty"`
}

// ShowAgents gives the Graph of the config in force.
var ShowAgents = Declare[None, Graph]("agents", PrivateOwner, Reads, nil)

// ToolLister is the engine's AvailableTools.
type ToolLister func(ctx context.Context, as access.Identity, kinds ...store.Kind) ([]string, error)

// AddAgents adds ShowAgents.
func (s *Service) AddAgents(available ToolLister) {
	Handle(s, ShowAgents, func(c Call, _ None) (Graph, error) { return GraphOf(c.Config, available) })
}

// GraphOf returns the Graph of a config.
func GraphOf(cfg *config.Config, available ToolLister) (Graph, error) {
	w := walk{cfg: cfg, available: available, known: map[string]int{}, ofKind: map[store.Kind][]string{}}
	owner := access.Routed(cfg, config.Route{Agent: cfg.DefaultAgent().ID})
	owner.Owner = true
	w.unlimited = owner
	w.unlimited.Grant.Tools = sandbox.NamesOf("*")
	w.unlimited.Grant.MaxDepth, w.unlimited.Grant.MaxPerTree = 1, 1

	w.start("Owners in private", owner, store.Turn)
	for _, route := range cfg.Routes {
		as := access.Routed(cfg, route)
		as.Owner = true // The most that the route gives anybody.
		w.start(describe(route), as, store.Turn)
	}
	guestGrant := access.GuestGrant(owner.Grant, filepath.Join(cfg.Home.Guests(), "CHAT"))
	guest := access.Identity{Agent: owner.Agent, Guest: true, Rights: store.Rights{Grant: guestGrant}}
	w.start("Guests, and everybody in a group", guest, store.Turn)
	w.start("HEARTBEAT.md", owner, store.Heartbeat)
	for i := 0; i < len(w.Nodes); i++ {
		w.expand(i)
	}
	w.Tools = w.tools(w.unlimited, slices.Sorted(maps.Keys(w.ofKind))...)
	for _, agent := range cfg.Agents.Entries {
		if !w.Cut && !slices.ContainsFunc(w.Nodes, func(n Node) bool { return n.Agent == agent.ID }) {
			w.Unreachable = append(w.Unreachable, Unreachable{agent.ID, w.advice(agent.ID)})
		}
	}
	return w.Graph, w.err
}

func describe(r config.Route) string {
	label := "Everybody on " + r.Channel
	switch {
	case r.User != "" && r.Chat != "":
		label = fmt.Sprintf("User %s in chat %s on %s", r.User, r.Chat, r.Channel)
	case r.User != "":
		label = fmt.Sprintf("User %s on %s", r.User, r.Channel)
	case r.Chat != "":
		label = fmt.Sprintf("Chat %s on %s", r.Chat, r.Channel)
	}
	if r.Shared {
		label += " (shared)"
	}
	return label
}

type walk struct {
	Graph
	cfg       *config.Config
	available ToolLister
	// ofKind has the tools that a kind of run can have at all, which are those that unlimited would get.
	ofKind    map[store.Kind][]string
	unlimited access.Identity
	// chains has the identities on the first way to each node, its own last. known has each node's index by its rights.
	chains [][]access.Identity
	known  map[string]int
	err    error
}

func (w *walk) tools(as access.Identity, kinds ...store.Kind) []string {
	names, err := w.available(context.Background(), as, kinds...)
	w.err = cmp.Or(w.err, err)
	return append([]string{}, names...)
}

func (w *walk) start(label string, as access.Identity, kind store.Kind) {
	w.Starts = append(w.Starts, Start{label, w.add(nil, as, kind)})
}

// add returns the index of the node for a run of some kind, at the end of a chain.
func (w *walk) add(above []access.Identity, as access.Identity, kind store.Kind) int {
	g := as.Grant
	key, _ := json.Marshal([]any{as.Agent.ID, g, len(above), as.Guest, as.Shared, kind})
	if i, ok := w.known[string(key)]; ok {
		return i
	}
	n := Node{Agent: as.Agent.ID, Description: as.Agent.Description, Model: as.Agent.Model,
		Awaited: run.PropsOf(kind).Awaited(), Tools: w.tools(as, kind),
		Workspace: g.Workspace, Unrestricted: g.Unrestricted,
		ReadPaths: g.ReadPaths, WritePaths: g.WritePaths, DenyPaths: g.DenyPaths,
		Network: g.Network, Approval: cmp.Or(g.Approval, sandbox.ApproveAuto)}
	if w.ofKind[kind] == nil {
		w.ofKind[kind] = w.tools(w.unlimited, kind)
	}
	own := w.cfg.Grant(as.Agent)
	for _, tool := range w.ofKind[kind] {
		if own.Tools.Has(tool) && !slices.Contains(n.Tools, tool) {
			n.Withheld = append(n.Withheld, tool)
		}
	}
	n.Credentials = slices.DeleteFunc(slices.Sorted(maps.Keys(w.cfg.Credentials)), func(name string) bool {
		return !g.Credentials.Has(name)
	})
	w.known[string(key)] = len(w.Nodes)
	w.Nodes = append(w.Nodes, n)
	w.chains = append(w.chains, append(slices.Clip(above), as))
	return len(w.Nodes) - 1
}

// expand finds a node's children.
func (w *walk) expand(i int) {
	chain := w.chains[i]
	has := func(tool string) bool { return slices.Contains(w.Nodes[i].Tools, tool) }
	reach := run.ReachOf(w.cfg, chain[len(chain)-1], len(chain)-1, has)
	w.Nodes[i].Barred = reach.Barred
	for _, child := range reach.Children {
		if len(w.Nodes) >= maxNodes {
			w.Cut = true
			return
		}
		index := w.add(chain, child, reach.Kind)
		// An allowlist may name one child twice: as "default" and by its id.
		if !slices.Contains(w.Nodes[i].Children, index) {
			w.Nodes[i].Children = append(w.Nodes[i].Children, index)
		}
	}
}

// advice says what keeps an agent from being started, on the shortest chain whose last agent allows it.
func (w *walk) advice(target string) string {
	allows := func(as access.Identity) bool {
		as.Grant = w.cfg.Grant(as.Agent) // As if it stood at the start of a chain.
		return slices.Contains(as.AllowedTargets(w.cfg), target)
	}
	i := slices.IndexFunc(w.chains, func(chain []access.Identity) bool { return allows(chain[len(chain)-1]) })
	if i < 0 {
		return "Give it a route, or add it to subagents.allowlist of every agent on a chain that leads to it."
	}
	var names, refusing []string
	for _, as := range w.chains[i] {
		names = append(names, as.Agent.ID)
		if !allows(as) && !slices.Contains(refusing, as.Agent.ID) {
			refusing = append(refusing, as.Agent.ID)
		}
	}
	n, chain := w.Nodes[i], strings.Join(names, " → ")
	advice := n.Agent + " allows it."
	if len(refusing) > 0 {
		advice = fmt.Sprintf("%s allows it, but so must every agent on the chain %s: "+
			"add it to subagents.allowlist of %s.", n.Agent, chain, strings.Join(refusing, " and "))
	}
	if n.Barred != "" && n.Barred != run.NoTarget {
		advice += fmt.Sprintf(" At the end of %s, it starts nobody, as %s.", chain, n.Barred)
	}
	return advice
}
