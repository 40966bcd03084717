// This file handles the tokens with which a run says that nothing needs attention.

package prose

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// The tokens.
const (
	HeartbeatOK = "HEARTBEAT_OK"
	NoReply     = "NO_REPLY"
)

// patterns match a token with its decoration: tags, a code fence, or anything but letters and digits,
// such as emphasis, quotes and emoji.
var patterns = sync.OnceValue(func() []*regexp.Regexp {
	const (
		token = `(?i:HEARTBEAT\\?_OK|NO\\?_REPLY)`
		tight = `(?:</?\w+>|[^\pL\pN\s@])*`
		loose = `(?:</?\w+>|[^\pL\pN])*`
		fence = "```"
	)
	return []*regexp.Regexp{
		regexp.MustCompile(`^` + loose + `(?:\pL+:\s*` + tight + token + `|(?i:heartbeat[ -]ok))` + loose + `$`),
		regexp.MustCompile(`^` + fence + `\w*\s+` + token + `\s+` + fence),
		regexp.MustCompile(fence + `\w*\s+` + token + `\s+` + fence + `$`),
		regexp.MustCompile(`^` + loose + token + tight + `(?: +[-–—:] +|\s+|$)`),
		regexp.MustCompile(`\s` + tight + token + loose + `$`),
		regexp.MustCompile(`\b(?:HEARTBEAT_OK|NO_REPLY)$|^(?:HEARTBEAT_OK|NO_REPLY)[.,:;!。，：！]`),
	}
})

// StripSilence removes the tokens from the start and end of an answer, and returns the real text that remains.
func StripSilence(answer string) string {
	answer = strings.TrimSpace(answer)
	if upper := strings.ToUpper(answer); !strings.Contains(upper, "HEARTBEAT") && !strings.Contains(upper, "_REPLY") {
		return answer
	}
	rest := answer
	for range 3 { // Models repeat a token, but an answer of nothing else must not take quadratic time.
		for _, pattern := range patterns() {
			rest = strings.TrimSpace(pattern.ReplaceAllString(rest, ""))
		}
	}
	words := strings.NewReplacer(HeartbeatOK, "", NoReply, "").Replace(rest)
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	if rest != answer && !strings.ContainsFunc(words, isAlphanumeric) {
		return ""
	}
	return rest
}

// StripPartialSilence is StripSilence for an unfinished answer: it also withholds what may become a token.
func StripPartialSilence(answer string) string {
	rest := strings.TrimRightFunc(answer, func(r rune) bool { return r == '_' || 'A' <= r && r <= 'Z' })
	tail := strings.TrimLeft(answer[len(rest):], "_")
	if strings.HasPrefix(HeartbeatOK, tail) || strings.HasPrefix(NoReply, tail) {
		return StripSilence(rest)
	}
	return StripSilence(answer)
}
