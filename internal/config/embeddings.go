package config

// Embeddings is an OpenAI-compatible endpoint with which recall searches by meaning. It is off without a Model.
type Embeddings struct {
	Model   string  `json:"model" jsonschema:"Id of the embeddings model, such as text-embedding-3-small."`
	BaseURL string  `json:"base_url,omitempty" jsonschema:"Address of the API. Default: OpenAI's."`
	APIKey  string  `json:"api_key,omitempty" jsonschema:"Its key."`
	Price   float64 `json:"price,omitempty" jsonschema:"Money per million tokens."`
}

func (e Embeddings) check(p *problems) {
	p.checkURL("embeddings.base_url", e.BaseURL)
	if e.Model != "" && e.BaseURL == "" && e.APIKey == "" {
		p.add("embeddings.api_key", "OpenAI needs a key; set it, or name another server with base_url")
	}
}
