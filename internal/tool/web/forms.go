package web

import "github.com/vigil/vigil/pkg/llm"

// The forms in which a small, guided model is offered these tools.
var (
	fetchForms = []llm.Form{{Name: "web_fetch", Purpose: "open a URL", Effect: llm.Reads,
		Fields: []llm.Field{{Name: "url"}}}}
	searchForms = []llm.Form{{Name: "web_search", Purpose: "today's news, weather or prices", Effect: llm.Reads,
		Fields: []llm.Field{{Name: "query"}}}}
)
