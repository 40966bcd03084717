package markup

import (
	"html"
	"regexp"
	"strings"
)

// matrixBytes bounds a piece as JSON. An event may have 64 KiB, holds its text twice, and grows by a third
// when it is encrypted.
const matrixBytes = 16 << 10

// Matrix renders Markdown as pieces of Matrix's HTML, each of which fits one message.
func Matrix(markdown string) []string { return split(layOut(markdown), matrixHTML) }

func matrixHTML(spans []span) (string, bool) {
	var w richWriter
	w.text(spans)
	piece := w.String()
	escapes := strings.Count(piece, `\`) + strings.Count(piece, `"`) + strings.Count(piece, "\n") +
		strings.Count(piece, "\t")
	return piece, len(piece)+escapes <= matrixBytes
}

var (
	matrixLink  = regexp.MustCompile(`<a href="([^"]*)">(.*?)</a>( \([^()<]*\))?`)
	matrixTag   = regexp.MustCompile(`<[^>]*>`)
	matrixLines = strings.NewReplacer(
		"<br>", "\n", "</p>", "\n\n", "</pre>", "\n\n", "</blockquote>", "\n\n", "&#160;", " ")
)

// MatrixPlain gives the text of a piece from Matrix, for notifications and for apps that show no HTML.
func MatrixPlain(piece string) string {
	text := matrixLink.ReplaceAllStringFunc(piece, func(link string) string {
		found := matrixLink.FindStringSubmatch(link)
		if isItsOwnLabel(span{style{link: found[1]}, found[2]}) {
			return found[2] + found[3]
		}
		// The whole address follows, so its host is noted only if the address does not plainly begin with it.
		target := html.UnescapeString(found[1])
		if found[3] == hostNote("", target) && hostNote(target, target) == "" {
			found[3] = ""
		}
		return found[2] + " (" + found[1] + ")" + found[3]
	})
	text = matrixTag.ReplaceAllString(matrixLines.Replace(text), "")
	return html.UnescapeString(strings.TrimRight(text, "\n"))
}
