package file

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/schedule/when"
)

// An entry is one task of OpenClaw's "tasks:" block.
type entry struct {
	line, last int
	fields     map[string]string
}

// cutEntries reads and blanks the "tasks:" block that starts at lines[start], if one does.
// The block looks like YAML, but OpenClaw reads it by line, so files hold unquoted colons that YAML refuses.
func cutEntries(lines []string, start int) (entries []entry) {
	if !strings.EqualFold(strings.TrimSpace(lines[start]), "tasks:") {
		return nil
	}
	end := start + 1
	for ; end < len(lines); end++ {
		bare := strings.TrimSpace(lines[end])
		width := bulletWidth(bare)
		key, value := when.CutKey(bare[width:])
		known := isEntryKey(key)
		switch {
		case bare == "":
			continue
		case width > 0 && known:
			entries = append(entries, entry{line: end + 1, fields: map[string]string{}})
		case entries == nil:
			return nil
		case !known && indentation(lines[end]) == 0:
			clear(lines[start:end])
			return entries
		}
		more := []string{value}
		if strings.Trim(value, "|>+-") == "" {
			more = nil
		}
		column := indentation(lines[end]) + width
		for end+1 < len(lines) && continuesValue(lines[end+1], column) {
			end++
			more = append(more, strings.TrimSpace(lines[end]))
		}
		entries[len(entries)-1].last = end + 1
		entries[len(entries)-1].fields[key] = scalar(strings.TrimSpace(strings.Join(more, "\n")))
	}
	if entries != nil {
		clear(lines[start:end])
	}
	return entries
}

func isEntryKey(key string) bool { return slices.Contains([]string{"name", "interval", "prompt"}, key) }

func continuesValue(line string, keyColumn int) bool {
	key, _ := when.CutKey(line)
	return line == "" || indentation(line) > keyColumn && key != "interval" && key != "prompt"
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func scalar(value string) string {
	if text, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		return text
	}
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if inner, ok := strings.CutPrefix(value, quotes[0]); ok && strings.HasSuffix(inner, quotes[1]) {
			return strings.TrimSuffix(inner, quotes[1])
		}
	}
	return value
}

func (p *reader) addEntry(e entry) {
	interval, _, _ := strings.Cut(e.fields["interval"], " #")
	if _, isNumber := when.ParseNumber(interval); isNumber {
		interval += "m"
	}
	if interval == "" || strings.TrimSpace(e.fields["prompt"]) == "" {
		p.report(e.line, `an entry under "tasks:" needs both "interval:" and "prompt:"`)
		return
	}
	schedule, err := when.ParseSchedule("every " + interval)
	if err != nil {
		p.report(e.line, err.Error())
		return
	}
	options := &when.Options{Schedule: schedule}
	name := strings.Join(strings.Fields(e.fields["name"]), " ")
	p.add(*options, Order{Text: e.fields["prompt"], Heading: name, Line: e.line})
	text := "- " + strings.ReplaceAll(strings.TrimPrefix(name+": ", ": ")+e.fields["prompt"], "\n", "\n  ")
	shown := Block{Kind: OrderBlock, Line: e.line, Last: e.last, Text: text, Timed: true}
	p.addBlock(shown, scope{written: options, options: options})
}
