package document

import (
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
)

var (
	// interruption matches what Text puts into the middle of a sentence.
	interruption = lazy.Regexp(`\[(?:comment|note|deleted|picture|\^)[^\]]*\]|\[hidden text left out\]`)
	// wrapping matches the marks around words: an insertion, a link, and white or hidden text.
	wrapping = lazy.Regexp(`\[(?:inserted|white text|hidden): ([^\[\]]*)\]|\[([^\[\]]*)\]\([^)]*\)`)
	unmark   = strings.NewReplacer("<sup>", "", "</sup>", "", "<sub>", "", "</sub>", "", "~~", "", "<br>", " ",
		`\|`, "|", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\t", " ", "\u00ad", "", "\u200b", "", "\u2011", "-",
		"ﬁ", "fi", "ﬂ", "fl", "ﬀ", "ff")
)

// Plain returns a line of Text as somebody who sees the document would type it: without marks, and with plain spaces.
func Plain(line string) string {
	if strings.Contains(line, "[") {
		line = interruption().ReplaceAllString(line, "")
		for range 2 { // A link may be inserted.
			line = wrapping().ReplaceAllString(line, "$1$2")
		}
	}
	return strings.Join(strings.Fields(unmark.Replace(line)), " ")
}
