// Package manual tells a chat's model what Vigil can do: a few lines in its prompt, and the docs on demand.
package manual

import (
	"context"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	orders    = `cron can also watch a feed, or the part of a page that "select" names`
	selectors = ` (web_fetch with select "?" lists them)`
	skills    = "Skills go in skills/NAME/SKILL.md."
	lookUp    = "For what else Vigil can do, search its manual."
)

type arguments struct {
	Query string `json:"query,omitempty" jsonschema:"English keywords, or a section's name; leave out for the contents"`
}

// Feature serves chat turns, where somebody may ask about Vigil.
func Feature(_ context.Context, run *run.Builder) error {
	if !run.Props.Attended {
		return nil
	}
	tool := agent.NewTool("manual",
		"Search Vigil's own manual, for help on its features, commands, schedules, skills, limits and config.",
		func(_ context.Context, args arguments) (agent.Result, error) {
			return agent.Text(search(load(), args.Query)), nil
		})
	tool.Repeatable = true
	tool.Forms = []llm.Form{
		{
			Name:    "read_manual",
			Purpose: "look up how Vigil works",
			Effect:  llm.Reads,
			Rare:    true,
			Fields:  []llm.Field{{Name: "query"}},
		},
	}
	run.OfferOnDemand("Vigil's manual", tool)
	// A guided model has little room in its prompt, and is given a list of actions instead.
	if run.Model.Guided {
		return nil
	}
	watches := orders
	if run.As.Grant.Tools.Has("web_fetch") {
		watches += selectors
	}
	var lines []string
	for _, line := range [][2]string{{"cron", watches + "."}, {"write_file", skills}, {tool.Name, lookUp}} {
		if run.As.Grant.Tools.Has(line[0]) {
			lines = append(lines, line[1])
		}
	}
	run.Instruct(strings.Join(lines, " "))
	return nil
}
