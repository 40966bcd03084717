package wire

import "sync/atomic"

// SentTemperature is the endpoint's temperature, or nil once the server has refused it.
func (c *Client) SentTemperature() *float64 {
	return unlessRefused(c.Temperature, &c.refusesTemperature)
}

// SentEffort is the endpoint's reasoning effort, or "" once the server has refused it.
func (c *Client) SentEffort() string { return unlessRefused(c.ReasoningEffort, &c.refusesEffort) }

// SentLimit is the endpoint's limit on output tokens, or 0 once the server has refused it.
func (c *Client) SentLimit() int64 { return unlessRefused(c.MaxOutputTokens, &c.refusesLimit) }

func unlessRefused[T any](value T, refused *atomic.Bool) (sent T) {
	if refused.Load() {
		return sent
	}
	return value
}

// sentSettings are those that a request carries. A chat can set them itself, and could not unset one if every request
// were refused.
type sentSettings struct{ temperature, effort, limit bool }

func (c *Client) settings() sentSettings {
	return sentSettings{c.SentTemperature() != nil, c.SentEffort() != "", c.SentLimit() != 0}
}

// dropRefused leaves out from now on the setting that err blames, and reports whether there is one.
// Two refusals are left to the chat format, which mends them: an effort beside tools, and the limit's older name.
func (c *Client) dropRefused(sent sentSettings, err error) bool {
	oldName, newName := Says(err, "max_tokens"), Says(err, "max_completion_tokens")
	switch {
	case sent.temperature && Says(err, "temperature"):
		c.refusesTemperature.Store(true)
	case sent.effort && Says(err, "effort", "adaptive", "think value") && !Says(err, "tools"):
		c.refusesEffort.Store(true)
	case sent.limit && (oldName != newName || Says(err, "max_output_tokens", "maxoutputtokens", "num_predict")):
		c.refusesLimit.Store(true)
	default:
		return false
	}
	return true
}
