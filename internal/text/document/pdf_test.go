package document

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/vigil/vigil/internal/testkit/pdftest"
)

func TestMain(m *testing.M) {
	KeepCodeIn(pdftest.CodeFolder())
	m.Run()
}

func textAt(x, y int, text string) string {
	return fmt.Sprintf("BT /F 10 Tf %d %d Td (%s) Tj ET ", x, y, text)
}

func TestPDF(t *testing.T) {
	wantText(t, pdftest.New(textAt(50, 600, "Paid by card"),
		`BT /F 10 Tf 300 680 Td (12,50 \200) Tj -250 0 Td [(T) 20 (ea) -300 (pot)] TJ `+
			`0 20 Td (Item) Tj 250 0 Td (Price) Tj ET /Fm Do`,
		"612 0 0 792 0 0 cm /Im Do",
		"BT /C 10 Tf 100 100 Td <00010002> Tj ET BT /F 10 Tf 0 1 -1 0 50 50 Tm (Turned) Tj ET",
		"BT /C 10 Tf 50 50 Td <00090001> Tj 0 20 Td <0001> Tj ET",
		textAt(50, 700, "150 120")+"50 703 m 66 703 l S BT /F 10 Tf 50 680 Td (500) Tj /F 6 Tf 6 Ts (1) Tj ET",
	), `[Page 1 of 5]
| Item | Price |
| Tea pot | 12,50 € |
Paid by card

[Page 2 of 5]
[Page 2 has to be seen to be read: it is a scan or a picture.]

[Page 3 of 5]
明日
Turned

[Page 4 of 5]
�明
[The file lacks one of this page's fonts, so letters may be missing.]
[The font does not say which letters 1 of this page's signs are.]

[Page 5 of 5]
~~150~~ 120
500<sup>1</sup>`)
}

func TestADamagedPageHidesNoOther(t *testing.T) {
	data := pdftest.New("", "", textAt(50, 50, "Fine"))
	wantText(t, bytes.Replace(data, []byte("/Kids [8 "), []byte("/Kids [0 "), 1),
		"[Page 1 of 2]\n[This page is damaged, and some of its text may be missing.]\n\n[Page 2 of 2]\nFine")
}

func TestWrappedCellsAndColumnsOfProse(t *testing.T) {
	table := textAt(50, 700, "Item") + textAt(200, 700, "Out") + textAt(300, 700, "In") +
		textAt(50, 682, "Rent for") + textAt(50, 670, "March") + textAt(200, 676, "900") +
		textAt(50, 652, "Refund") + textAt(300, 652, "40")
	var prose, left, right string
	for i := range proseLines {
		a, b := fmt.Sprint("The left column has line ", i), fmt.Sprint("The right column has line ", i)
		prose += textAt(50, 700-12*i, a) + textAt(300, 700-12*i, b)
		left, right = left+a+"\n", right+b+"\n"
	}
	const rows = "| Item | Out | In |\n| Rent for<br>March | 900 |  |\n| Refund |  | 40 |\n"
	wantText(t, pdftest.New("", table, table+"40 694 m 400 694 l 40 664 m 400 664 l S", prose),
		"[Page 1 of 3]\n"+rows+"\n[Page 2 of 3]\n"+rows+"\n[Page 3 of 3]\n"+left+strings.TrimSpace(right))
}

func TestAFormsFieldsStandBesideTheirLabels(t *testing.T) {
	data := pdftest.New("", textAt(70, 700, "Yes")+textAt(70, 680, "Pay here"))
	wantText(t, bytes.Replace(data, []byte("/Type /Page "), []byte(`/Type /Page /Annots [
		<< /Subtype /Widget /FT /Tx /T (Name) /V (Ann) /Rect [90 697 150 709] >>
		<< /Subtype /Link /Rect [88 678 120 690] /A << /S /URI /URI (https://a.example) >> >>
		<< /Subtype /Text /T (Bo) /Contents (Not yet) /Rect [0 0 9 9] >>] `), 1),
		"[Page 1 of 1]\nYes [field Name: Ann]\nPay here\n[link on here: https://a.example]\n[comment by Bo: Not yet]")
}

func TestTickBoxes(t *testing.T) {
	data := pdftest.New("", textAt(62, 700, "Yes")+textAt(62, 680, "No"))
	box := func(name, state string, y int) string {
		return fmt.Sprintf("<< /Subtype /Widget /FT /Btn /T (%s) /V /%s /AS /%[2]s /Rect [50 %d 60 %d] "+
			"/AP << /N << /On 7 0 R /Off 7 0 R >> >> >>", name, state, y, y+10)
	}
	wantText(t, []byte(strings.NewReplacer(
		"/Type /Catalog", "/Type /Catalog /AcroForm << /Fields [20 0 R 21 0 R] >>",
		"/Type /Page ", "/Type /Page /Annots [20 0 R 21 0 R] ",
		"\nxref", "\n20 0 obj "+box("a", "Off", 698)+" endobj\n21 0 obj "+box("b", "On", 678)+" endobj\nxref",
	).Replace(string(data))), "[Page 1 of 1]\n☐ Yes\n☒ No")
}

func TestColumnsHoldInAFrameAndUnderAWideCell(t *testing.T) {
	wantText(t, pdftest.New("", "40 600 400 120 re S "+
		textAt(50, 700, "Ann")+textAt(200, 700, "The terms of payment")+textAt(350, 700, "Net")+
		textAt(200, 688, "Qty")+textAt(270, 688, "Rate")+textAt(350, 688, "Sum")+textAt(350, 676, "net")),
		"[Page 1 of 1]\n| Ann | The terms of payment |  | Net |\n|  | Qty | Rate | Sum |\n|  |  |  | net |")
}

func TestUnseenTextIsNamed(t *testing.T) {
	wantText(t, pdftest.New("", "40 690 200 30 re f "+textAt(50, 650, "Plain")+"1 g "+textAt(50, 700, "Head")+
		textAt(50, 600, "White")+"0 g 3 Tr "+textAt(50, 550, "Unpainted")),
		"[Page 1 of 1]\nHead\nPlain\nWhite\nUnpainted\n[white or invisible on this page: White Unpainted]")
}

func TestCoveredTextIsMovedToANote(t *testing.T) {
	wantText(t, pdftest.New("", textAt(70, 650, "999")+"1 g 68 645 40 16 re f 0 g "+textAt(70, 650, "111")+
		textAt(50, 600, "Clipped")+"q 40 590 5 5 re W n 1 g 40 590 90 30 re f Q"),
		"[Page 1 of 1]\n111\nClipped\n[covered, and so invisible on this page: 999]")
}

func TestDrawnMarksAreNamed(t *testing.T) {
	label := textAt(70, 600, "Vegan")
	wantText(t, pdftest.New("", label+"50 600 10 10 re S", label+"50 604 m 54 600 l 60 610 l f"), `[Page 1 of 2]
Vegan
[Page 1 has to be seen to be read: the text above lacks its drawn marks, such as ticks in boxes.]

[Page 2 of 2]
Vegan
[This page also has drawn marks, such as ticks or bullets, which are not read.]`)
}

func TestJunkBeforeTheHeader(t *testing.T) {
	data := strings.Replace(string(pdftest.Saying("Paid")), "\n", "\n%\xe2\xe3\xcf\xd3\n", 1)
	wantText(t, []byte(strings.Repeat("Warning!\r\n", 102)+data), "[Page 1 of 1]\nPaid")
	for _, other := range []string{"It begins with\n%PDF-1.7\n1 0 obj", "a.pdf\x00ustar\x00" + data} {
		if Is([]byte(other)) {
			t.Errorf("%.30q is taken for a document", other)
		}
	}
}

func TestCompiledCodeIsKeptUntilItIsOutdatedOrDamaged(t *testing.T) {
	folder := t.TempDir()
	KeepCodeIn(folder)
	defer KeepCodeIn(pdftest.CodeFolder())
	if err := os.CopyFS(folder, fstest.MapFS{"wazero-old/code": {}}); err != nil {
		t.Fatal(err)
	}
	read := func(word string) { wantText(t, pdftest.Saying(word), "[Page 1 of 1]\n"+word) }
	var both sync.WaitGroup
	both.Go(func() { read("One") })
	both.Go(func() { read("Two") })
	both.Wait()
	kept := codeFiles(folder)
	if len(kept) != 1 || kept[0] == "wazero-old/code" {
		t.Fatal("kept", kept)
	}
	if err := os.Truncate(filepath.Join(folder, kept[0]), 1000); err != nil {
		t.Fatal(err)
	}
	read("Three")
	if kept := codeFiles(folder); len(kept) != 0 {
		t.Error("damaged code is kept:", kept)
	}
}

func BenchmarkPDF(b *testing.B) {
	var page string
	for line := range 45 {
		page += textAt(50, 750-15*line, "The tenant pays the rent on the first day of each month, and keeps it clean.")
	}
	for _, pages := range []int{1, 200} {
		data := pdftest.New("", slices.Repeat([]string{page}, pages)...)
		b.Run(fmt.Sprint(pages), func(b *testing.B) {
			for b.Loop() {
				recent = cache{}
				if text, err := Text(b.Context(), data); err != nil || strings.Count(text, "tenant") != 45*pages {
					b.Fatal("lines are missing:", err)
				}
			}
		})
	}
}

func TestAPageIsDrawn(t *testing.T) {
	pictures, err := Pages(t.Context(), pdftest.New("", "", "306 0 0 792 0 0 cm /Im Do"), []int{2})
	if err != nil || len(pictures) != 1 {
		t.Fatal(len(pictures), err)
	}
	page, err := jpeg.Decode(bytes.NewReader(pictures[0]))
	if err != nil {
		t.Fatal(err)
	}
	dark, _, _, _ := page.At(100, 100).RGBA()
	light, _, _, _ := page.At(1000, 100).RGBA()
	if page.Bounds().Dy() != pageSide || dark > 0x5000 || light < 0xf000 {
		t.Errorf("the page is %v, with the greys %x and %x", page.Bounds(), dark, light)
	}
}

func TestAPhotoIsShrunkUpright(t *testing.T) {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 2*photoSide, 200)), nil); err != nil {
		t.Fatal(err)
	}
	const turned = "\xff\xd8\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08" +
		"\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	small, err := Shrink(t.Context(), append([]byte(turned), photo.Bytes()[2:]...))
	size, _ := jpeg.DecodeConfig(bytes.NewReader(small))
	if err != nil || size.Width != 100 || size.Height != photoSide {
		t.Errorf("got %d by %d, %v", size.Width, size.Height, err)
	}
	if _, err := Shrink(t.Context(), photo.Bytes()[:40]); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Error("half a photo gave", err)
	}
}
