package policy

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/pkg/agent"
)

// An exposed run's wording of a fact is never kept unasked, for it may add an order or drop a "never". If the fact is
// about something that the owner has just said, their own sentence is kept in its place.

// maxSaying is the most bytes of the owner's that are kept as one fact.
const maxSaying = 600

// rememberVerbs ask to keep a fact. In a language that is not here, the fact has to keep to the owner's words.
const rememberVerbs = `(?:remember|keep in mind|note that|merke? dir|recuerda|retiens|souviens-toi|ricorda|` +
	`lembre-se|onthoud|запомни|记住)`

var (
	asksToRemember = lazy.Regexp(`(?i)` + rememberVerbs)
	// leadIn matches the request itself, and another one before it, as in "call Bo, and remember that".
	leadIn = lazy.Regexp(
		`(?i)^(?:.*, and )?(?:please |also )*` + rememberVerbs + `[,:]? (?:that |dass |que |che |dat |что )?`)
	sentence = regexp.MustCompile(`(?m).+?(?:[.!?]+\s+|[。！？]|$)`)
)

// sayingFor returns the part of a message that a fact is about: from the first sentence that shares a word with it to
// the last. It is empty unless the message asks to remember something, or the fact keeps to its words.
func sayingFor(fact, message string) string {
	if !asksToRemember().MatchString(message) && !paraphrases(fact, message) {
		return ""
	}
	telling := slices.DeleteFunc(wordsOf(fact), func(w string) bool {
		return len(w) < 3 || slices.Contains(fillers, w)
	})
	tells := func(said string) bool {
		return slices.ContainsFunc(telling, func(w string) bool { return sameWord(said, w) })
	}
	start, end := len(message), 0
	for _, at := range sentence.FindAllStringIndex(message, -1) {
		if slices.ContainsFunc(wordsOf(message[at[0]:at[1]]), tells) {
			start, end = min(start, at[0]), at[1]
		}
	}
	if start >= end {
		return ""
	}
	saying := strings.Join(strings.Fields(message[start:end]), " ")
	if rest := leadIn().ReplaceAllString(saying, ""); slices.ContainsFunc(wordsOf(rest), tells) {
		saying = rest
	}
	if len(saying) > maxSaying {
		return ""
	}
	return saying
}

// factDeed is the deed of a write to one file, which may add a fact, drop one, or do both.
func (c checkpoint) factDeed(t agent.Traits) (d deed, err error) {
	d.subject = file
	if t.Keeps != "" {
		typed, err := c.run.DB.TypedIn(c.run.Root)
		if err != nil {
			return d, err
		}
		d.saying = sayingFor(t.Keeps, strings.Join(typed, "\n"))
		if d.ownWords, err = c.areOwnWords(d.saying); err != nil || !d.ownWords {
			return d, err
		}
	}
	if t.Drops != "" {
		d.ownWords, err = c.areOwnWords(t.Drops)
	}
	return d, err
}

// inOwnWords hands a call the saying that the gate has admitted in place of its fact.
func (c checkpoint) inOwnWords(tool agent.Tool) agent.Tool {
	quoting := tool
	quoting.Run = func(ctx context.Context, args json.RawMessage) (agent.Result, error) {
		if saying, found := c.sayings.LoadAndDelete(agent.InvocationFrom(ctx).Key()); found {
			text, _ := saying.(string)
			ctx = run.WithSaying(ctx, text)
		}
		return tool.Run(ctx, args)
	}
	return quoting
}
