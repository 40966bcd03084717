// This file works out who may start whom, and what each may then use.
//
// It decides nothing itself: it walks every chain of delegations with the code that a run would use.

package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/subagent"
)

// maxNodes stops the walk in a config whose chains multiply. The shallow ones come first.
const maxNodes = 2000

// Graph is every way in which an agent can come to run.
type Graph struct {
	Starts []Start `json:"starts"`
	// Nodes are named by their index. Chains that end in the same rights at the same depth share one.
	Nodes []Node `json:"nodes"`
	// Tools are all that are set up, and Unreachable the agents that nothing can start.
	Tools       []string `json:"tools"`
	Unreachable []string `json:"unreachable,omitempty"`
	// Cut is set if the deepest chains were left out.
	Cut bool `json:"cut,omitempty"`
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

// AddAgents adds ShowAgents. available lists the tools that are set up for an identity, whatever its grant.
func (s *Service) AddAgents(available func(as access.Identity) []string) {
	Handle(s, ShowAgents, func(c Call, _ None) (Graph, error) { return GraphOf(c.Config, available), nil })
}

// GraphOf returns the Graph of a config.
func GraphOf(cfg *config.Config, available func(as access.Identity) []string) Graph {
	w := walk{cfg: cfg, available: available, known: map[string]int{}}
	owner := access.Routed(cfg, config.Route{Agent: cfg.DefaultAgent().ID})
	owner.Owner = true
	w.Tools = available(owner)
	w.start("Owners in private, and HEARTBEAT.md", owner)
	for _, route := range cfg.Routes {
		as := access.Routed(cfg, route)
		as.Owner = true // The most that the route gives anybody.
		w.start(describe(route), as)
	}
	guestGrant := access.GuestGrant(owner.Grant, filepath.Join(cfg.Home.Guests(), "CHAT"))
	guest := access.Identity{Agent: owner.Agent, Guest: true, Rights: store.Rights{Grant: guestGrant}}
	w.start("Guests, and everybody in a group", guest)
	for i := 0; i < len(w.Nodes); i++ {
		w.expand(i)
	}
	for _, agent := range cfg.Agents.Entries {
		if !w.Cut && !slices.ContainsFunc(w.Nodes, func(n Node) bool { return n.Agent == agent.ID }) {
			w.Unreachable = append(w.Unreachable, agent.ID)
		}
	}
	return w.Graph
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
	available func(as access.Identity) []string
	// identities has one for each node, and known each node's index by its rights.
	identities []access.Identity
	known      map[string]int
}

func (w *walk) start(label string, as access.Identity) {
	w.Starts = append(w.Starts, Start{label, w.add(as, false)})
}

// add returns the index of the node for an identity.
func (w *walk) add(as access.Identity, awaited bool) int {
	g := as.Grant
	key, _ := json.Marshal([]any{as.Agent.ID, g, len(as.Targets), as.Guest, as.Shared, awaited})
	if i, ok := w.known[string(key)]; ok {
		return i
	}
	n := Node{Agent: as.Agent.ID, Description: as.Agent.Description, Model: as.Agent.Model,
		Awaited: awaited, Tools: []string{},
		Workspace: g.Workspace, Unrestricted: g.Unrestricted,
		ReadPaths: g.ReadPaths, WritePaths: g.WritePaths, DenyPaths: g.DenyPaths,
		Network: g.Network, Approval: cmp.Or(g.Approval, sandbox.ApproveAuto)}
	usable, own := w.available(as), w.cfg.Grant(as.Agent)
	for _, tool := range w.Tools {
		if g.Tools.Has(tool) && slices.Contains(usable, tool) {
			n.Tools = append(n.Tools, tool)
		} else if own.Tools.Has(tool) {
			n.Withheld = append(n.Withheld, tool)
		}
	}
	n.Credentials = slices.DeleteFunc(slices.Sorted(maps.Keys(w.cfg.Credentials)), func(name string) bool {
		return !g.Credentials.Has(name)
	})
	w.known[string(key)], w.Nodes, w.identities = len(w.Nodes), append(w.Nodes, n), append(w.identities, as)
	return len(w.Nodes) - 1
}

// expand finds a node's children. One that could be spawned or awaited is shown as spawned, which is the wider.
func (w *walk) expand(i int) {
	as := w.identities[i]
	if w.Nodes[i].Barred = barred(w.cfg, as); w.Nodes[i].Barred != "" {
		return
	}
	for _, target := range as.AllowedTargets(w.cfg) {
		if len(w.Nodes) >= maxNodes {
			w.Cut = true
			return
		}
		child, err := as.Delegate(w.cfg, target)
		if err != nil {
			continue
		}
		awaited := !as.Grant.Tools.Has("spawn")
		if awaited {
			child.Grant = child.Grant.Without(subagent.ParentOnlyTools()...)
		}
		index := w.add(child, awaited)
		// An allowlist may name one child twice: as "default" and by its id.
		if !slices.Contains(w.Nodes[i].Children, index) {
			w.Nodes[i].Children = append(w.Nodes[i].Children, index)
		}
	}
}

func barred(cfg *config.Config, as access.Identity) string {
	switch g := as.Grant; {
	case !g.Tools.Has("spawn") && !g.Tools.Has("subagent"):
		return "it has neither the spawn nor the subagent tool"
	case len(as.Targets) >= g.MaxDepth:
		return fmt.Sprintf("subagents.max_depth is %d", g.MaxDepth)
	case g.MaxPerTree == 0:
		return "subagents.max_per_tree is 0"
	case len(as.AllowedTargets(cfg)) == 0:
		return "subagents.allowlist leaves nobody"
	}
	return ""
}
