package openai

import (
	"encoding/json"
	"fmt"

	"github.com/vigil/vigil/internal/model/wire"
)

// breakpoint marks the end of the system prompt, which all of an agent's runs share. OpenAI itself adds one at the
// end of a request, which serves only the later requests of that conversation.
var breakpoint = json.RawMessage(`{"mode":"explicit"}`)

// cachesAtBreakpoints reports whether a model is GPT-5.6 or later, whose cache matches nowhere else.
func cachesAtBreakpoints(model string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(model, "gpt-%d.%d", &major, &minor) // What is missing stays zero.
	const azureGPT35 = 35
	return major == 5 && minor >= 6 || major > 5 && major != azureGPT35
}

// refusesBreakpoint recognises a gateway that serves such a model, but does not know the field.
func refusesBreakpoint(err error) bool { return wire.Says(err, "prompt_cache_breakpoint") }
