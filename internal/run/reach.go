// This file says whom a run could start, for whoever explains the config to a person.

package run

import (
	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// NoTarget is the Barred of a run whose allowlist leaves it nobody.
const NoTarget = "the subagents.allowlist of the agents on this chain have no agent in common"

// Reach is the children that a run could start.
type Reach struct {
	// Kind is Spawn if it could both spawn and await them, as a spawned child has the wider rights.
	Kind store.Kind
	// Targets are the ids that it may name, and Children what each would run as.
	Targets  []string
	Children []access.Identity
	// Barred says why there are none.
	Barred string
}

// ReachOf returns the Reach of a run at some depth, with the tools that has reports.
func ReachOf(cfg *config.Config, as access.Identity, depth int, has func(tool string) bool) Reach {
	reach := Reach{Kind: store.Spawn}
	switch refusal := refuseChild(as.Grant, depth, 0); {
	case refusal != nil:
		return Reach{Barred: "it has reached " + refusal.Rule}
	case has("spawn"):
	case has("subagent"):
		reach.Kind = store.Subagent
	default:
		return Reach{Barred: "it has neither the spawn nor the subagent tool"}
	}
	for _, target := range as.AllowedTargets(cfg) {
		if child, err := childOf(cfg, as, reach.Kind, target); err == nil {
			reach.Targets = append(reach.Targets, target)
			reach.Children = append(reach.Children, child)
		}
	}
	if len(reach.Children) == 0 {
		reach.Barred = NoTarget
	}
	return reach
}
