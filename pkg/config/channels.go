package config

import "iter"

// All yields the platforms that are set up, by name, in a fixed order.
func (c Channels) All() iter.Seq2[string, Channel] {
	return func(yield func(string, Channel) bool) {
		if c.Telegram != nil && !yield("telegram", *c.Telegram) {
			return
		}
		if c.Discord != nil {
			yield("discord", *c.Discord)
		}
	}
}
