package config

// Speech is an OpenAI-compatible endpoint that reads text aloud. It is off without a BaseURL.
type Speech struct {
	BaseURL string  `json:"base_url" jsonschema:"Address of an API that has /audio/speech."`
	Model   string  `json:"model" jsonschema:"Id of the model that speaks."`
	Voice   string  `json:"voice" jsonschema:"Name of one of its voices."`
	APIKey  string  `json:"api_key,omitempty" jsonschema:"Its key."`
	Price   float64 `json:"price,omitempty" jsonschema:"Money per million characters."`
}

// On reports whether speech is set up.
func (s Speech) On() bool { return s.BaseURL != "" }
