package file

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/schedule/when"
)

const (
	maxFileBytes = 256 << 10
	maxOrders    = 500
	maxNesting   = 32

	picoClawMarker = "add your heartbeat tasks below this line"
)

// load turns the file into plain Markdown lines. What is not for the model is blanked, so each line keeps its number.
func (p *reader) load(data []byte) (ok bool) {
	if len(data) > maxFileBytes {
		const problem = "the file is larger than %d KiB, so nothing in it runs; move long notes to another file"
		p.report(1, fmt.Sprintf(problem, maxFileBytes>>10))
		return false
	}
	data, _, err := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	if err != nil || slices.Contains(data, 0) {
		p.report(1, "the file is not text, so nothing in it runs; save it as UTF-8")
		return false
	}
	typed := strings.NewReplacer(
		"\r\n", "\n", "\r", "\n",
		"\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u3000", " ",
		"\u200b", "", "\ufeff", "",
		"（", "(", "）", ")",
	)
	p.lines = strings.Split(typed.Replace(string(data)), "\n")
	p.dropFrontMatter()
	p.tidy()
	for i, line := range p.lines {
		if nesting(line) > maxNesting {
			const problem = "lists and quotes are nested more than %d deep, so nothing in the file runs; flatten them"
			p.report(i+1, fmt.Sprintf(problem, maxNesting))
			return false
		}
	}
	return true
}

func (p *reader) dropFrontMatter() {
	start := slices.IndexFunc(p.lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || strings.TrimSpace(p.lines[start]) != "---" {
		return
	}
	keyed := false
	for i := start + 1; i < len(p.lines); i++ {
		line := strings.TrimSpace(p.lines[i])
		key, _ := when.CutKey(line)
		switch {
		case line == "---" || line == "...":
			clear(p.lines[:i+1])
			return
		case key == "tasks", !keyed && line != "" && line[0] != '#' && (key == "" || strings.Contains(key, " ")):
			return // The dashes were a rule, or they frame orders.
		}
		keyed = keyed || key != "" && line[0] != '#'
	}
}

// tidy removes comments and PicoClaw's preamble, and makes Markdown lists of the lists that people type.
func (p *reader) tidy() {
	var fence, indent string
	var fenceLine, commentLine, preamble int
	inList := false
	for i, line := range p.lines {
		if fence != "" {
			bare := strings.TrimSpace(line)
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
				fence = ""
			}
			p.lines[i] = strings.TrimPrefix(line, indent)
			continue
		}
		line, commentLine = dropComments(line, i+1, commentLine)
		line = strings.TrimRight(line, " \t")
		bare := strings.TrimLeft(line, " \t")
		margin := line[:len(line)-len(bare)]
		bare = plainBullet(bare)
		isItem := bulletWidth(bare) > 0
		if bare != "" && (!inList || !strings.HasPrefix(margin, indent) || margin == indent) {
			continuesItem := inList && margin == indent && bare[0] != '#' && p.lines[i-1] != ""
			if continuesItem && !isItem && bare[0] != '>' && startsOrder(p.lines[i-1], bare) {
				bare = "- " + bare // It is an order of its own, typed without the dash.
			}
			inList = isItem || continuesItem
			indent = margin
		}
		p.lines[i] = strings.TrimPrefix(margin, indent) + bare // A list may be indented as a whole.
		if fence = fenceOf(bare[bulletWidth(bare):]); fence != "" {
			fenceLine = i + 1
		} else if rest, found := cutPicoClawMarker(bare); found {
			preamble = i
			p.lines[i] = rest
			inList = false
		}
	}
	clear(p.lines[:preamble])
	if commentLine > 0 {
		p.report(commentLine, `this comment is never closed, so it hides the rest of the file; add "-->"`)
	} else if fence != "" {
		p.report(fenceLine, "this code fence is never closed, so it hides what follows; add "+fence[:3])
	}
}

// startsOrder reports whether a line that Markdown would join to the item above is surely no part of it:
// it ends in options, and the line above has its own or is ticked.
func startsOrder(above, line string) bool {
	endsInOptions := func(line string) bool {
		rest, options, _ := when.CutOptions(line)
		return options != nil && rest != ""
	}
	isTicked := bulletWidth(above) > 0 && block{lines: []string{above}}.itemText() == ""
	return endsInOptions(line) && (isTicked || endsInOptions(above))
}

// cutPicoClawMarker returns what follows the sentence that ends PicoClaw's preamble, if line starts with it.
func cutPicoClawMarker(line string) (rest string, found bool) {
	line = strings.TrimLeft(line, "#*_> ")
	if len(line) < len(picoClawMarker) || !strings.EqualFold(line[:len(picoClawMarker)], picoClawMarker) {
		return "", false
	}
	return strings.TrimLeft(line[len(picoClawMarker):], ":.*_ "), true
}

// dropComments removes the comments of line n. open is the line on which an unfinished comment began, or 0.
func dropComments(line string, n, open int) (string, int) {
	var kept strings.Builder
	masked := when.MaskCode(line)
	for at := 0; ; {
		if open > 0 {
			end := strings.Index(line[at:], "-->")
			if end < 0 {
				return kept.String(), open
			}
			at += end + len("-->")
		}
		start := strings.Index(masked[at:], "<!--")
		if start < 0 {
			return kept.String() + line[at:], 0
		}
		kept.WriteString(line[at : at+start])
		at, open = at+start+len("<!"), n
	}
}

func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		if info := strings.TrimLeft(line, mark); len(line)-len(info) >= 3 && !strings.Contains(info, "`") {
			return line[:len(line)-len(info)]
		}
	}
	return ""
}

// plainBullet rewrites the bullets of word processors, and a dash with no space after it.
func plainBullet(line string) string {
	mark, size := utf8.DecodeRuneInString(line)
	next, _ := utf8.DecodeRuneInString(line[size:])
	rest := strings.TrimLeft(line[size:], " \t")
	switch {
	case strings.ContainsRune("•◦▪●○‣·⁃–—☐\uf0b7", mark), mark == '-' && (unicode.IsLetter(next) || next == '['):
		return "- " + rest
	case mark == '☑' || mark == '☒':
		return "- [x] " + rest
	}
	return line
}

// bulletWidth is the length of the list marker that starts line, with its space, or 0.
func bulletWidth(line string) int {
	digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
	marks := "-*+"
	if digits > 0 {
		marks = ".)"
	}
	if digits == len(line) || !strings.Contains(marks, line[digits:digits+1]) {
		return 0
	}
	if rest := line[digits+1:]; rest != "" && rest[0] != ' ' && rest[0] != '\t' {
		return 0
	}
	return min(digits+2, len(line))
}

// nesting is an upper bound on how deeply line is nested. The Markdown parser's work on a line grows with its depth.
func nesting(line string) (depth int) {
	if strings.Trim(line, "-* ") == "" && strings.Count(line, "-")*strings.Count(line, "*") == 0 {
		return 0 // A rule.
	}
	for bare := strings.TrimLeft(line, " \t"); ; bare = strings.TrimLeft(line, " \t") {
		width := bulletWidth(bare)
		if strings.HasPrefix(bare, ">") {
			width = 1
		}
		if width == 0 {
			return depth
		}
		margin := line[:len(line)-len(bare)]
		depth += 1 + (len(margin)+3*strings.Count(margin, "\t"))/2
		line = bare[width:]
	}
}
