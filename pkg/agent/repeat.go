package agent

import (
	"encoding/json"

	"github.com/vigil/vigil/pkg/llm"
)

// A step that only repeats earlier calls adds to a score, and any other step clears it. A call whose result
// changes adds less, because the model may be polling. The same call with the same result earns a warning after
// its third time and is stopped after its fifth. With changing results, that is after its seventh and thirteenth.
const (
	sameCall   = 1
	sameResult = 3
	warnAt     = 6
	stopAt     = 12
)

const repeatNote = "\n\n[You are repeating yourself. Do something else or give your answer, or you will be stopped.]"

// noteRepeats adds a warning to the results of each step that repeats too much, and reports whether the
// latest went too far. It goes by the mended transcript alone, so each request begins with the one before,
// and a restart forgets nothing.
func noteRepeats(transcript []llm.Message) (stop bool) {
	type entry struct{ tool, args, result string }
	seen, score := map[entry]bool{}, 0
	for i, m := range transcript {
		if m.Role == llm.User {
			clear(seen)
			score = 0
		}
		if len(m.Calls) == 0 {
			continue
		}
		var entries []entry
		points := sameResult
		for j, call := range m.Calls {
			result := transcript[i+1+j]
			asked := entry{tool: call.Name, args: canonical(call.Args)}
			answered := entry{call.Name, asked.args, "=" + result.Text}
			if result.IsError { // The same error is no news, whatever the arguments.
				answered.args = ""
			}
			switch {
			case seen[answered]:
			case seen[asked]:
				points = min(points, sameCall)
			default:
				points = 0
			}
			entries = append(entries, asked, answered)
		}
		for _, e := range entries {
			seen[e] = true
		}
		score += points
		if points == 0 {
			score = 0
		}
		if score >= warnAt {
			transcript[i+len(m.Calls)].Text += repeatNote
		}
	}
	return score >= stopAt
}

// canonical evens out spacing and the order of fields.
func canonical(args json.RawMessage) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) != nil {
		return string(args)
	}
	return string(must(json.Marshal(fields)))
}
