package markup

import "strings"

// Telegram's limits for one message.
const (
	telegramUnits    = 4096 // of the text without its tags
	telegramBytes    = 32768
	telegramEntities = 100
)

var escapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace

func telegramHTML(spans []span) (string, bool) {
	var out strings.Builder
	length, entities := 0, 0
	for i, s := range spans {
		if s.quote && (i == 0 || !spans[i-1].quote) {
			out.WriteString("<blockquote>")
			entities++
		}
		html, tags := s.html()
		out.WriteString(html)
		entities += tags
		if s.quote && (i == len(spans)-1 || !spans[i+1].quote) {
			out.WriteString("</blockquote>")
		}
		length += units(s.text)
		if length > telegramUnits || entities > telegramEntities || out.Len() > telegramBytes {
			return "", false
		}
	}
	return out.String(), true
}

// html marks up a span but for its quotation, and counts the tags that this takes.
func (s span) html() (html string, tags int) {
	html = escapeHTML(s.text)
	wrap := func(wanted bool, tag, attributes string) {
		if wanted {
			html = "<" + tag + attributes + ">" + html + "</" + tag + ">"
			tags++
		}
	}
	wrap(s.code, "code", "")
	wrap(s.language != "", "code", ` class="language-`+s.language+`"`)
	wrap(s.block, "pre", "")
	wrap(s.strike, "s", "")
	wrap(s.italic, "i", "")
	wrap(s.bold, "b", "")
	wrap(s.link != "", "a", ` href="`+escapeHTML(s.link)+`"`)
	return html, tags
}
