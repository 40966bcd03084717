package openai

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/vigil/vigil/internal/model/wire"
)

// breakpoint marks the end of the system prompt, which all of an agent's runs share. OpenAI itself adds one at the
// end of a request, which serves only the later requests of that conversation.
var breakpoint = json.RawMessage(`{"mode":"explicit"}`)

// cachesAtBreakpoints reports whether a model is GPT-5.6 or later, whose cache matches nowhere else.
// A gateway may have put the maker before its name.
func cachesAtBreakpoints(model string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(path.Base(model), "gpt-%d.%d", &major, &minor) // What is missing stays zero.
	const azureGPT35 = 35
	return major == 5 && minor >= 6 || major > 5 && major != azureGPT35
}

// cacheKey is the same for all requests with one system prompt. Without a key, such a model's cache hits only by luck.
func cacheKey(system string) string {
	sum := sha256.Sum256([]byte(system))
	return fmt.Sprintf("%x", sum[:8])
}

// refusesBreakpoint recognises a gateway that serves such a model, but does not know the fields.
func refusesBreakpoint(err error) bool {
	return wire.Says(err, "prompt_cache_breakpoint", "prompt_cache_key")
}

// cachesAtMarks reports whether a model of OpenRouter's caches a prompt only up to a cache_control.
func cachesAtMarks(model string) bool {
	return strings.Contains(model, "anthropic/") || strings.HasPrefix(model, "qwen/")
}

// markForCache marks the system prompt, which all of an agent's runs share, and the end. It also marks where the
// request before ended, since the cache looks only 20 blocks back from a mark, and a step may have more.
func markForCache(messages []chatMessage) {
	messages[0].markForCache()
	messages[len(messages)-1].markForCache()
	for i := len(messages) - 1; i > 0; i-- {
		if messages[i].Role == "assistant" {
			messages[i-1].markForCache()
			return
		}
	}
}
