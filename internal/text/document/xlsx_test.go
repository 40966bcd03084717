package document

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// workbookOf makes a workbook of parts, in which MAIN, PACKAGE and RELATED stand for the namespaces.
func workbookOf(parts map[string]string) []byte {
	const schemas = "http://schemas.openxmlformats.org/"
	namespaces := strings.NewReplacer(
		"MAIN", schemas+"spreadsheetml/2006/main",
		"PACKAGE", schemas+"package/2006/relationships",
		"RELATED", schemas+"officeDocument/2006/relationships")
	parts["_rels/.rels"] = `<Relationships xmlns="PACKAGE">
		<Relationship Id="a" Type="RELATED/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	for name, content := range parts {
		parts[name] = namespaces.Replace(content)
	}
	return partsOf(parts)
}

func TestWorkbook(t *testing.T) {
	wantText(t, workbookOf(map[string]string{
		"xl/workbook.xml": `<workbook xmlns="MAIN" xmlns:r="RELATED"><sheets><sheet name="Shop" sheetId="7" r:id="b"/>
			<sheet name="Old" state="hidden" r:id="a"/><sheet name="Cut" r:id="c"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships xmlns="PACKAGE">
			<Relationship Id="a" Target="/xl/worksheets/1.xml"/>
			<Relationship Id="b" Target="worksheets/2.xml"/>
			<Relationship Id="c" Target="worksheets/3.xml"/></Relationships>`,
		"xl/SharedStrings.xml": "\ufeff" + `<sst xmlns="MAIN">
			<si><r><t>Green </t></r><r><t>tea_x000D_&#10;pot</t></r></si>
			<si><t>明日</t><rPh><t>アシタ</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet xmlns="MAIN">
			<numFmts><numFmt numFmtId="164" formatCode="0.00\ &quot;€&quot;"/></numFmts>
			<cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
			<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/worksheets/2.xml": `<worksheet xmlns="MAIN">
			<sheetData>
			<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1" s="2"><v>12.5</v></c>
			<c r="D1" s="1"><v>46450</v></c><c r="F1" s="1"/></row>
			<row r="2"><c r="A2" s="2"/></row>
			<row r="4"><c r="A4" t="s"><v>1</v></c><c r="B4"><f>0.1+0.2</f><v>0.30000000000000004</v></c>
			<c r="C4"><f>SUM(C1:C2)</f><v/></c><c r="E4"><v>7</v></c></row>
			</sheetData><mergeCells><mergeCell ref="C4:D4"/></mergeCells></worksheet>`,
		"xl/worksheets/1.xml": `<x:worksheet xmlns:x="MAIN">
			<x:sheetData><x:row><x:c t="inlineStr"><x:is><x:t>007</x:t></x:is></x:c>
			<x:c t="b"><x:v>1</x:v></x:c><x:c t="e"><x:v>#N/A</x:v></x:c><x:c t="str" s="1"><x:v>12</x:v></x:c>
			<x:c t="s"><x:v>9</x:v></x:c><x:c s="99"><x:v>3</x:v></x:c></x:row></x:sheetData></x:worksheet>`,
		"xl/worksheets/3.xml": `<worksheet xmlns="MAIN">
			<sheetData><row><c><v>1</v></c></row><row>`,
	}), `[Sheet "Shop"]
| 1 | Green tea<br>pot |  | 12.50 € | 2027-03-04 |
| 4 | 明日 | 0.3 | =SUM(C1:C2) |  | 7 |
[merged cells: C4:D4]

[Sheet "Old", hidden]
| 1 | 007 | TRUE | #N/A | 12 | [missing text] | 3 |

[Sheet "Cut"]
| 1 | 1 |
[The rest of this sheet cannot be read: XML syntax error on line 2: unexpected EOF]

[Formulas that were saved without their values are shown as formulas.]`)
}

func TestNumberFormats(t *testing.T) {
	const accounting = `_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`
	for _, c := range []struct {
		code string
		n    float64
		want string
	}{
		{"", 4915112345678, "4915112345678"},
		{"General", 0.1, "0.1"},
		{"@", 12, "12"},
		{"0", 2.5, "3"},
		{"0.00", 1.005, "1.01"},
		{"#,##0.00", -1234567.891, "-1,234,567.89"},
		{"#,##0", 12, "12"},
		{"0.0#", 3, "3.0"},
		{"#.##", 3, "3"},
		{".00", 12.5, "12.50"},
		{"0.00", -2.675, "-2.68"},
		{"0.00", 1.0049, "1.00"},
		{"0.000", 0.5, "0.500"},
		{"0.0%", 0.0725, "7.3%"},
		{"00000", 1067, "01067"},
		{`(000)\ 000-0000`, 2025550143, "(202) 555-0143"},
		{`#,##0.0,,"M"`, 12345678, "12.3M"},
		{`#,##0.00\ [$€-407]`, 1200, "1,200.00 €"},
		{`0 "days"`, 3, "3 days"},
		{accounting, 1200, "$1,200.00"},
		{accounting, -3, "$(3.00)"},
		{accounting, 0, "$0.00"},
		{"0.0;[Red]0.0", -2, "-2.0"},
		{"# ?/?", 1.5, "1.5"},
		{"0.00E+00", 12345, "12345"},
		{`[>999]0,"k";0`, 12, "12"},
		{";;;", 5, "[hidden: 5]"},
		{`#,##0.00 "Cr";#,##0.00 "Dr"`, -40, "40.00 Dr"},
		{`0.00" in";0.00" out"`, -40, "40.00 out"},
		{`0.00" in";0.00" out"`, 40, "40.00 in"},
		{`0" €";[Red]0`, -4, "-4"},
		{`0" €";[Red]0" €"`, -4, "-4 €"},
		{`0;(0)`, -4, "(4)"},
		{`"a-"0`, -4, "-a-4"},
		{`"Yes";"Yes";"No"`, 0, "No [value: 0]"},
		{`"Yes";"Yes";"No"`, 1, "Yes [value: 1]"},
		{`[>=1000]0.0,"t";0"kg"`, 5, "5kg"},
		{`[>=1000]0.0,"t";0"kg"`, -5, "-5kg"},
		{`[<1000]0"g";0.0,"kg"`, 5000, "5.0kg"},
		{`General" kg"`, 1.5, "1.5 kg"},
		{"dd/mm/yy", 46450, "2027-03-04"},
		{`[$-F800]dddd\,\ mmmm\ dd`, 46450.7, "2027-03-04"},
		{"m/d/yy h:mm", 46450.75, "2027-03-04 18:00"},
		{"h:mm AM/PM", 0.5625, "13:30"},
		{"mm:ss", 90.0 / 86400, "00:01:30"},
		{"[h]:mm", 1.5, "36:00"},
		{"d-mmm", 1, "1900-01-01"},
		{"d-mmm", -1, "-1"},
		{`"`, 1, "1"},
		{`[$`, 1, "1"},
		{`0\`, 1, "1"},
	} {
		t.Run(c.code, func(t *testing.T) {
			style := &excelize.Style{Font: &excelize.Font{Bold: true}}
			if c.code != "" {
				style.CustomNumFmt = &c.code
			}
			wantCell(t, excelize.NewFile(), style, c.n, c.want)
		})
	}
}

func TestBuiltInFormats(t *testing.T) {
	for id, want := range map[int]string{
		0: "46450.75", 4: "46,450.75", 11: "46450.75", 14: "2027-03-04", 16: "2027-03-04", 20: "18:00",
		22: "2027-03-04 18:00", 31: "2027-03-04", 49: "46450.75",
	} {
		wantCell(t, excelize.NewFile(), &excelize.Style{NumFmt: id}, 46450.75, want)
	}
	book := excelize.NewFile()
	if err := book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}); err != nil {
		t.Fatal(err)
	}
	wantCell(t, book, &excelize.Style{NumFmt: 14}, 44988, "2027-03-04")
	wantCell(t, book, &excelize.Style{NumFmt: 14}, 1, "1904-01-02")
}

func TestWhatAWorkbookHoldsBesideValues(t *testing.T) {
	wantText(t, workbookOf(map[string]string{
		`xl\workbook.xml`: `<workbook xmlns="MAIN" xmlns:r="RELATED">
			<sheets><sheet name="A" r:id="a"/></sheets>
			<calcPr fullCalcOnLoad="1"/></workbook>`,
		`xl\_rels\workbook.xml.rels`: `<Relationships xmlns="PACKAGE">
			<Relationship Id="a" Target="a.xml"/></Relationships>`,
		`xl\styles.xml`: `<styleSheet xmlns="MAIN"><fonts><font/><font><strike/></font></fonts>
			<cellXfs><xf/><xf fontId="1"/></cellXfs></styleSheet>`,
		`xl\a.xml`: `<worksheet xmlns="MAIN"><cols><col min="2" max="2" hidden="1"/></cols><sheetData>
			<row><c><v>0</v></c><c><f t="shared" si="0" ref="B1:B2">A1+1</f><v>0</v></c><c><f>2+3</f><v>5</v></c></row>
			<row hidden="1"><c s="1"><v>150</v></c><c r="B2"><f t="shared" si="0"/><v>0</v></c>
			<c t="str"><f>HYPERLINK("https://a.example","pay")</f><v>pay</v></c>
			<c t="inlineStr"><is><r><t>10</t></r>
			<r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r></is></c></row>
			</sheetData><headerFooter><oddFooter>&amp;L&amp;"Arial"&amp;9R&amp;&amp;D draft</oddFooter></headerFooter>
			</worksheet>`,
	}), `[Sheet "A"]
| 1 | 0 | =A1+1 | 5 |
| 2, hidden | ~~150~~ | =A1+1 (filled over B1:B2) | [pay](https://a.example) | 10<sup>3</sup> |
[hidden columns: B]
[printed in the margin: R&D draft]

[Formulas that were saved without their values are shown as formulas.]`)
}

func sheetOf(content string) []byte {
	return workbookOf(map[string]string{
		"xl/workbook.xml": `<workbook xmlns="MAIN" xmlns:r="RELATED">
			<sheets><sheet name="A" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships xmlns="PACKAGE">
			<Relationship Id="a" Target="worksheets/a.xml"/>
			<Relationship Id="b" Type="RELATED/styles" Target="looks.xml"/></Relationships>`,
		"xl/worksheets/_rels/a.xml.rels": `<Relationships xmlns="PACKAGE">
			<Relationship Id="a" Target="https://a.example/" TargetMode="External"/></Relationships>`,
		"xl/looks.xml":        `<styleSheet xmlns="MAIN"><cellXfs><xf/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/worksheets/a.xml": `<worksheet xmlns="MAIN" xmlns:r="RELATED">` + content + `</worksheet>`,
	})
}

func TestWhatExcelizeAloneWouldGetWrong(t *testing.T) {
	wantText(t, sheetOf(`<cols><col min="1" max="2" style="1"/></cols><sheetData><row r="3" hidden="1">
		<c r="A3" s=""><v>12</v></c><c r="B3" s="1"><v>46450</v></c>
		<c r="C3" t="str"><f>""</f><v/></c><c r="D3" t="str"><f>A3</f></c></row></sheetData>
		<hyperlinks><hyperlink ref="A3" r:id="a" location="pay"/>
		<hyperlink ref="B3:C3" location="A!A1"/></hyperlinks>`),
		`[Sheet "A"]
| 3, hidden | 12 | 2027-03-04 |  | =A3 |
[link in A3: https://a.example/#pay]
[link in B3:C3: #A!A1]

[Formulas that were saved without their values are shown as formulas.]`)
}

func TestAnOddlyNamedAndPlacedSheetKeepsAll(t *testing.T) {
	name := strings.Repeat("Long/", 8)
	wantText(t, workbookOf(map[string]string{
		"xl/workbook.xml": `<workbook xmlns="MAIN" xmlns:r="RELATED">
			<sheets><sheet name="` + name + `" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships xmlns="PACKAGE">
			<Relationship Id="a" Target="a.xml"/></Relationships>`,
		"xl/_rels/a.xml.rels": `<Relationships xmlns="PACKAGE">
			<Relationship Id="a" Target="https://a.example/" TargetMode="External"/>
			<Relationship Id="b" Type="RELATED/comments" Target="notes.xml"/></Relationships>`,
		"xl/notes.xml": `<comments xmlns="MAIN">
			<commentList><comment ref="A1"><text><t>Paid</t></text></comment></commentList></comments>`,
		"xl/styles.xml": `<styleSheet xmlns="MAIN"><numFmts><numFmt numFmtId="164" formatCode=";;;"/></numFmts>
			<fonts><font/><font><name val="Wingdings"/></font></fonts>
			<cellXfs><xf/><xf fontId="1"/><xf numFmtId="164"/></cellXfs>
			<dxfs><dxf><font><strike/></font></dxf></dxfs></styleSheet>`,
		"xl/a.xml": `<worksheet xmlns="MAIN" xmlns:r="RELATED"><sheetData><row r="1">
			<c r="A1" s="1" t="inlineStr"><is><t>þ</t></is></c><c r="B1" s="2" t="inlineStr"><is><t>x</t></is></c>
			</row></sheetData><conditionalFormatting sqref="B1:B9">
			<cfRule type="expression" dxfId="0"><formula>C1=1</formula></cfRule></conditionalFormatting>
			<hyperlinks><hyperlink ref="A1" r:id="a"/></hyperlinks></worksheet>`,
	}), `[Sheet "`+name+`"]
| 1 | ☒ | [hidden: x] |
[link in A1: https://a.example/]
[B1:B9 is struck where this holds, which is not worked out: formula C1=1]
[note on A1: Paid]`)
}

func TestMarkdownOfSeveralTablesBecomesCells(t *testing.T) {
	data, err := NewWorkbook("# T\n\n|a|b|\n|-|-|\n|**x**|1\\|2|\n|-|-|\n\nnote\n\nc|d|e\n-|-|-\n3|4|5\n")
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, data, `[Sheet "Sheet1"]
| 1 | T |
| 3 | a | b |
| 4 | x | 1\|2 |
| 5 | - | - |
| 7 | note |
| 9 | c | d | e |
| 10 | 3 | 4 | 5 |`)
}

func TestASheetTooLargeToLoadSaysWhatIsLeftOut(t *testing.T) {
	wantText(t, sheetOf(`<sheetData><row><c s="1"><v>46450</v></c></row></sheetData>`+strings.Repeat(" ", maxLoaded)),
		"[Sheet \"A\"]\n"+fmt.Sprintf(valuesOnly, maxLoaded>>20)+"| 1 | 2027-03-04 |")
}

func TestAWrittenWorkbookKeepsTextAndNumbersApart(t *testing.T) {
	want := []struct {
		text   string
		isText bool
	}{
		{"007", true}, {"12.50", false}, {"-3", false}, {"=1+1", true}, {"+4915112345678", true},
		{"4111111111111111", true}, {"1e5", true}, {"2027-03-04", false}, {"a, b", true}, {"_x0041_", true},
	}
	var cells []string
	for _, cell := range want {
		cells = append(cells, cell.text)
	}
	for _, table := range []string{
		`"` + strings.Join(cells, `", "`) + `"`, strings.Join(cells, "\t"), strings.Join(cells, ";"),
		tableRow(cells) + "|---|:--:|",
	} {
		data, err := NewWorkbook(table)
		if err != nil {
			t.Fatal(table, err)
		}
		wantText(t, data, "[Sheet \"Sheet1\"]\n| 1 "+strings.TrimSpace(tableRow(cells)))
		book, err := excelize.OpenReader(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		for i, cell := range want {
			name, _ := excelize.CoordinatesToCellName(i+1, 1)
			kind, _ := book.GetCellType(firstSheet, name)
			formula, _ := book.GetCellFormula(firstSheet, name)
			if (kind == excelize.CellTypeSharedString) != cell.isText || formula != "" {
				t.Errorf("%s has the type %v and the formula %q", cell.text, kind, formula)
			}
		}
	}
}

func TestATableThatWouldBeWrittenWronglyIsRefused(t *testing.T) {
	for table, want := range map[string]string{
		"":                          "no rows",
		"Item,Price\nRent,1,200":    "row 2 has 3 cells",
		"|a|\n|-|\n|1|2|":           "line 3 has 2 cells",
		"a,\"b":                     "quote",
		strings.Repeat("a", 40_000): "cell A1 has more",
	} {
		if _, err := NewWorkbook(table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkWorkbook(b *testing.B) {
	book := excelize.NewFile()
	money, _ := book.NewStyle(&excelize.Style{NumFmt: 4})
	sheet, _ := book.NewStreamWriter("Sheet1")
	for n := 1; n <= 100_000; n++ {
		price := excelize.Cell{StyleID: money, Value: float64(n) / 1000}
		if err := sheet.SetRow(fmt.Sprint("A", n), []any{n, "Tea", nil, price, "paid", n % 7}); err != nil {
			b.Fatal(err)
		}
	}
	var data bytes.Buffer
	if err := errors.Join(sheet.Flush(), book.Write(&data)); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		recent = cache{}
		if text, err := Text(b.Context(), data.Bytes()); err != nil || !strings.Contains(text, "| 100000 |") {
			b.Fatal("the last row is missing:", err)
		}
	}
}

func wantCell(t *testing.T, book *excelize.File, style *excelize.Style, n float64, want string) {
	t.Helper()
	id, err := book.NewStyle(style)
	err = errors.Join(err, book.SetCellValue("Sheet1", "A1", n), book.SetCellStyle("Sheet1", "A1", "A1", id))
	var data bytes.Buffer
	if err := errors.Join(err, book.Write(&data)); err != nil {
		t.Fatal(err)
	}
	wantText(t, data.Bytes(), "[Sheet \"Sheet1\"]\n| 1 | "+want+" |")
}
