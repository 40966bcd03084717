package history

import (
	"fmt"
	"math"

	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/pkg/llm"
)

// leastRoom is what the messages get, and the system prompt, however tight the window.
const leastRoom = 256

// window is how large a request may be, in estimated tokens. Within a run it only shrinks.
type window struct{ full, limit int64 }

func newWindow(tokens int64) window {
	return window{model.RequestLimit(tokens), model.RequestLimit(tokens)}
}

// learn lowers the limit for a provider that counts more tokens than were estimated. It moves in coarse steps, so that
// the limit seldom changes. A lower count is ignored, because servers that cut a prompt count only what they kept. A
// count above one token for each byte is capped.
func (w *window) learn(density float64) {
	density = min(max(math.Ceil(density*4-0.2)/4, 1), llm.BytesPerToken)
	w.limit = min(w.limit, int64(float64(w.full)/density))
}

// halve follows a refusal: the real window is smaller than that request.
func (w *window) halve(refused llm.Request) {
	w.limit = min(w.limit, (toolTokens(refused)+refused.EstimateTokens())/2)
}

// frame returns a request without its messages, and the room for them. A system prompt gets at most three quarters of
// what the tools leave.
func (w window) frame(req llm.Request) (frame llm.Request, room int64) {
	free := w.limit - toolTokens(req)
	req.System = cut(req.System, bytesOf(max(min(free*3/4, free-leastRoom), leastRoom)))
	req.Messages = nil
	return req, max(w.limit-req.EstimateTokens(), leastRoom)
}

func (w window) tooSmall(model string, req llm.Request) error {
	return fmt.Errorf("the window of model %q is too small: its tools take about %d of the %d tokens that a "+
		"request may have; "+
		"raise context_window in config.json, and in the model's server, or give the agent fewer tools",
		model, toolTokens(req), w.full)
}

func toolTokens(req llm.Request) int64 { return llm.Request{Tools: req.Tools}.EstimateTokens() }

func bytesOf(tokens int64) int { return int(min(tokens*llm.BytesPerToken, math.MaxInt32)) }
