package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	maxJSONDepth = 100
	// A value longer than longValue is indented, so that a watch's diff of two versions is a few lines.
	longValue = 200
)

var dottedPath = lazy.Regexp(`^[\pL\pN_-]+(\.[\pL\pN_-]+)*$`)

// parsePath takes RFC 9535, with or without its "$", and plain names and numbers between dots.
func parsePath(text string) (*jsonpath.Path, error) {
	if plain := strings.TrimPrefix(strings.TrimPrefix(text, "$"), "."); dottedPath().MatchString(plain) {
		var segments []*spec.Segment
		for name := range strings.SplitSeq(plain, ".") {
			either := []spec.Selector{spec.Name(name)}
			if index, err := strconv.Atoi(name); err == nil {
				either = append(either, spec.Index(index))
			}
			segments = append(segments, spec.Child(either...))
		}
		return jsonpath.New(spec.Query(true, segments...)), nil
	}
	switch {
	case strings.HasPrefix(text, "$"):
	case strings.HasPrefix(text, "."), strings.HasPrefix(text, "["):
		text = "$" + text
	default:
		text = "$." + text
	}
	return jsonpath.Parse(text)
}

func selectJSON(text, selector string) (string, error) {
	path, err := parsePath(selector)
	if err != nil {
		return "", fmt.Errorf("is not a JSON path such as $.items[0].price, and the content is JSON: %w", err)
	}
	var root any
	in := json.NewDecoder(strings.NewReader(text))
	in.UseNumber()
	if err := in.Decode(&root); err != nil || !isShallow(root, maxJSONDepth) {
		return "", fmt.Errorf("cannot search JSON that is nested more than %d deep", maxJSONDepth)
	}
	found := path.SelectLocated(root)
	if len(found) == 0 && !leadsToCollection(path, root) {
		return "", ErrNoMatch
	}
	found.Sort() // An object's members come in any order.
	var lines strings.Builder
	for value := range found.Nodes() {
		lines.WriteString(formatJSON(value))
		if lines.Len() > maxBody {
			return "", fmt.Errorf("finds more than %d MiB", maxBody>>20)
		}
	}
	return strings.TrimSuffix(lines.String(), "\n"), nil
}

// leadsToCollection tells why a path found nothing: true means an empty list or a strict filter, and false a path that
// is wrong.
func leadsToCollection(path *jsonpath.Path, root any) bool {
	segments := path.Query().Segments()
	for i, segment := range segments {
		if len(spec.Query(true, segments[:i+1]...).Select(root, root)) > 0 {
			continue
		}
		return slices.ContainsFunc(segment.Selectors(), func(s spec.Selector) bool {
			switch s.(type) {
			case *spec.FilterSelector, spec.WildcardSelector, spec.SliceSelector:
				return slices.ContainsFunc(spec.Query(true, segments[:i]...).Select(root, root), isCollection)
			}
			return false
		})
	}
	return false
}

func isCollection(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

func isShallow(value any, levels int) bool {
	members, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		members = slices.Collect(maps.Values(object))
	}
	return levels >= 0 && !slices.ContainsFunc(members, func(member any) bool { return !isShallow(member, levels-1) })
}

func formatJSON(value any) string {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	_ = out.Encode(value)
	if text.Len() > longValue { // What was decoded can be encoded.
		text.Reset()
		out.SetIndent("", " ")
		_ = out.Encode(value)
	}
	return text.String()
}
