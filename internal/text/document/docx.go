package document

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

// wordParts are the parts that hold text, in the order in which they are shown, with their headings.
var wordParts = []struct{ glob, heading string }{
	{"word/document*.xml", ""},
	{"word/header*.xml", "[Page header]"},
	{"word/footer*.xml", "[Page footer]"},
	{"word/footnotes.xml", "[Footnotes]"},
	{"word/endnotes.xml", "[Endnotes]"},
	{"word/comments.xml", "[Comments]"},
}

func readWord(archive *zip.Reader, text *strings.Builder) error {
	for _, kind := range wordParts {
		for _, part := range archive.File {
			if matches, _ := path.Match(kind.glob, part.Name); !matches {
				continue
			}
			content, err := readWordPart(part)
			if err != nil {
				return damaged(err)
			}
			if strings.TrimSpace(content) != "" {
				fmt.Fprintf(text, "\n%s\n%s", kind.heading, content)
			}
		}
	}
	return nil
}

func readWordPart(part *zip.File) (string, error) {
	file, err := part.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	return wordReader{xml.NewDecoder(file)}.content()
}

type wordReader struct{ *xml.Decoder }

// content returns the text up to the end of the current element. Tracked changes count as accepted.
func (w wordReader) content() (string, error) {
	var text strings.Builder
	err := w.children(func(e xml.StartElement) error {
		piece, err := w.element(e)
		if text.Len() <= maxText {
			text.WriteString(piece)
		}
		return err
	})
	return text.String(), err
}

// children hands over each element within the current one. visit has to read it to its end.
func (w wordReader) children(visit func(xml.StartElement) error) error {
	for {
		token, err := w.Token()
		if _, ended := token.(xml.EndElement); ended || errors.Is(err, io.EOF) {
			return nil
		}
		if start, ok := token.(xml.StartElement); ok {
			err = visit(start)
		}
		if err != nil {
			return err
		}
	}
}

func (w wordReader) element(e xml.StartElement) (text string, err error) {
	switch e.Name.Local {
	case "t":
		err = w.DecodeElement(&text, &e)
		return text, err
	case "pPr":
		return w.paragraphMark(e)
	case "tr":
		return w.row()
	case "del", "moveFrom", "Fallback": // A fallback repeats a text box for older programs.
		return "", w.Skip()
	}
	text, err = w.content()
	switch e.Name.Local {
	case "p", "br", "cr":
		text += "\n"
	case "tbl":
		text = "\n" + text + "\n"
	case "tab":
		text = "\t"
	case "noBreakHyphen":
		text = "-"
	case "blip", "imagedata":
		text = "[picture]"
	case "footnoteReference", "endnoteReference":
		text = "[^" + attribute(e, "id") + "]"
	case "footnote", "endnote":
		if strings.TrimSpace(text) != "" {
			text = "[^" + attribute(e, "id") + "]: " + text
		}
	}
	return text, err
}

func attribute(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attr[i].Value
	}
	return ""
}

type wordValue struct {
	Val string `xml:"val,attr"`
}

// paragraphMark returns Markdown's mark for a heading or an item of a list.
func (w wordReader) paragraphMark(e xml.StartElement) (string, error) {
	var p struct {
		Style wordValue `xml:"pStyle"`
		List  *struct {
			Level wordValue `xml:"ilvl"`
		} `xml:"numPr"`
	}
	err := w.DecodeElement(&p, &e)
	if digit, ok := strings.CutPrefix(p.Style.Val, "Heading"); ok {
		level, _ := strconv.Atoi(digit)
		return strings.Repeat("#", min(max(level, 1), 6)) + " ", err
	}
	if p.List != nil {
		level, _ := strconv.Atoi(p.List.Level.Val)
		return strings.Repeat("  ", min(max(level, 0), 8)) + "- ", err
	}
	return "", err
}

// row follows a merged cell with empty ones, so that the columns stay in line.
func (w wordReader) row() (string, error) {
	var cells []string
	var visit func(xml.StartElement) error
	visit = func(e xml.StartElement) error {
		if e.Name.Local != "tc" { // A content control can stand around a cell.
			return w.children(visit)
		}
		var text strings.Builder
		var cell struct {
			Span wordValue `xml:"gridSpan"`
		}
		err := w.children(func(e xml.StartElement) error {
			if e.Name.Local == "tcPr" {
				return w.DecodeElement(&cell, &e)
			}
			piece, err := w.element(e)
			text.WriteString(piece)
			return err
		})
		span, _ := strconv.Atoi(cell.Span.Val)
		cells = append(append(cells, text.String()), make([]string, min(max(span-1, 0), 63))...)
		return err
	}
	err := w.children(visit)
	return tableRow(cells), err
}
