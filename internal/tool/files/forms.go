package files

import "github.com/vigil/vigil/pkg/llm"

var existing = llm.Field{Name: "path", File: true}

// forms are the uses that a small model is offered, by tool.
var forms = map[string][]llm.Form{
	"read_file": {{
		Name:    "read_file",
		Purpose: "look in a file, to check, count or sum up",
		Example: "Who is in a.txt?",
		Effect:  llm.Reads,
		Fields:  []llm.Field{existing},
		ReadOn:  llm.Field{Name: "offset", Listed: `Read on with offset=(\d+)\.\]`},
	}},
	"write_file": {
		{
			Name:    "create_file",
			Purpose: "write a new file",
			Effect:  llm.Saves,
			Fields:  []llm.Field{{Name: "path", NewFile: true}, {Name: "content"}},
		},
	},
	"edit_file": {
		{
			Name:    "add_to_file",
			Purpose: "add an item to a file",
			Example: "Put eggs on list.txt",
			Effect:  llm.Saves,
			Fixed:   map[string]string{"old_text": ""},
			Fields:  []llm.Field{existing, {Name: "new_text", Hint: "only what is to be added"}},
		},
		{
			Name:    "change_file",
			Purpose: "replace or remove text in a file",
			Example: "Take eggs off list.txt",
			Effect:  llm.Saves,
			Needs:   "read_file",
			Fields: []llm.Field{
				existing,
				{Name: "old_text", Hint: "the words to take out, copied from the file", Quoted: true},
				{Name: "new_text", Hint: `what takes their place, or ""`},
				{Name: "all", Label: "everywhere", Hint: "true or false"},
			},
		},
	},
	"list_dir": {
		{
			Name:    "list_files",
			Purpose: "list a folder",
			Effect:  llm.Reads,
			Fields:  []llm.Field{{Name: "path", Hint: "the folder, or ."}},
		},
	},
	"grep": {
		{
			Name:    "search_files",
			Purpose: "find which file has a word",
			Effect:  llm.Reads,
			Fields:  []llm.Field{{Name: "pattern", Hint: "(?i) and one word"}},
		},
	},
}
