package policy

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
)

// maxPages is how far a run may leaf on from a link that it was shown.
const maxPages = 50

// carriesNothingNew reports whether a URL can tell its host nothing that a stranger has chosen: it is a link as it was
// shown, the next page of one, or an earlier lookup with other words of the owner's in it.
func (c checkpoint) carriesNothingNew(link, host string) (bool, error) {
	steps, stepsErr := c.run.DB.StepsMentioning(c.run.Run, address.WithoutPort(host))
	typed, typedErr := c.typed(host)
	task, taskErr := c.task()
	allowed, allowedErr := store.AllowedLookups.Get(c.run.DB, c.hostScope())
	if err := cmp.Or(stepsErr, typedErr, taskErr, allowedErr); err != nil {
		return false, err
	}
	h := linkHistory{steps: steps, typed: typed + "\n" + task, tried: map[string]bool{}}
	link = strings.TrimSpace(link)
	if h.leadsTo(link, maxPages) {
		return true, nil
	}
	if !repeatsLookup(link, task, append(allowed, slices.DeleteFunc(h.requested(true), h.wasTyped)...)) {
		return false, nil
	}
	denied, err := doubted(c.run.DB)
	return !coversAny(host, denied), err
}

// linkHistory is what a run and its chat have seen and written of one host.
type linkHistory struct {
	steps []store.Step
	// typed holds the owner's own messages and the task.
	typed string
	tried map[string]bool
}

// leadsTo reports whether a link was shown, or comes after one that was, with no page left out on the way.
// A jump could spell out a number.
func (h linkHistory) leadsTo(link string, pages int) bool {
	if pages < 0 || h.tried[link] {
		return false
	}
	h.tried[link] = true
	return h.wasShown(link) || slices.ContainsFunc(pagesBefore(link), func(before string) bool {
		return h.wasShown(before) || slices.Contains(h.requested(false), before) && h.leadsTo(before, pages-1)
	})
}

// wasShown reports whether a URL appeared whole in outside content or the owner's words. A URL that the model wrote
// first, while exposed, does not count, because a tool may merely have echoed it. One that it wrote before it was
// exposed does count, as in the task for a child.
func (h linkHistory) wasShown(link string) bool {
	if h.wasTyped(link) {
		return true
	}
	for _, step := range h.steps {
		if step.Details.Verbatim && holdsWord(step.Message.Text, link) {
			return true
		}
		for _, call := range step.Message.Calls {
			for _, arg := range argumentsOf(call.Args) {
				if strings.Contains(decoded(arg.value), decoded(link)) {
					return step.Details.Exposure == "" && holdsWord(arg.value, link)
				}
			}
		}
	}
	return false
}

// wasTyped allows for a link that the owner wrote without its scheme.
func (h linkHistory) wasTyped(link string) bool {
	bare := strings.TrimPrefix(strings.TrimPrefix(link, "https://"), "http://")
	startsWord := func(word string) bool { return strings.HasPrefix(word, bare) && holdsWord(word, bare) }
	return holdsWord(h.typed, link) && bare != link || slices.ContainsFunc(strings.Fields(h.typed), startsWord)
}

// requested lists the links that the model has asked for, or only those from before it was exposed.
func (h linkHistory) requested(unexposed bool) (links []string) {
	for _, step := range h.steps {
		for _, call := range step.Message.Calls {
			for _, arg := range argumentsOf(call.Args) {
				if arg.isLink() && (!unexposed || step.Details.Exposure == "") {
					links = append(links, arg.value)
				}
			}
		}
	}
	return links
}

var (
	pathStart  = regexp.MustCompile(`^(\w+://)?[^/?#]*`)
	pageNumber = regexp.MustCompile(`\b[1-9]\d{0,3}\b`)
	// firstPage matches what a link gains on the way to its second page, or its first.
	firstPage = regexp.MustCompile(`([?&](page|p|paged)=|/page/)[12]/?$`)
)

// pagesBefore returns the links of which a link could be the next page.
func pagesBefore(link string) (before []string) {
	if at := firstPage.FindStringIndex(link); at != nil {
		before = append(before, link[:at[0]], link[:at[0]]+"/")
	}
	site := pathStart.FindString(link)
	path := link[len(site):]
	for _, at := range pageNumber.FindAllStringIndex(path, 8) {
		n, _ := strconv.Atoi(path[at[0]:at[1]]) // The pattern matches only digits.
		before = append(before, site+path[:at[0]]+strconv.Itoa(n-1)+path[at[1]:])
	}
	return before
}

var urlPart = regexp.MustCompile(`[^/?&=#]+|.`)

// repeatsLookup reports whether a link is one of some lookups, but for parts that are words from the task, as for
// the weather in a second town. A lookup is a URL that an owner has allowed, or that the model made up before it was
// exposed. A link that the owner pasted is none.
func repeatsLookup(link, task string, lookups []string) bool {
	site := pathStart.FindString(link)
	parts := urlPart.FindAllString(link[len(site):], -1)
	said := " " + strings.Join(wordsOf(task), " ") + " "
	return slices.ContainsFunc(lookups, func(earlier string) bool {
		was := urlPart.FindAllString(strings.TrimPrefix(earlier, site), -1)
		if pathStart.FindString(earlier) != site || len(was) != len(parts) {
			return false
		}
		for i := range parts {
			if parts[i] != was[i] && !strings.Contains(said, " "+decoded(parts[i])+" ") {
				return false
			}
		}
		return true
	})
}

func decoded(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		text = plain
	}
	return strings.ToLower(text)
}

// holdsWord reports whether a text holds some words whole. A part of a URL would not do: where it is cut can
// spell out a secret.
func holdsWord(text, word string) bool {
	continues := func(r rune) bool { return r < unicode.MaxLatin1 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from+i])
		after, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[from+i+len(word):], ".,;:!?/#&=%+_~@-"))
		if !continues(before) && !continues(after) {
			return true
		}
		from += i + 1
	}
	return false
}
