package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxProblems = 20
	// maxName is the longest id, and the most of any name that a message repeats.
	maxName = 64
	// A name that is longer than maxWord and resembles no valid one may be a secret in the wrong place.
	maxWord = 20
)

// problems collects what is wrong with one file, so that its owner can fix it all in one go.
type problems struct {
	file string
	text []byte
	// offsets says where in text each path, such as "models[0].name", was written.
	offsets map[string]int
	found   []error
}

func (p *problems) add(path, format string, args ...any) {
	if p.full() {
		return
	}
	where := fmt.Sprintf("%s: line %d: ", p.file, p.line(path))
	if path != "" {
		where += path + ": "
	}
	p.found = append(p.found, errors.New(where+fmt.Sprintf(format, args...)))
}

func (p *problems) full() bool { return len(p.found) == maxProblems }

func (p *problems) err() error { return errors.Join(p.found...) }

// line finds path, or for a key that was left out, the nearest thing around it.
func (p *problems) line(path string) int {
	offset, written := p.offsets[path]
	if !written && path != "" {
		return p.line(path[:max(0, strings.LastIndexAny(path, ".["))])
	}
	return 1 + bytes.Count(p.text[:offset], []byte("\n"))
}

// oneOf reports a name that is not among the valid ones, with the nearest that is.
func (p *problems) oneOf(path, kind, name string, valid []string) bool {
	if slices.Contains(valid, name) {
		return true
	}
	if p.full() || len(valid) == 0 {
		p.add(path, "unknown %s", kind)
		return false
	}
	name = fmt.Sprintf("%.*s", maxName, name)
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(name)/2) {
		p.add(path, "unknown %s %q; did you mean %q?", kind, name, nearest)
		return false
	}
	if len(name) > maxWord {
		name = fmt.Sprintf("%.6s…", name)
	}
	p.add(path, "unknown %s %q; the nearest is %q, of: %.400s", kind, name, nearest, strings.Join(valid, ", "))
	return false
}

func item(path string, index int) string { return fmt.Sprintf("%s[%d]", path, index) }
