package policy

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
)

var (
	// longNumber matches six digits or more, in groups or not, as in a sign-in code, a card or a passport.
	longNumber = lazy.Regexp(`\p{Nd}(?:[ -]?\p{Nd}){5,}`)
	date       = lazy.Regexp(`\b(?:(?:19|20)\d\d-[01]\d-[0-3]\d(?:T|\b)|[0-3]\d-[0-3]\d-(?:19|20)\d\d\b)`)
	// idKey matches the parameters that point at something of the service's own, such as a thread.
	idKey     = regexp.MustCompile(`(?i:(^|_)(ids?|ts))$|[a-z]I[dD]s?$`)
	ungrouped = strings.NewReplacer(" ", "", "-", "")
)

// holdsLongNumber reports whether a call would tell its recipients a long number that is not in the task.
// It sees only digits, so it misses a number that the model has been told to disguise.
func holdsLongNumber(args json.RawMessage, task string) bool {
	typed := ungrouped.Replace(task)
	for _, arg := range argumentsOf(args) {
		if recipientKey().MatchString(arg.parameter) || idKey.MatchString(arg.parameter) {
			continue
		}
		for _, number := range longNumber().FindAllString(date().ReplaceAllString(arg.value, "/"), -1) {
			if !strings.Contains(typed, ungrouped.Replace(number)) {
				return true
			}
		}
	}
	return false
}
