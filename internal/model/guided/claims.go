package guided

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/pkg/llm"
)

// claim is a way of saying that something was done.
type claim struct {
	pattern *regexp.Regexp
	// Any of the effects makes it true. The first is the one that it speaks of.
	effects []llm.Effect
}

var claims = sync.OnceValue(func() []claim {
	const (
		adverb  = `(?:(?:now|just|also|already|successfully|been) )*`
		iHave   = `\bI(?:['’]ve| have)? ` + adverb
		iWill   = `\bI(?:['’]ll| will|['’]m going to| am going to) (?:(?:now|also|be sure to|make sure to) )*`
		hasBeen = `(?:\b(?:has|have) ` + adverb + `been|\b(?:is|are) now|\b(?:was|were) successfully) ` + adverb
		opening = `(?:^|[.!:,] |\n)`
		saved   = `(?:saved|added|appended|written|wrote|stored|noted|recorded|updated|changed|edited|replaced|` +
			`removed|deleted|created)\b`
		planned  = `(?:scheduled|cancell?ed|rescheduled)\b`
		reminder = `\b(?:reminder|alarm|timer|job)s?\b`
		file     = `(?:\bfile|\blog|\w\.(?:txt|md|log|csv|json|ya?ml))\b`
	)
	of := func(effects []llm.Effect, patterns ...string) claim {
		return claim{regexp.MustCompile(`(?i)` + strings.Join(patterns, "|")), effects}
	}
	return []claim{
		of([]llm.Effect{llm.Schedules, llm.Delegates},
			iHave+planned,
			iWill+`(?:remind|ping|notify|alert|nudge) you`,
			`\byou(?:['’]ll| will) (?:be (?:reminded|notified)|(?:get|receive) a reminder)`,
			iHave+`(?:set|added|created)\b[^.!?]{0,20}`+reminder,
			reminder+`(?:[^.!?]{0,80}(?: is| are| been))? (?:now )?(?:set\b|`+planned+`)`,
			opening+planned),
		of([]llm.Effect{llm.Saves, llm.Schedules},
			iHave+saved,
			iHave+`(?:made a note|put [^.!?]{1,60} (?:on|in|into) (?:your|the))`,
			iWill+`(?:remember|keep (?:that|this|it) in mind|add|save|note)\b`,
			hasBeen+`(?:saved|added|appended|stored|noted|recorded|updated|edited|replaced|removed|deleted)\b`,
			opening+`(?:saved|added|noted|remembered)\b`),
		of([]llm.Effect{llm.Reads, llm.Saves},
			iHave+`(?:read|checked|opened|searched|looked (?:at|in|through|up))\b`,
			`(?:`+iWill+`|\blet me )(?:read|check|search|look)\b`,
			hasBeen+`(?:read|checked)\b`,
			`\baccording to (?:the |your )?\S*`+file,
			file+"[`'\"]? (?:says|contains|shows|states|lists|mentions)\\b"),
	}
})

// doubt marks a clause that denies or supposes, and so claims nothing.
var doubt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(?:no|nothing|none|if|once)\b|\bwhether\b`)
})

// unfounded returns an effect that an answer claims though no call of this turn had it, or "".
func (s *step) unfounded(answer string) llm.Effect {
	for _, c := range claims() {
		// What was read in an earlier turn is still in sight.
		if had(s.done, c.effects...) || c.effects[0] == llm.Reads && had(s.doneEarlier, c.effects...) {
			continue
		}
		for _, at := range c.pattern.FindAllStringIndex(answer, -1) {
			clause := answer[strings.LastIndexAny(answer[:at[0]+1], sentenceEnds+",:;")+1 : at[1]]
			if !doubt().MatchString(clause) && !s.quotes(answer[at[0]:at[1]]) {
				return c.effects[0]
			}
		}
	}
	return ""
}

// quotes reports whether words come from a result, as "the meeting has been cancelled" may from a mail.
func (s *step) quotes(words string) bool {
	last := strings.ToLower(words[strings.LastIndexAny(words, " \n")+1:])
	return !strings.HasPrefix(words, "I") && slices.ContainsFunc(s.succeeded(), func(r record) bool {
		return r.effect() != llm.Saves && strings.Contains(strings.ToLower(r.result.Text), last)
	})
}

// had reports whether a successful call may have had one of the effects.
func had(records []record, effects ...llm.Effect) bool {
	return slices.ContainsFunc(records, func(r record) bool {
		if r.result.IsError || r.effect() != "" {
			return !r.result.IsError && slices.Contains(effects, r.effect())
		}
		traits := r.tool.TraitsOf(r.call.Args)
		possible := map[llm.Effect]bool{
			llm.Reads:     !traits.Delivers && !traits.Spawns,
			llm.Saves:     traits.Writes || traits.Outward || traits.Lasting,
			llm.Schedules: traits.Outward || traits.Lasting,
			llm.Delegates: traits.Spawns,
		}
		return slices.ContainsFunc(effects, func(e llm.Effect) bool { return possible[e] })
	})
}

// corrected replaces an answer that claims what no call did.
// If an earlier turn did it, the answer may mean that, and so is kept with a note.
func (s *step) corrected(answer string, claimed llm.Effect) string {
	if had(s.doneEarlier, claimed) {
		return answer + "\n\n(Nothing new was " + string(claimed) + " just now.)"
	}
	text := "I could not do that: nothing was " + string(claimed) + "."
	if n := len(s.done); n > 0 && s.done[n-1].result.IsError {
		return text + " " + s.done[n-1].result.Text
	}
	return text + " Please ask again, in other words."
}
