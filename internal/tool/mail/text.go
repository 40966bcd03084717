package mail

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/emersion/go-message"

	"github.com/vigil/vigil/internal/text/charset"
	"github.com/vigil/vigil/internal/text/htmltext"
	"github.com/vigil/vigil/internal/text/lazy"
)

const snippetBytes = 100

// words decodes the encoded words of a header, with U+FFFD for what is not valid in their charset.
func (p part) words() *mime.WordDecoder {
	return &mime.WordDecoder{CharsetReader: func(name string, input io.Reader) (io.Reader, error) {
		data, err := io.ReadAll(input)
		text, _ := charset.Decode(data, cmp.Or(p.encoding, name)) // render tells of any U+FFFD.
		return strings.NewReader(text), err
	}}
}

// latin1Word begins a word that Go would decode by itself, without the € and quotes that mail programs put in it.
var latin1Word = lazy.Regexp(`(?i)=\?iso-8859-1\?`)

// decodeWords leaves a malformed word as it is.
func (p part) decodeWords(text string) string {
	if decoded, err := p.words().DecodeHeader(latin1Word().ReplaceAllString(text, "=?windows-1252?")); err == nil {
		return decoded
	}
	return text
}

// extendedValue is a parameter in the form of RFC 2231, or one of its pieces: name*0*=charset'language'value.
var extendedValue = lazy.Regexp(`(;\s*[\w-]+\*(?:\d+\*)?=)"?(?:([\w-]*)'[\w-]*')?([^;"\s]*)"?`)

// inUTF8 recodes a field's extended parameters, since Go drops those in any other charset.
func (p part) inUTF8(field string) string {
	var name string
	return extendedValue().ReplaceAllStringFunc(field, func(parameter string) string {
		match := extendedValue().FindStringSubmatch(parameter)
		name = cmp.Or(match[2], name)
		data, err := url.PathUnescape(match[3])
		if err != nil || name == "" || strings.EqualFold(name, "utf-8") {
			return parameter
		}
		text, _ := charset.Decode([]byte(data), cmp.Or(p.encoding, name)) // render tells of any U+FFFD.
		if match[2] != "" {
			match[1] += "utf-8''"
		}
		return match[1] + strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	})
}

// content undoes the transfer encoding. With an error it still returns what it could read.
func (p part) content() ([]byte, error) {
	var header message.Header
	header.SetContentType("application/octet-stream", nil) // So that no charset is converted.
	header.Set("Content-Transfer-Encoding", p.field("Content-Transfer-Encoding"))
	entity, unknown := message.New(header, bytes.NewReader(p.body))
	data, err := io.ReadAll(entity.Body)
	return data, cmp.Or(unknown, err)
}

// A passage is the text of one part, and notes on what is wrong with it.
type passage struct{ text, notes string }

func (p passage) String() string { return strings.TrimSpace(p.text + p.notes) }

func (p part) passage() passage {
	kind, params := p.contentType()
	data, damaged := p.content()
	name := cmp.Or(p.encoding, params["charset"])
	if name == "" && kind == "text/html" {
		name = charset.InHTML(data)
	}
	text, undecoded := charset.Decode(data, name)
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var unconverted error
	var read passage
	if kind == "text/html" {
		read.notes = htmltext.UnreadStyles(text)
		text, unconverted = htmltext.Markdown(text)
	}
	read.text = strings.TrimSpace(text)
	if err := cmp.Or(damaged, unconverted); err != nil {
		read.notes += "\n[This part could not be fully decoded: " + line(err.Error(), 100) + "]"
	}
	if undecoded != nil {
		read.notes += "\n[This part could not be fully decoded: " + undecoded.Error() + "; " + charset.Advice + ".]"
	}
	return read
}

// chosen returns what to show of a message's alternatives. The last is what a mail program shows, but it may be a stub
// or a picture, so the paragraphs of the others that say something else follow it.
func chosen(alternatives [][]passage) []passage {
	if len(alternatives) == 0 {
		return nil
	}
	shown := alternatives[len(alternatives)-1]
	known := map[string]bool{}
	for _, word := range wordsOf(shown...) {
		known[word] = true
	}
	var others []passage
	for _, earlier := range slices.Concat(alternatives[:len(alternatives)-1]...) {
		paragraphs := slices.DeleteFunc(strings.Split(earlier.text, "\n\n"), func(paragraph string) bool {
			return !saysMore(wordsOf(passage{text: paragraph}), known)
		})
		if len(paragraphs) > 0 {
			others = append(others, passage{strings.Join(paragraphs, "\n\n"), earlier.notes})
		}
	}
	if others == nil {
		return shown
	}
	return slices.Concat(shown, []passage{{notes: "[The message's other version also says:]"}}, others)
}

var wordOrNumber = lazy.Regexp(`\pL+|\pN+`)

func wordsOf(passages ...passage) []string {
	return wordOrNumber().FindAllString(strings.ToLower(prose(passages)), -1)
}

// saysMore reports whether a number among some words is not known, or a third of them all.
func saysMore(words []string, known map[string]bool) bool {
	fresh := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return known[word] })
	isNumber := func(word string) bool { return strings.ContainsFunc(word, unicode.IsNumber) }
	return len(fresh) > 0 && (3*len(fresh) >= len(words) || slices.ContainsFunc(fresh, isNumber))
}

// filler is what takes up room and says little: addresses, rules, notes and invisible padding.
var filler = lazy.Regexp(`\]\([^)\s]*\)|<?https?://\S+|\[hidden text left out\]|<br>|[-=_]{3,}|[|*#\[]|` +
	`[\x{34f}\x{ad}\x{200b}\x{feff}]`)

// prose returns the words of some passages, on one line.
func prose(passages []passage) string {
	var words []string
	for _, p := range passages {
		words = append(words, strings.Fields(filler().ReplaceAllString(p.text, " "))...)
	}
	return strings.Join(words, " ")
}

// snippet is how a message's text begins.
func (p part) snippet() string {
	var parts outline
	parts.add(p, 0)
	return line(prose(parts.texts), snippetBytes)
}
