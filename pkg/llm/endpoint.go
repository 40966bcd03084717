package llm

import "time"

// Endpoint says where a model is served and how to ask it. Only Model and BaseURL are required.
type Endpoint struct {
	// Name is what replies and errors call the model.
	Name string
	// Provider selects a service's peculiarities, such as "gemini" or "mistral".
	Provider string
	Model    string
	BaseURL  string
	APIKey   string
	Headers  map[string]string

	// These three are sent only if set, because some models refuse them.
	// Any of these that is refused is left out from then on.
	MaxOutputTokens int64
	Temperature     *float64
	ReasoningEffort string

	// IdleTimeout ends a call when the server sends nothing for this long. Zero means three minutes.
	IdleTimeout time.Duration
}
