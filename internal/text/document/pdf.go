package document

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"

	"github.com/vigil/vigil/internal/routine"
)

// readPDF uses the library for the file's structure. The library's own text leaves out
// what forms hold and has no widths for composite fonts, so pdf_page.go follows the page itself.
func readPDF(data []byte, text *strings.Builder) error {
	if end := bytes.LastIndex(data, []byte("%%EOF")); end >= 0 { // Mailers and signers pad files.
		data = data[:end+len("%%EOF")]
	}
	// The library refuses later versions, and a space after the version. This overwrites only the header.
	copy(data, "%PDF-1.7\n")
	file, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && bytes.Contains(data, []byte("/Encrypt")) {
		return errors.New("this PDF is encrypted, so no page can be read; have it saved without a password")
	}
	if err != nil {
		return damaged(err)
	}
	pages := file.NumPage()
	if pages == 0 {
		return damaged("it has no pages")
	}
	for n := 1; n <= pages && text.Len() <= maxText; n++ {
		var p page
		err := routine.Catch(func() error { return p.read(file.Page(n)) })
		lines := layOut(p.glyphs) + strings.Join(p.fields, "")
		fmt.Fprintf(text, "\n[Page %d of %d]\n%s", n, pages, lines)
		switch unknown := strings.Count(lines, string(utf8.RuneError)); {
		case err != nil:
			text.WriteString("[This page is damaged, and some of its text may be missing.]\n")
		case len(lines) < scannedBelow && p.pictures > 0:
			text.WriteString("[This page is a scan or a picture, and any text in that cannot be read without OCR.]\n")
		case lines == "":
			text.WriteString("[This page has no text. It is blank, or its letters are drawn as shapes.]\n")
		case unknown > 0:
			fmt.Fprintf(text, "[The font does not say which letters %d of this page's signs are.]\n", unknown)
		}
	}
	return nil
}

// scannedBelow is less text than a page has unless it is only a scanner's stamp or a page number.
const scannedBelow = 60
