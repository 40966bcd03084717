package api

import (
	"bytes"
	"iter"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// decoded is a file's text as a browser's text area has it, and what it takes to write that back as the file was.
type decoded struct {
	// text has no byte order mark, and "\n" for each line ending.
	text string
	// exact is set if nothing was lost in decoding.
	exact bool
	codec encoding.Encoding
	// endings has each line's own ending, and usual the one that most of them have.
	endings map[string][]string
	usual   string
}

func codecOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return unicode.UTF8BOM
	}
	return unicode.UTF8
}

func decode(data []byte) decoded {
	d := decoded{codec: codecOf(data), endings: map[string][]string{}, usual: "\n"}
	plain, _ := d.codec.NewDecoder().Bytes(data) // It replaces what is invalid, which the way back shows.
	back, _ := d.codec.NewEncoder().Bytes(plain)
	d.exact = bytes.Equal(back, data) && bytes.IndexByte(plain, 0) < 0
	var text strings.Builder
	counts := map[string]int{}
	for line, ending := range linesOf(string(plain)) {
		text.WriteString(line)
		if ending == "" {
			break
		}
		text.WriteByte('\n')
		d.endings[line] = append(d.endings[line], ending)
		counts[ending]++
		if counts[ending] > counts[d.usual] {
			d.usual = ending
		}
	}
	d.text = text.String()
	return d
}

// encode gives an unchanged line the ending that it had, and any other the usual one. It uses the endings up.
func (d decoded) encode(text string) ([]byte, error) {
	var out bytes.Buffer
	for line, ending := range linesOf(text) {
		if own := d.endings[line]; ending != "" && len(own) > 0 {
			ending, d.endings[line] = own[0], own[1:]
		} else if ending != "" {
			ending = d.usual
		}
		out.WriteString(line + ending)
	}
	return d.codec.NewEncoder().Bytes(out.Bytes())
}

// linesOf yields each line and its ending, which only the last can lack.
func linesOf(text string) iter.Seq2[string, string] {
	return func(yield func(line, ending string) bool) {
		for text != "" {
			end, size := strings.IndexAny(text, "\r\n"), 1
			if end < 0 {
				end, size = len(text), 0
			} else if strings.HasPrefix(text[end:], "\r\n") {
				size = 2
			}
			if !yield(text[:end], text[end:end+size]) {
				return
			}
			text = text[end+size:]
		}
	}
}
