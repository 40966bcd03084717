package document

import (
	"cmp"
	"encoding/hex"
	"io"
	"iter"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/encoding/unicode"
)

// font says which text and width each code of a string has.
type font struct {
	// composite fonts have codes of two bytes.
	composite bool
	// unicode is the font's own map. encoding serves for the codes that are not in it.
	unicode  map[int]string
	encoding pdf.TextEncoding
	// widths, usualWidth and height are in units of the font's size.
	widths             map[int]float64
	usualWidth, height float64
}

func newFont(v pdf.Value) *font {
	f := &font{
		composite: v.Key("Subtype").Name() == "Type0", unicode: readUnicodeMap(v.Key("ToUnicode")),
		widths: map[int]float64{}, height: 1,
	}
	if f.composite {
		f.readCompositeWidths(v.Key("DescendantFonts").Index(0))
		if name := v.Key("Encoding").Name(); strings.Contains(name, "UCS2") || strings.Contains(name, "UTF16") {
			f.encoding = utf16Codes{}
		}
		return f
	}
	if len(f.unicode) == 0 || !v.Key("Encoding").IsNull() {
		f.encoding = (&pdf.Font{V: v}).Encoder()
	}
	unit := 0.001
	if own := v.Key("FontMatrix").Index(0).Float64(); own != 0 { // Type 3 fonts have units of their own.
		unit = math.Abs(own)
	}
	widths, first, widest := v.Key("Widths"), int(v.Key("FirstChar").Int64()), 0.0
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64() * unit
		widest = max(widest, f.widths[first+i])
	}
	if v.Key("Subtype").Name() == "Type3" && widest > 0 {
		f.height = widest
	}
	f.usualWidth = 0.5
	if strings.Contains(v.Key("BaseFont").Name(), "Courier") { // The standard fonts come without widths.
		f.usualWidth = 0.6
	}
	return f
}

// readCompositeWidths reads entries of the forms "first [w w …]" and "first last w".
func (f *font) readCompositeWidths(v pdf.Value) {
	f.usualWidth = cmp.Or(v.Key("DW").Float64(), 1000) / 1000
	for list, i := v.Key("W"), 0; i+1 < list.Len(); i += 2 {
		first, next := int(list.Index(i).Int64()), list.Index(i+1)
		for j := range next.Len() {
			f.widths[first+j] = next.Index(j).Float64() / 1000
		}
		if next.Kind() != pdf.Array {
			i++
			width := list.Index(i+1).Float64() / 1000
			for code := max(first, 0); code <= min(int(next.Int64()), math.MaxUint16); code++ {
				f.widths[code] = width
			}
		}
	}
}

func (f *font) codes(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		size := 1
		if f.composite {
			size = 2
		}
		for len(text) >= size && yield(text[:size]) {
			text = text[size:]
		}
	}
}

func number(code string) (n int) {
	for _, b := range []byte(code) {
		n = n<<8 | int(b)
	}
	return n
}

func (f *font) width(code string) float64 {
	if width, ok := f.widths[number(code)]; ok {
		return width
	}
	return f.usualWidth
}

func (f *font) text(code string) string {
	if text, ok := f.unicode[number(code)]; ok {
		return text
	}
	if f.encoding == nil {
		return string(utf8.RuneError)
	}
	return f.encoding.Decode(code)
}

type utf16Codes struct{}

func (utf16Codes) Decode(raw string) string {
	// The decoder replaces what is invalid.
	text, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().String(raw)
	return text
}

// readUnicodeMap reads a ToUnicode CMap. The library heeds one only for some encodings, though it always comes first.
func readUnicodeMap(stream pdf.Value) map[int]string {
	if stream.Kind() != pdf.Stream {
		return nil
	}
	source, _ := io.ReadAll(stream.Reader()) // What could be read is still right.
	const code = `<([0-9a-fA-F\s]*)>\s*`
	unhex := func(digits string) string {
		data, _ := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
		return string(data)
	}
	one, pair := regexp.MustCompile(code), regexp.MustCompile(code+code)
	span := regexp.MustCompile(code + code + `(?:` + code + `|\[([^\]]*)\])`)
	texts := map[int]string{}
	sections := regexp.MustCompile(`(?s)beginbf(char|range)(.*?)endbf`)
	for _, section := range sections.FindAllStringSubmatch(string(source), -1) {
		if section[1] == "char" {
			for _, m := range pair.FindAllStringSubmatch(section[2], -1) {
				texts[number(unhex(m[1]))] = utf16Codes{}.Decode(unhex(m[2]))
			}
			continue
		}
		for _, m := range span.FindAllStringSubmatch(section[2], -1) {
			first, last := number(unhex(m[1])), number(unhex(m[2]))
			for i, listed := range one.FindAllStringSubmatch(m[4], -1) {
				texts[first+i] = utf16Codes{}.Decode(unhex(listed[1]))
			}
			text := []rune(utf16Codes{}.Decode(unhex(m[3])))
			for at := max(first, 0); at <= min(last, math.MaxUint16) && len(text) > 0; at++ {
				texts[at] = string(text)
				text[len(text)-1]++
			}
		}
	}
	return texts
}
