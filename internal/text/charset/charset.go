// Package charset turns bytes into text and back. It goes by what is declared, and never guesses:
// a byte order mark comes first, then a name that the source or the reader gives, and without either text is UTF-8.
package charset

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// Advice tells a model what to do about an error of this package, in a tool that takes an encoding.
const Advice = "call again with the right encoding, such as windows-1252 (Western Europe), windows-1251 (Cyrillic), " +
	"shift_jis, iso-2022-jp, gbk, big5 or euc-kr, and check that the words make sense"

// Charset is how one text is stored.
type Charset struct {
	name string
	// encoding is nil for UTF-8.
	encoding encoding.Encoding
	mark     string
}

var marked = []Charset{
	{"UTF-8", nil, "\ufeff"},
	{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"},
	{"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"},
}

// aliases are usual names that the indexes lack. ASCII is a part of UTF-8; browsers take it for Windows-1252,
// in which nearly any bytes would pass for text.
var aliases = map[string]string{
	"": "utf-8", "ascii": "utf-8", "us-ascii": "utf-8", "utf-8-sig": "utf-8", "latin-1": "latin1",
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5",
}

// Of returns the charset of a text that begins with head, and is declared to have a name, which may be empty.
func Of(head []byte, name string) (Charset, error) {
	for _, c := range marked {
		if bytes.HasPrefix(head, []byte(c.mark)) {
			return c, nil
		}
	}
	name = strings.ToLower(strings.TrimSpace(name))
	name = cmp.Or(aliases[name], name)
	found, err := htmlindex.Get(name)
	if err != nil { // The web's names leave out the code pages of DOS.
		found, _ = ianaindex.IANA.Encoding(name)
	}
	switch found {
	case nil, encoding.Replacement:
		return Charset{name: "UTF-8"}, fmt.Errorf("the encoding %.40q is not known", name)
	case unicode.UTF8:
		return Charset{name: "UTF-8"}, nil
	}
	return Charset{name: name, encoding: found}, nil
}

// Decode returns data as text. With an error it still returns what it could read, with U+FFFD for the rest.
func Decode(data []byte, name string) (string, error) {
	c, unknown := Of(data, name)
	if c.IsPlain() && c.Check(data) == nil {
		return string(data), unknown
	}
	text, err := io.ReadAll(c.NewReader(bytes.NewReader(data)))
	return strings.ToValidUTF8(string(text), "\ufffd"), cmp.Or(unknown, err, c.Check(text))
}

// IsPlain reports whether text is stored as it is: in UTF-8, without a byte order mark.
func (c Charset) IsPlain() bool { return c.encoding == nil && c.mark == "" }

// NewReader decodes a text from its start. What it yields has to pass Check.
func (c Charset) NewReader(source io.Reader) io.Reader {
	if c.mark != "" {
		_, _ = io.CopyN(io.Discard, source, int64(len(c.mark))) // The next read meets the same error.
	}
	if c.encoding == nil {
		return source
	}
	return c.encoding.NewDecoder().Reader(source)
}

// Check returns an error if a piece of NewReader's output comes from bytes that are not valid in the charset.
func (c Charset) Check(decoded []byte) error {
	// ISO-2022-JP is all ASCII bytes, but no other text has its signs for a change to Japanese.
	if bytes.Contains(decoded, []byte("\x1b$B")) || bytes.Contains(decoded, []byte("\x1b$@")) {
		return fmt.Errorf("the text is not in the encoding %s, and looks like iso-2022-jp", c.name)
	}
	if utf8.Valid(decoded) && (c.encoding == nil || !bytes.Contains(decoded, []byte("\ufffd"))) {
		return nil
	}
	return fmt.Errorf("the text is not valid in the encoding %s", c.name)
}

// Encode returns text as it is stored, with the byte order mark if there was one.
func (c Charset) Encode(text []byte) (data []byte, err error) {
	if c.mark != "" {
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	if c.encoding != nil {
		if text, err = c.encoding.NewEncoder().Bytes(text); err != nil {
			return nil, fmt.Errorf("the text has a character that the encoding %s lacks", c.name)
		}
	}
	return append([]byte(c.mark), text...), nil
}
