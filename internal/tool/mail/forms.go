package mail

import "github.com/vigil/vigil/pkg/llm"

// forms are the uses that a small model is offered.
var forms = []llm.Form{
	{Name: "new_mail", Purpose: "list new email", Effect: llm.Reads, Fixed: map[string]string{"action": "new"}},
	{
		Name:    "search_mail",
		Purpose: "find email",
		Effect:  llm.Reads,
		Fixed:   map[string]string{"action": "search"},
		Fields:  []llm.Field{{Name: "query", Hint: "one or two words"}},
	},
	{
		Name:    "read_mail",
		Purpose: "open listed ones",
		Effect:  llm.Reads,
		Fixed:   map[string]string{"action": "read"},
		Fields:  []llm.Field{{Name: "id", Listed: `(?m)^id (\S+) \| `}},
		ReadOn:  llm.Field{Name: "offset", Listed: `repeat with offset (\d+)\.\]$`},
	},
}

var (
	replyFields = []llm.Field{{Name: "in_reply_to", Hint: "the email's id"}, {Name: "text"}}
	sendForms   = []llm.Form{
		{Name: "answer_mail", Purpose: "send a reply to an email", Rare: true, Fields: replyFields},
	}
	draftForms = []llm.Form{
		{
			Name:    "draft_reply",
			Purpose: "save a reply to an email as a draft",
			Effect:  llm.Saves,
			Rare:    true,
			Fields:  replyFields,
		},
	}
)
