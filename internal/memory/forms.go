package memory

import "github.com/vigil/vigil/pkg/llm"

// The uses that a small model is offered.
var (
	rememberForms = []llm.Form{
		{
			Name:    "remember",
			Purpose: "the user tells you a fact to keep",
			Example: "Note that my cat is Max",
			Effect:  llm.Saves,
			Fields:  []llm.Field{{Name: "add", Hint: "the whole fact, as a sentence about the user"}},
		},
		{
			Name:    "forget",
			Purpose: "drop such a fact",
			Effect:  llm.Saves,
			Fields:  []llm.Field{{Name: "forget", Hint: "a few words copied from its line in memory"}},
		},
	}
	recallForms = []llm.Form{
		{
			Name:    "search_chats",
			Purpose: "find what was said long ago",
			Effect:  llm.Reads,
			Fields:  []llm.Field{{Name: "query", Hint: "keywords"}},
		},
		{
			Name:    "open_match",
			Purpose: "read a match that the search did not show",
			Effect:  llm.Reads,
			Rare:    true,
			Fields:  []llm.Field{{Name: "query", Hint: "its query, such as #12", Pattern: `^#[A-Za-z0-9/._-]+$`}},
		},
	}
)
