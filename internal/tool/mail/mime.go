package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"mime"
	"net/mail"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/textproto"

	"github.com/vigil/vigil/internal/text/charset"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	maxFieldBytes = 16 << 10
	maxTextParts  = 8
	maxParts      = 500
	maxDepth      = 20
)

var (
	usedField = lazy.Regexp(`(?i)^(from|to|cc|reply-to|date|subject|message-id|references|in-reply-to|` +
		`content-(type|disposition|transfer-encoding))[ \t]*:`)
	anyParameter = lazy.Regexp(`;\s*([\w-]+)\s*=\s*(?:"([^"]*)|([^;]*))`)
)

// A part is a message or one of its MIME parts.
type part struct {
	header message.Header
	body   []byte
	// encoding is the charset that the reader has asked for, in place of those that the message declares.
	encoding string
}

// parsePart gives go-message only the fields that are used, because it stops at the first line that is malformed.
func parsePart(raw []byte) part {
	var fields []byte
	used := false
	for text := range bytes.Lines(raw) {
		raw = raw[len(text):]
		if len(bytes.TrimRight(text, "\r\n")) == 0 {
			break
		}
		if text[0] != ' ' && text[0] != '\t' {
			used = usedField().Match(text)
		}
		if used {
			fields = append(fields, text...)
		}
	}
	// Reading cannot fail, because only well-formed fields were kept.
	header, _ := textproto.ReadHeader(bufio.NewReader(bytes.NewReader(append(fields, "\r\n\r\n"...))))
	return part{header: message.Header{Header: header}, body: raw}
}

func (p part) field(name string) string {
	text := clip.Head(p.header.Get(name), maxFieldBytes)
	if p.encoding != "" && !utf8.ValidString(text) {
		text, _ = charset.Decode([]byte(text), p.encoding) // render tells of any U+FFFD.
	}
	return text
}

func (p part) subject() string { return p.decodeWords(p.field("Subject")) }

// people formats the addresses in a field. It shortens each name, so that a long one cannot hide the real address.
func (p part) people(field string, limit int) string {
	text := p.field(field)
	addresses, err := (&mail.AddressParser{WordDecoder: p.words()}).ParseList(text)
	if i := strings.LastIndexByte(text, '<'); err != nil && i >= 0 && field == "From" {
		addresses = []*mail.Address{{Name: p.decodeWords(text[:i]), Address: strings.Trim(text[i:], "<> ")}}
	} else if err != nil {
		return line(p.decodeWords(text), limit)
	}
	var all []string
	for _, a := range addresses {
		all = append(all, strings.TrimSpace(line(p.decodeWords(a.Name), 40)+" <"+a.Address+">"))
	}
	return line(strings.Join(all, ", "), limit)
}

// parameters reads a field such as Content-Type, also where a sender has left out quotes or repeated a parameter.
func (p part) parameters(field string) (value string, params map[string]string) {
	text := p.inUTF8(p.field(field))
	value, params, err := mime.ParseMediaType(text)
	if err == nil {
		return value, params
	}
	params = map[string]string{}
	for _, match := range slices.Backward(anyParameter().FindAllStringSubmatch(text, -1)) {
		params[strings.ToLower(match[1])] = match[2] + strings.TrimSpace(match[3])
	}
	value, _, _ = strings.Cut(text, ";")
	return strings.ToLower(strings.TrimSpace(value)), params
}

func (p part) contentType() (kind string, params map[string]string) {
	if kind, params = p.parameters("Content-Type"); !strings.Contains(kind, "/") {
		kind = "text/plain"
	}
	return kind, params
}

// children splits a multipart body, which may be cut short. go-message would stop at the first odd part.
func (p part) children(boundary string) (parts []part) {
	start, at := -1, 0
	for text := range bytes.Lines(p.body) {
		rest, marked := bytes.CutPrefix(bytes.TrimRight(text, " \t\r\n"), []byte("--"))
		rest, found := bytes.CutPrefix(rest, []byte(boundary))
		if last := string(rest) == "--"; marked && found && (len(rest) == 0 || last) {
			if start >= 0 {
				// The line end before a boundary belongs to the boundary.
				body := bytes.TrimSuffix(p.body[start:at], []byte("\n"))
				body = bytes.TrimSuffix(body, []byte("\r"))
				parts = append(parts, parsePart(body))
			}
			start = at + len(text)
			if last || len(parts) > maxParts {
				return parts
			}
		}
		at += len(text)
	}
	if start >= 0 {
		parts = append(parts, parsePart(p.body[start:]))
	}
	return parts
}

// An outline sorts a message's parts into those to show and those to name.
type outline struct {
	texts       []passage
	attachments []attachment
	parts       int
}

func (o *outline) add(p part, depth int) {
	o.parts++
	if o.parts > maxParts {
		return
	}
	kind, params := p.contentType()
	if strings.HasPrefix(kind, "multipart/") && depth < maxDepth {
		if children := p.children(params["boundary"]); children != nil {
			for i := range children {
				children[i].encoding = p.encoding
			}
			o.addChildren(children, kind == "multipart/alternative", depth+1)
			return
		}
		kind = "text/plain" // It has no parts after all.
	}
	disposition, given := p.parameters("Content-Disposition")
	if (kind == "text/plain" || kind == "text/html") && disposition != "attachment" && len(o.texts) < maxTextParts {
		o.texts = append(o.texts, p.passage())
		return
	}
	name := p.decodeWords(cmp.Or(given["filename"], params["name"]))
	if name == "" && kind == "message/rfc822" {
		name = parsePart(p.body).subject()
	}
	o.attachments = append(o.attachments, attachment{p, line(cmp.Or(name, "unnamed"), 150), line(kind, 100)})
}

func (o *outline) addChildren(children []part, alternatives bool, depth int) {
	var versions [][]passage
	for _, child := range children {
		before := len(o.texts)
		o.add(child, depth)
		if found := o.texts[before:]; alternatives && len(found) > 0 {
			versions = append(versions, slices.Clone(found))
			o.texts = o.texts[:before]
		}
	}
	o.texts = append(o.texts, chosen(versions)...)
}
