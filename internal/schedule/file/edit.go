package file

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/lazy"
)

// Edit is a change to the lines of one order.
type Edit struct {
	// Line and Last are the order's first and last line.
	Line, Last int
	// Text replaces the order's words, unless it is empty.
	Text string
	// Options are written by name, as in {"schedule": "daily at 8", "until": "until 2030-01-05"}.
	// The names are the options' first words. An empty text takes the option out.
	// Options that are not named stay as they were spelled.
	Options map[string]string
	// AsItem makes one list item of lines that are something else.
	AsItem bool
	// Remove takes the lines out, and Tick leaves a ticked item in their place.
	Remove, Tick bool
}

var (
	lineEnd     = lazy.Regexp(`\r\n|\r|\n`)
	trailer     = lazy.Regexp(`(?:\s*<!--.*-->)?\s*$`)
	intervalKey = lazy.Regexp(`(?im)^([\s*+-]*interval:[ \t]*).*$`)
	itemMarker  = sync.OnceValue(func() *regexp.Regexp {
		const (
			space    = `[\s\p{Zs}]`
			markdown = `(?:[-*+]|\d+[.)])` + space + `+`
			typed    = `[-•◦▪●○‣·⁃–—☐\x{f0b7}]` + space + `*`
			checkbox = `\[ ?\]` + space + `+`
		)
		return regexp.MustCompile(`^` + space + `*(?:` + markdown + `|` + typed + `)?(?:` + checkbox + `)?`)
	})
)

// Apply returns the file with the edit made. All other bytes, the encoding and the kind of line end stay as they are.
// Markdown gives a line its meaning from those around it, so a caller should parse the result and check it.
func (e Edit) Apply(data []byte) ([]byte, error) {
	codec := encoding.Nop
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) {
		codec = textunicode.UTF16(textunicode.LittleEndian, textunicode.IgnoreBOM)
	} else if bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		codec = textunicode.UTF16(textunicode.BigEndian, textunicode.IgnoreBOM)
	}
	decoded, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	text := strings.TrimPrefix(string(decoded), "\ufeff")
	mark := string(decoded[:len(decoded)-len(text)])
	// Line n lies between ends[n-1] and ends[n].
	ends := slices.Concat([][]int{{0, 0}}, lineEnd().FindAllStringIndex(text, -1), [][]int{{len(text), len(text)}})
	if e.Line < 1 || e.Last < e.Line || e.Last >= len(ends) {
		return nil, errors.New("the file has no such lines")
	}
	start, end := ends[e.Line-1][1], ends[e.Last][0]
	if e.Remove {
		return codec.NewEncoder().Bytes([]byte(mark + text[:start] + text[ends[e.Last][1]:]))
	}
	newline := "\n"
	if near := ends[min(e.Line, len(ends)-2)]; near[1] > near[0] {
		newline = text[near[0]:near[1]]
	}
	order := e.rewrite(lineEnd().ReplaceAllString(text[start:end], "\n"))
	return codec.NewEncoder().Bytes([]byte(mark + text[:start] + strings.ReplaceAll(order, "\n", newline) + text[end:]))
}

func (e Edit) rewrite(order string) string {
	marker := itemMarker().FindString(order)
	body, margin := order[len(marker):], marker[:indentation(marker)]
	if e.Tick {
		return margin + "- [x] " + strings.ReplaceAll(body, "\n", "\n  ")
	}
	key, _ := when.CutKey(body)
	if isEntryKey(key) && intervalKey().MatchString(order) { // An entry of OpenClaw's has only its interval changed.
		return intervalKey().ReplaceAllString(order, "${1}"+strings.TrimPrefix(e.Options["schedule"], "every "))
	}
	head, written, tail := splitOrder(body)
	if e.AsItem {
		marker = margin + "- "
	}
	if e.Text != "" {
		nest := "\n" + margin + strings.Repeat(" ", max(2, bulletWidth(marker[len(margin):])))
		first, more, _ := strings.Cut(lineEnd().ReplaceAllString(strings.TrimSpace(e.Text), "\n"), "\n")
		head = first
		tail, _, _ = strings.Cut(tail, "\n") // A comment stays.
		for line := range strings.Lines(more) {
			if line = strings.TrimSuffix(line, "\n"); line == "" {
				tail += "\n"
			} else {
				tail += nest + line
			}
		}
	}
	var parts []string
	if text := e.Options["schedule"]; text != "" && !hasOption(written, "schedule") {
		written = slices.Insert(written, 0, when.Option{Name: "schedule", Text: text})
	}
	for _, name := range slices.Sorted(maps.Keys(e.Options)) {
		if !hasOption(written, name) {
			written = append(written, when.Option{Name: name})
		}
	}
	for _, opt := range written {
		if text, changed := e.Options[opt.Name]; changed {
			opt.Text = text
		}
		if opt.Text != "" {
			parts = append(parts, opt.Text)
		}
	}
	if parts != nil {
		head += " (" + strings.Join(parts, ", ") + ")"
	}
	return marker + head + tail
}

func hasOption(options []when.Option, name string) bool {
	return slices.ContainsFunc(options, func(o when.Option) bool { return o.Name == name })
}

// splitOrder cuts an order as it was typed around its options, or around the place for them.
func splitOrder(order string) (head string, options []when.Option, tail string) {
	typed := strings.NewReplacer("（", "(", "）", ")", "\u00a0", " ", "\u202f", " ")
	ends := paragraphEnds(order)
	for i, end := range slices.Backward(ends) {
		end = trailer().FindStringIndex(order[:end])[0]
		if i == len(ends)-1 {
			head, tail = order[:end], order[end:]
		}
		for _, spelling := range []string{order[:end], typed.Replace(order[:end])} {
			if rest, found, _ := when.CutOptions(spelling); found != nil {
				return rest, found, order[end:]
			}
		}
	}
	return head, nil, tail
}
