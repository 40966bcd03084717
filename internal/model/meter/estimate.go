package meter

import (
	"cmp"

	"github.com/vigil/vigil/pkg/llm"
)

const (
	// maxCount is more tokens than any model reads or writes in one call.
	maxCount = 10_000_000
	// maxDensity is how many tokens a provider can count for each that was estimated: a token has at least one byte.
	maxDensity = 3
	// usualOutput is reserved for a reply whose request sets no limit.
	usualOutput = 16_000
)

// believable drops the counts that cannot be true, so that estimates take their place.
func believable(u llm.Usage) llm.Usage {
	for _, count := range []*int64{&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output} {
		if *count < 0 || *count > maxCount {
			*count = 0
		}
	}
	return u
}

func inputOf(u llm.Usage) int64 { return u.Total() - u.Output }

// history is what a model's complete replies have shown about the estimates for it.
type history struct {
	// estimated and counted sum the input of the replies that reported usage.
	estimated, counted, replies int64
	// unseen sums their output beyond what was streamed, which is reasoning that the provider keeps to itself.
	unseen int64
	// longest is the most output of a recent reply. It shrinks by a tenth with each shorter one.
	longest int64
}

// scale turns estimated tokens into the provider's, and never into fewer.
func (h *history) scale(tokens int64) int64 {
	if h.counted <= h.estimated {
		return tokens
	}
	return int64(float64(tokens) * min(float64(h.counted)/float64(h.estimated), maxDensity))
}

// worst is what a call reserves.
func (h *history) worst(c Call) llm.Usage {
	return llm.Usage{Input: c.Input * maxDensity, Output: max(cmp.Or(c.MaxOutput, usualOutput), h.longest)}
}

// output estimates the tokens of a reply from those that have been streamed.
func (h *history) output(streamed int64) int64 {
	return h.scale(streamed) + h.unseen/max(h.replies, 1)
}

func (h *history) learn(c Call, streamed int64, reported llm.Usage) {
	if c.Input > 0 && inputOf(reported) > 0 {
		h.estimated, h.counted, h.replies = h.estimated+c.Input, h.counted+inputOf(reported), h.replies+1
		h.unseen += max(reported.Output-h.scale(streamed), 0)
	}
	h.longest = max(h.longest-h.longest/10, reported.Output)
}
