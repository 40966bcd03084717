package web

import "github.com/vigil/vigil/pkg/llm"

// The uses that a small model is offered.
var (
	fetchForms  = []llm.Form{{Name: "web_fetch", Purpose: "open a URL", Effect: llm.Reads, Fields: []llm.Field{{Name: "url"}}}}
	searchForms = []llm.Form{{Name: "web_search", Purpose: "today's news, weather or prices", Effect: llm.Reads, Fields: []llm.Field{{Name: "query"}}}}
)
