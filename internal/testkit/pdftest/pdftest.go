// Package pdftest makes small PDF files.
package pdftest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// CodeFolder is where all of this user's tests keep compiled PDFium, or "" for nowhere.
// Its name holds wazero's version, which wazero itself does not know in a test binary.
func CodeFolder() string {
	cache, cacheErr := os.UserCacheDir()
	version, err := exec.Command("go", "list", "-m", "-f", "{{.Version}}", "github.com/tetratelabs/wazero").Output()
	if cacheErr != nil || err != nil {
		return ""
	}
	return filepath.Join(cache, "vigil-tests", "pdfium-"+strings.TrimSpace(string(version)))
}

func stream(dict, content string) string {
	return fmt.Sprintf("<< %s /Length %d >>\nstream\n%s\nendstream", dict, len(content), content)
}

// New makes a file with a page for each content stream. They can use the fonts /F and /C, the picture /Im and the form
// /Fm.
func New(form string, pages ...string) []byte {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "",
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
		"<< /Type /Font /Subtype /Type0 /Encoding /Identity-H /ToUnicode 5 0 R /DescendantFonts " +
			"[<< /Type /Font /Subtype /CIDFontType2 /BaseFont /C /W [1 [1000] 2 3 1000] >>] >>",
		stream("", "1 beginbfchar <0001> <660E> endbfchar 1 beginbfrange <0002> <0003> <65E5> endbfrange"),
		stream("/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8", "A"),
		stream("/Subtype /Form /BBox [0 0 612 792]", form)}
	var kids strings.Builder
	for _, content := range pages {
		fmt.Fprint(&kids, len(objects)+1, " 0 R ")
		page := fmt.Sprintf("<< /Type /Page /Parent 2 0 R /Contents %d 0 R >>", len(objects)+2)
		objects = append(objects, page, stream("", content))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d /Resources << /Font << /F 3 0 R /C 4 0 R >> "+
		"/XObject << /Im 6 0 R /Fm 7 0 R >> >> >>", &kids, len(pages))
	file := []byte("%PDF-2.0\n")
	index := fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index = fmt.Appendf(index, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n\x00\x00",
		index, len(objects)+1, len(file))
}

// Saying makes a file of one line, which must have no brackets or backslashes.
func Saying(line string) []byte { return New("", "BT /F 10 Tf 50 700 Td ("+line+") Tj ET") }
