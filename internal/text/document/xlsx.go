package document

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxColumns is Excel's limit.
const maxColumns = 16384

// workbook holds what the sheets of an XLSX file refer to.
type workbook struct {
	archive *zip.Reader
	strings []richText
	// formats has the number format of each cell style.
	formats  []numberFormat
	from1904 bool
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// readWorkbook writes each sheet as a table of its values, each row after its number.
func readWorkbook(archive *zip.Reader, text *strings.Builder) error {
	book := workbook{archive: archive}
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Part  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var related struct {
		Parts []relationship `xml:"Relationship"`
	}
	if err := cmp.Or(book.decode("workbook.xml", &index), book.decode("_rels/workbook.xml.rels", &related)); err != nil {
		return damaged(err)
	}
	if len(index.Sheets) == 0 {
		return damaged("it has no sheets")
	}
	book.from1904 = index.Properties.From1904
	targets := map[string]string{}
	for _, part := range related.Parts {
		targets[part.ID], targets[path.Base(part.Type)] = part.Target, part.Target
	}
	for _, err := range []error{
		book.readStrings(cmp.Or(targets["sharedStrings"], "sharedStrings.xml")),
		book.readStyles(cmp.Or(targets["styles"], "styles.xml")),
	} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return damaged(err)
		}
	}
	for _, sheet := range index.Sheets {
		note := ""
		if sheet.State != "" && sheet.State != "visible" {
			note = ", hidden"
		}
		fmt.Fprintf(text, "\n[Sheet %q%s]\n", sheet.Name, note)
		if err := book.readSheet(targets[sheet.Part], text); err != nil {
			fmt.Fprintf(text, "[The rest of this sheet cannot be read: %v]\n", err)
		}
	}
	return nil
}

// read hands over a part, which is named from the folder xl or from the archive's root, in any case.
func (b *workbook) read(name string, use func(*xml.Decoder) error) error {
	if !path.IsAbs(name) {
		name = path.Join("/xl", name)
	}
	i := slices.IndexFunc(b.archive.File, func(part *zip.File) bool { return strings.EqualFold(part.Name, name[1:]) })
	if i < 0 {
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	file, err := b.archive.File[i].Open()
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	return use(decoder)
}

func (b *workbook) decode(name string, into any) error {
	return b.read(name, func(d *xml.Decoder) error { return d.Decode(into) })
}

// richText leaves out the phonetic readings that Japanese files keep beside a text.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

// escapedRune is how a workbook writes what XML cannot hold.
var escapedRune = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

func (r richText) String() string {
	return escapedRune.ReplaceAllStringFunc(r.Plain+strings.Join(r.Runs, ""), func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

func (b *workbook) readStrings(name string) error {
	var table struct {
		Items []richText `xml:"si"`
	}
	err := b.decode(name, &table)
	b.strings = table.Items
	return err
}

func (b *workbook) readStyles(name string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Own   []format `xml:"numFmts>numFmt"`
		Cells []format `xml:"cellXfs>xf"`
	}
	err := b.decode(name, &styles)
	own := map[int]string{}
	for _, f := range styles.Own {
		own[f.ID] = f.Code
	}
	for _, style := range styles.Cells {
		b.formats = append(b.formats, parseFormat(cmp.Or(own[style.ID], builtInFormat(style.ID))))
	}
	return err
}

type sheetCell struct {
	Name    string   `xml:"r,attr"`
	Type    string   `xml:"t,attr"`
	Style   uint     `xml:"s,attr"`
	Value   string   `xml:"v"`
	Formula string   `xml:"f"`
	Inline  richText `xml:"is"`
}

func (b *workbook) readSheet(name string, text *strings.Builder) error {
	return b.read(name, func(d *xml.Decoder) error {
		for number := 0; text.Len() <= maxText; {
			token, err := d.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return err
			}
			start, ok := token.(xml.StartElement)
			if !ok || start.Name.Local != "row" {
				continue
			}
			var row struct {
				Number int         `xml:"r,attr"`
				Cells  []sheetCell `xml:"c"`
			}
			if err := d.DecodeElement(&row, &start); err != nil {
				return err
			}
			number = cmp.Or(row.Number, number+1)
			if cells := b.columns(row.Cells); len(cells) > 0 {
				text.WriteString(tableRow(slices.Insert(cells, 0, strconv.Itoa(number))))
			}
		}
		return nil
	})
}

// columns puts each cell in its place, up to the last that is not empty. A cell without a name follows the one before it.
func (b *workbook) columns(row []sheetCell) (cells []string) {
	column := 0
	for _, cell := range row {
		named := 0
		for _, letter := range strings.ToUpper(cell.Name) {
			if letter >= 'A' && letter <= 'Z' {
				named = min(named*26+int(letter-'A')+1, maxColumns)
			}
		}
		column = cmp.Or(named, column+1)
		if value := b.value(cell); value != "" {
			cells = append(cells, make([]string, max(column-len(cells), 0))...)
			cells[column-1] = value
		}
	}
	return cells
}

func (b *workbook) value(cell sheetCell) string {
	switch {
	case cell.Type == "inlineStr":
		return cmp.Or(cell.Inline.String(), cell.Value)
	case cell.Value == "" && cell.Formula != "": // A file that a script wrote has formulas without their values.
		return "=" + strings.TrimPrefix(cell.Formula, "=")
	case cell.Value == "":
		return ""
	case cell.Type == "s":
		if i, err := strconv.Atoi(strings.TrimSpace(cell.Value)); err == nil && i >= 0 && i < len(b.strings) {
			return b.strings[i].String()
		}
		return "[missing text]"
	case cell.Type == "b":
		return strings.ToUpper(strconv.FormatBool(cell.Value == "1" || cell.Value == "true"))
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(cell.Value), 64)
	if err != nil || cmp.Or(cell.Type, "n") != "n" {
		return richText{Plain: cell.Value}.String()
	}
	if cell.Style >= uint(len(b.formats)) {
		return general(n)
	}
	return b.formats[cell.Style].show(n, b.from1904)
}
