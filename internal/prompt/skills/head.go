package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/titanous/json5"
	"go.yaml.in/yaml/v3"

	"github.com/vigil/vigil/internal/text/lazy"
)

// head is what the start of a SKILL.md says.
type head struct {
	name, description string
	manual            bool
	// metadata is still YAML or JSON5.
	metadata string
}

var (
	keyLine = lazy.Regexp(`^["']?([\w-]+)["']?[ \t]*:`)
	// quotedOrComment matches JSON5's strings and comments, in which a brace means nothing.
	quotedOrComment = lazy.Regexp(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//[^\n]*|/\*.*?\*/`)
	htmlComment     = lazy.Regexp(`(?s)<!--.*?-->`)
)

func parseHead(text string) (head, error) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
	front, body, err := splitFrontMatter(text)
	if err != nil {
		return head{}, err
	}
	fields, err := splitFields(front)
	if err != nil {
		return head{}, err
	}
	h := head{name: scalar(fields["name"]), description: scalar(fields["description"]), metadata: fields["metadata"]}
	manual, _, _ := strings.Cut(strings.ToLower(scalar(fields["disable-model-invocation"])), " ")
	h.manual = slices.Contains([]string{"true", "yes", "on", "1"}, manual)
	if h.description == "" {
		h.description = firstParagraph(body)
	}
	return h, nil
}

func splitFrontMatter(text string) (front, body string, err error) {
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text, nil
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return rest[:end], rest[end+len(line):], nil
		}
		end += len(line)
	}
	return "", "", fmt.Errorf("its front matter has no closing --- within %d KiB", maxHead>>10)
}

// splitFields returns the source of each top-level value. Much front matter in use is not valid YAML as a whole,
// so values are read one by one, and only those that matter.
func splitFields(front string) (map[string]string, error) {
	fields := map[string]string{}
	if strings.HasPrefix(strings.TrimSpace(front), "{") {
		var values map[string]json.RawMessage
		if err := decode(front, &values); err != nil {
			return nil, errors.New("its front matter is not valid JSON or YAML: " + err.Error())
		}
		for key, value := range values {
			fields[strings.ToLower(key)] = string(value)
		}
		return fields, nil
	}
	key, margin := "", ""
	for line := range strings.Lines(front) {
		if key == "" {
			margin = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		line = strings.TrimPrefix(line, margin)
		if match := keyLine().FindStringSubmatch(line); match != nil && !openBrace(fields[key]) {
			key = strings.ToLower(match[1])
			fields[key] = line[len(match[0]):]
		} else if !strings.HasPrefix(line, "#") {
			fields[key] += line
		}
	}
	return fields, nil
}

// openBrace reports whether a value is JSON5 that has yet to end, whose keys need not be indented.
func openBrace(value string) bool {
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		return false
	}
	bare := quotedOrComment().ReplaceAllString(value, "")
	return strings.Count(bare, "{") > strings.Count(bare, "}")
}

// scalar reads quoted and block text as YAML does. Other text is taken as typed, colons and #channels included.
func scalar(source string) string {
	text := strings.TrimSpace(source)
	if text != "" && strings.Contains(`"'|>`, text[:1]) {
		var value string
		if decode(text, &value) == nil {
			return strings.TrimSpace(value)
		}
	}
	return text
}

// decode reads JSON5 or YAML into a value with json tags.
func decode(source string, into any) error {
	var value any
	if json5.Unmarshal([]byte(source+"\n"), &value) != nil { // The line's end closes a last comment.
		if err := yaml.Unmarshal([]byte(source), &value); err != nil {
			return err
		}
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func firstParagraph(body string) string {
	var paragraph strings.Builder
	for line := range strings.Lines(htmlComment().ReplaceAllString(body, "")) {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' {
			paragraph.WriteString(line)
		} else if paragraph.Len() > 0 {
			break
		}
	}
	return paragraph.String()
}
