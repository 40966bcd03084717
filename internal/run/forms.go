package run

import (
	"github.com/vigil/vigil/pkg/llm"
)

// The uses of the engine's own tools that a small model is offered.
var (
	subagentForms = []llm.Form{
		{
			Name:    "ask_subagent",
			Purpose: "hand over a task and wait for the result",
			Rare:    true,
			Fields:  []llm.Field{{Name: "prompt"}},
		},
	}
	taskForms = []llm.Form{
		{
			Name:    "explore",
			Purpose: "have many files searched",
			Effect:  llm.Reads,
			Rare:    true,
			Fields:  []llm.Field{{Name: "description"}},
		},
	}
	runsForms = []llm.Form{
		{
			Name:    "list_runs",
			Purpose: "see what runs in the background",
			Effect:  llm.Reads,
			Rare:    true,
			Fixed:   map[string]string{"action": "list"},
		},
	}
	messageForms = []llm.Form{{
		Name:    "upload_file",
		Purpose: "attach a file to the chat",
		Fixed:   map[string]string{"content": ""},
		Fields:  []llm.Field{{Name: "files", File: true}},
	}}
)

// spawnForms returns the spawn tool's form. If the run delegates, it names the words that ask for a spawn.
func spawnForms(props Props) []llm.Form {
	form := llm.Form{
		Name: "spawn", Purpose: "start a long task in the background", Effect: llm.Delegates, Rare: true,
		Fields: []llm.Field{{Name: "prompt", Hint: "the task, with all that it needs to know", Task: true}},
	}
	if props.Delegates {
		form.Cues = []string{"background", "subagent", "spawn"}
	}
	return []llm.Form{form}
}
