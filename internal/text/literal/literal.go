// Package literal reads a value as models write it in place of JSON: with Python's quotes and constants,
// Gemma's string marks, bare keys, raw line breaks or a trailing comma. It never completes a value that breaks off.
package literal

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const maxDepth = 64

var (
	constants = map[string]any{"true": true, "True": true, "false": false, "False": false, "null": nil, "None": nil}
	// A string in one of Gemma's marks has no escapes. Longer quotes come first.
	quotes = []string{`<|"|>`, "<escape>", `"""`, "'''", `"`, "'"}
)

// JSON returns the JSON for a text that is one value and nothing else.
func JSON(text string) (json.RawMessage, bool) {
	text = strings.TrimSpace(text)
	if json.Valid([]byte(text)) {
		return json.RawMessage(text), true
	}
	value, rest, ok := Read(text)
	if !ok || rest != "" {
		return nil, false
	}
	data, err := json.Marshal(value)
	return data, err == nil
}

// Read returns the value that text starts with, and what follows it. Numbers are json.Number.
// If it fails, rest is where it stopped.
func Read(text string) (value any, rest string, ok bool) {
	r := reader{rest: text}
	value, ok = r.value(0)
	return value, r.rest, ok
}

// Keywords is Read for a function's named arguments, such as (path="a", limit=2).
func Keywords(text string) (args map[string]any, rest string, ok bool) {
	r := reader{rest: text}
	if !r.take("(") {
		return nil, text, false
	}
	args, ok = r.fields(")", 0)
	return args, r.rest, ok
}

type reader struct{ rest string }

func (r *reader) take(token string) (ok bool) {
	r.rest, ok = strings.CutPrefix(strings.TrimLeftFunc(r.rest, unicode.IsSpace), token)
	return ok
}

func (r *reader) value(depth int) (any, bool) {
	switch {
	case depth > maxDepth:
		return nil, false
	case r.take("{"):
		return r.fields("}", depth)
	case r.take("["):
		items := []any{}
		ok := r.sequence("]", func() bool {
			item, ok := r.value(depth + 1)
			items = append(items, item)
			return ok
		})
		return items, ok
	}
	if quote := r.quote(); quote != "" {
		return r.text(quote)
	}
	word := r.word()
	if constant, ok := constants[word]; ok {
		return constant, true
	}
	return json.Number(word), json.Valid([]byte(word))
}

func (r *reader) fields(end string, depth int) (map[string]any, bool) {
	fields := map[string]any{}
	return fields, r.sequence(end, func() bool {
		var key string
		if quote := r.quote(); quote != "" {
			key, _ = r.text(quote)
		} else {
			key = r.word()
			if key == "" {
				return false
			}
		}
		if !r.take(":") && !r.take("=") {
			return false
		}
		value, ok := r.value(depth + 1)
		fields[key] = value
		return ok
	})
}

func (r *reader) sequence(end string, item func() bool) bool {
	for !r.take(end) {
		if !item() {
			return false
		}
		if !r.take(",") {
			return r.take(end)
		}
	}
	return true
}

func (r *reader) word() string {
	rest := strings.TrimLeftFunc(r.rest, func(c rune) bool {
		return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("_-+.", c)
	})
	word := r.rest[:len(r.rest)-len(rest)]
	r.rest = rest
	return word
}

func (r *reader) quote() string {
	for _, quote := range quotes {
		if r.take(quote) {
			return quote
		}
	}
	return ""
}

func (r *reader) text(quote string) (string, bool) {
	var text strings.Builder
	for r.rest != "" {
		if rest, closed := strings.CutPrefix(r.rest, quote); closed {
			r.rest = rest
			return text.String(), true
		}
		if r.rest[0] == '\\' && quote[0] != '<' && len(r.rest) > 1 {
			text.WriteRune(r.escape())
			continue
		}
		text.WriteByte(r.rest[0])
		r.rest = r.rest[1:]
	}
	return "", false
}

// escape reads what follows a backslash. As in Python, a backslash that starts no escape stands for itself.
func (r *reader) escape() rune {
	if i := strings.IndexByte(`"'\/nrtbf`, r.rest[1]); i >= 0 {
		r.rest = r.rest[2:]
		return rune("\"'\\/\n\r\t\b\f"[i])
	}
	c, ok := r.codeUnit()
	if !ok {
		r.rest = r.rest[1:]
		return '\\'
	}
	if utf16.IsSurrogate(c) {
		low, _ := r.codeUnit()
		return utf16.DecodeRune(c, low)
	}
	return c
}

func (r *reader) codeUnit() (rune, bool) {
	const size = len(`\u0000`)
	if len(r.rest) < size || !strings.HasPrefix(r.rest, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(r.rest[2:size], 16, 16)
	if err == nil {
		r.rest = r.rest[size:]
	}
	return rune(unit), err == nil
}
