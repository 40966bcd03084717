package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/pdftest"
)

func zipOf(t *testing.T, header zip.FileHeader, content string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	create := archive.CreateHeader
	if header.UncompressedSize64 > 0 {
		create = archive.CreateRaw
	}
	part, err := create(&header)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(part, content)
	archive.Close()
	return data.Bytes()
}

func wantText(t *testing.T, data []byte, want string) {
	t.Helper()
	if got, err := Text(t.Context(), data); !Is(data) || err != nil || got != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestPDF(t *testing.T) {
	wantText(t, pdftest.New("BT /F 10 Tf 50 600 Td (Paid by card) Tj ET",
		`BT /F 10 Tf 300 680 Td (12,50 \200) Tj -250 0 Td [(T) 20 (ea) -300 (pot)] TJ `+
			`0 20 Td (Item) Tj 250 0 Td (Price) Tj ET /Fm Do`,
		"/Im Do",
		"BT /C 10 Tf 0 1 -1 0 100 100 Tm <00010002> Tj ET",
		"BT /C 10 Tf <0009> Tj ET",
	), `[Page 1 of 4]
Item | Price
Tea pot | 12,50 €
Paid by card

[Page 2 of 4]
[This page is a scan or a picture, and any text in that cannot be read without OCR.]

[Page 3 of 4]
明日

[Page 4 of 4]
�
[The font does not say which letters 1 of this page's signs are.]`)
}

func TestADamagedPageHidesNoOther(t *testing.T) {
	wantText(t, pdftest.New("/Fm Do", "/Fm Do", "BT /F 10 Tf (Fine) Tj ET"),
		"[Page 1 of 2]\n[This page is damaged, and some of its text may be missing.]\n\n[Page 2 of 2]\nFine")
}

func TestWord(t *testing.T) {
	wantText(t, zipOf(t, zip.FileHeader{Name: "word/document.xml"}, `<w:document xmlns:w="w"><w:body>
		<w:p><w:pPr><w:pStyle w:val="Heading2"/><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Offer</w:t></w:r></w:p>
		<w:p><w:r><w:t>Due in </w:t></w:r>
<w:del><w:r><w:delText>30</w:delText></w:r></w:del>
<w:ins><w:r><w:t>14</w:t></w:r></w:ins></w:p>
		<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>
<w:p><w:r><w:t>a|b</w:t></w:r></w:p><w:p><w:r><w:t>c</w:t></w:r></w:p></w:tc>
		<w:tc><w:p><w:r><w:t>9</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:body></w:document>`),
		"## Offer\nDue in 14\n\n| a\\|b<br>c |  | 9 |")
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	whole := pdftest.New("", "")
	for want, data := range map[string][]byte{
		"is encrypted, so no page": bytes.Replace(whole, []byte("/Root"),
			[]byte("/Encrypt << /Filter /Standard /V 5 >> /Root"), 1),
		"is damaged":      whole[:len(whole)/2],
		"old .doc":        []byte(oleMagic),
		"a zip archive":   zipOf(t, zip.FileHeader{Name: "photo.jpg"}, "x"),
		"unpacks to more": zipOf(t, zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: 1 << 40}, ""),
		"damaged, or too complex": zipOf(t, zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate},
			strings.Repeat("<a>", 1_000_000)),
	} {
		if text, err := Text(t.Context(), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", text, err, want)
		}
	}
}
