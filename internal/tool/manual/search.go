package manual

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/docs"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/words"
)

const (
	maxQuery = 400
	// An answer holds the best section, further ones up to maxShown and maxBytes, and the names of the next.
	maxShown = 3
	maxBytes = 7000
	maxNamed = 8
	// headingWeight is how many times a word of a heading counts.
	headingWeight = 4
)

// forMaintainers are pages that say nothing about using Vigil.
var forMaintainers = []string{"architecture.md", "figures.md"}

// section is the text under one heading.
type section struct {
	page, heading, text string
	counts              map[string]int
	length              int
}

func (s section) name() string { return s.page + "#" + s.heading }

var load = sync.OnceValue(func() (all []section) {
	pages, _ := fs.Glob(docs.Pages, "*.md") // What is built in cannot fail to be read.
	for _, page := range pages {
		if !slices.Contains(forMaintainers, page) {
			text, _ := docs.Pages.ReadFile(page)
			all = append(all, split(page, string(text))...)
		}
	}
	return all
})

// split cuts a page at its headings, but not at those of an example.
func split(page, text string) (sections []section) {
	fenced := false
	start := 0
	end := 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		if !fenced && strings.HasPrefix(line, "#") && end > start {
			sections = append(sections, newSection(page, text[start:end]))
			start = end
		}
		end += len(line)
	}
	sections = append(sections, newSection(page, text[start:]))
	parent := ""
	for i, s := range sections {
		if !strings.HasPrefix(s.text, "###") {
			parent = s.heading
		} else if slices.ContainsFunc(sections[:i], func(earlier section) bool {
			return earlier.heading == s.heading
		}) {
			sections[i].heading = parent + ", " + s.heading
		}
	}
	return sections
}

func newSection(page, text string) section {
	heading, _, _ := strings.Cut(text, "\n")
	s := section{
		page:    page,
		heading: strings.TrimSpace(strings.TrimLeft(heading, "#")),
		text:    strings.TrimSpace(text),
		counts:  map[string]int{},
	}
	weighted := text + strings.Repeat(" "+s.heading, headingWeight-1) + " " + strings.TrimSuffix(page, ".md")
	for _, term := range words.Terms(weighted) {
		s.counts[words.Stem(term)]++
		s.length++
	}
	return s
}

// search answers a query with the sections that fit it best, or else with the contents.
func search(all []section, query string) string {
	query = strings.TrimSpace(clip.Head(query, maxQuery))
	// A link in the docs writes a heading in lower case, with hyphens.
	if i := slices.IndexFunc(all, func(s section) bool {
		return slices.Equal(words.Query(s.name()), words.Query(query))
	}); i >= 0 && strings.Contains(query, "#") {
		return "[" + all[i].name() + "]\n" + all[i].text
	}
	ranked := rank(all, words.Keywords(query))
	var out strings.Builder
	if unknown := unknownWords(all, query); len(unknown) > 0 {
		fmt.Fprintf(&out, "The manual does not mention: %s.\n\n", strings.Join(unknown, ", "))
	}
	if len(ranked) == 0 {
		return out.String() + contents(all)
	}
	var others []string
	for i, s := range ranked[:min(len(ranked), maxShown+maxNamed)] {
		if i == 0 || i < maxShown && out.Len()+len(s.text) <= maxBytes {
			fmt.Fprintf(&out, "[%s]\n%s\n\n", s.name(), s.text)
		} else {
			others = append(others, s.name())
		}
	}
	if len(others) > 0 {
		out.WriteString("See also: " + strings.Join(others, "; "))
	}
	return strings.TrimSpace(out.String())
}

// unknownWords returns the query's keywords that no section holds, so that a near miss is not taken for an answer.
func unknownWords(all []section, query string) (unknown []string) {
	for word := range strings.FieldsSeq(query) {
		stems := words.Keywords(word)
		if len(stems) > 0 && len(rank(all, stems)) == 0 {
			unknown = append(unknown, word)
		}
	}
	return unknown
}

// rank orders the sections that hold any of the stems by BM25, with its usual constants.
func rank(all []section, stems []string) (found []section) {
	const k1, b = 1.2, 0.75
	mean := 0.0
	for _, s := range all {
		mean += float64(s.length) / float64(len(all))
	}
	scores := map[string]float64{}
	for _, term := range stems {
		holders := slices.DeleteFunc(slices.Clone(all), func(s section) bool { return s.counts[term] == 0 })
		rarity := math.Log(1 + (float64(len(all)-len(holders))+0.5)/(float64(len(holders))+0.5))
		for _, s := range holders {
			n := float64(s.counts[term])
			scores[s.name()] += rarity * n * (k1 + 1) / (n + k1*(1-b+b*float64(s.length)/mean))
		}
	}
	found = slices.DeleteFunc(slices.Clone(all), func(s section) bool { return scores[s.name()] == 0 })
	slices.SortStableFunc(found, func(x, y section) int { return cmp.Compare(scores[y.name()], scores[x.name()]) })
	return found
}

func contents(all []section) string {
	var out strings.Builder
	out.WriteString("The manual's contents. Ask for a section as PAGE#HEADING.")
	for i, s := range all {
		if i == 0 || s.page != all[i-1].page {
			fmt.Fprintf(&out, "\n%s: %s", s.page, s.heading)
		} else {
			out.WriteString("; " + s.heading)
		}
	}
	return out.String()
}
