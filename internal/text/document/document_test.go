package document

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"os"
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

// partsOf makes a zip of names and contents.
func partsOf(parts map[string]string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range parts {
		part, _ := archive.Create(name)
		fmt.Fprint(part, content)
	}
	archive.Close()
	return data.Bytes()
}

func TestFiles(t *testing.T) {
	for name, want := range map[string]string{
		"docx-clause-numbers.docx": "1. Rent\n  1.1 The rent is 900 a month.\n2. Notice\n" +
			"  2.1 The tenant gives one month.\n  2.2 The landlord gives three months.\n" +
			"Clause 2.2 does not apply in the first year.",
		"docx-form-ticks.docx": "My child may swim: ☐ Yes ☒ No\nLunch: Vegetarian\nPhotos: ☒ Yes ☐ No",
		"docx-ruby.docx":       "大阪(おおさか)\n\n| Name | \\| Ann \\| Lee \\| |",
		"docx-struck-and-raised.docx": "The fee is ~~150~~120 euros.\nThe deposit is 500<sup>1</sup> euros.\n" +
			"Give 1/2 tablet a day.",
		"xlsx-notes-and-links.xlsx": "[Sheet \"Bills\"]\n| 1 | Bill | Due | Where |\n| 2 | Water | 80 | portal |\n" +
			"[link in C2: https://water.example/pay]\n[note on B2: Disputed: do not pay yet]",
		"pdf-right-to-left.pdf": "[Page 1 of 1]\nالسلام عليكم، الإيجار ثلاثة آلاف.\n" +
			"שלום דנה. הפגישה ביום שני, בשעה 10:30. להתראות",
		"pdf-statement-columns.pdf": "[Page 1 of 1]\n| Date | Details | Paid out | Paid in |\n" +
			"| 02 Jan | A Lee | 40.00 |  |\n| 03 Jan | B Roy |  | 40.00 |\n| 04 Jan | Shop | 12.50 |  |",
	} {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile("testdata/" + name)
			if err != nil {
				t.Fatal(err)
			}
			wantText(t, data, want)
		})
	}
}

func TestADocumentIsParsedOnce(t *testing.T) {
	data := partsOf(map[string]string{"word/document.xml": "<document><p><r><t>Once</t></r></p></document>"})
	wantText(t, data, "Once")
	ended, cancel := context.WithCancel(t.Context())
	cancel() // No reader can be started now.
	if text, err := Text(ended, data); text != "Once" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	var c cache
	large := strings.Repeat("a", maxText)
	c.put([32]byte{1}, large)
	c.put([32]byte{2}, large)
	c.get([32]byte{1})
	c.put([32]byte{3}, "a")
	for key, want := range map[byte]bool{1: true, 2: false, 3: true} {
		if _, found := c.get([32]byte{key}); found != want {
			t.Errorf("text %d: kept is %v", key, found)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	whole := pdftest.New("", "")
	for want, data := range map[string][]byte{
		"is encrypted, so no page": bytes.Replace(whole, []byte("/Root"),
			[]byte("/Encrypt << /Filter /Standard /V 5 >> /Root"), 1),
		"is damaged":      whole[:20],
		"old .doc":        []byte(oleMagic),
		"a zip archive":   zipOf(t, zip.FileHeader{Name: "photo.jpg"}, "x"),
		"unpacks to more": zipOf(t, zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: 1 << 40}, ""),
		"an EPUB":         partsOf(map[string]string{"META-INF/container.xml": ""}),
		"nest too deep": zipOf(t, zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate},
			strings.Repeat("<a>", 1_000_000)),
	} {
		if text, err := Text(t.Context(), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", text, err, want)
		}
	}
}
