package document

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/vigil/vigil/internal/text/lazy"
)

// sheetDetails are the three things that excelize does not tell. They are read only once one is asked for.
type sheetDetails struct {
	// emptyText is true where a formula's value was saved and is empty, which excelize cannot tell from none.
	emptyText map[string]bool
	// filled holds the formula that a cell shares, with its range.
	filled map[string]string
	// links are the hyperlink elements. excelize loses a part of their addresses, or all for a sheet in another folder.
	links []*node
}

func readDetails(a *archive, part string) sheetDetails {
	d := sheetDetails{emptyText: map[string]bool{}, filled: map[string]string{}}
	shared := map[string]string{}
	_, err := a.stream(part, func(n *node) bool {
		switch f := n.child("f"); {
		case n.name == "hyperlink":
			d.links = append(d.links, n)
		case n.name == "c" && f != nil:
			d.emptyText[n.attr("r")] = n.child("v") != nil
			if f.text() == "" {
				d.filled[n.attr("r")] = shared[f.attr("si")]
			} else if f.attr("t") == "shared" {
				shared[f.attr("si")] = f.text() + " (filled over " + f.attr("ref") + ")"
			}
		}
		return n.name == "row"
	})
	a.fail(err)
	return d
}

// marginCode matches what sets a font, or stands for a page number or the like, in a header or footer.
var marginCode = lazy.Regexp(`&("[^"]*"|K\w\w[\w+-]\w{3}|\d+|.)`)

func marginText(code string) string {
	if code == "&&" {
		return "&"
	}
	return " "
}

func (s sheetReader) line(text string) {
	if text != "" {
		s.text.WriteString(text + "\n")
	}
}

// writeLayout writes what a loaded sheet holds apart from its values.
func (s sheetReader) writeLayout(merged []excelize.MergeCell) {
	s.line(aside("hidden columns", strings.Join(s.hiddenColumns(), ", ")))
	var ranges []string
	for _, cells := range merged {
		ranges = append(ranges, cells.GetStartAxis()+":"+cells.GetEndAxis())
	}
	s.line(aside("merged cells", strings.Join(ranges, ", ")))
	if m, _ := s.book.GetHeaderFooter(s.name); m != nil {
		margins := []string{m.OddHeader, m.OddFooter, m.EvenHeader, m.EvenFooter, m.FirstHeader, m.FirstFooter}
		for _, margin := range margins {
			s.line(aside("printed in the margin", marginCode().ReplaceAllStringFunc(margin, marginText)))
		}
	}
	if links, _ := s.book.GetHyperLinkCells(s.name, ""); len(links) > 0 {
		targets := s.related.targets()
		for _, link := range s.details().links {
			address := targets[link.relationID()] + "#" + link.attr("location")
			s.line(aside("link in "+link.attr("ref"), strings.TrimSuffix(address, "#")))
		}
	}
	s.writeConditions()
}

// writeConditions names the cells whose meaning a conditional format may change.
func (s sheetReader) writeConditions() {
	if s.book.Styles.Dxfs == nil {
		return
	}
	effects := map[int]string{}
	for id, looks := range s.book.Styles.Dxfs.Dxfs {
		if looks.Font != nil && looks.Font.Strike.Value() {
			effects[id] = "struck"
		} else if looks.NumFmt != nil {
			effects[id] = "in the format " + looks.NumFmt.FormatCode
		}
	}
	if len(effects) == 0 {
		return
	}
	rules, err := s.book.GetConditionalFormats(s.name)
	s.fail(err)
	for _, cells := range slices.Sorted(maps.Keys(rules)) {
		for _, rule := range rules[cells] {
			if effect := effects[*cmp.Or(rule.Format, new(-1))]; effect != "" {
				label := cells + " is " + effect + " where this holds, which is not worked out"
				s.line(aside(label, strings.Join([]string{rule.Type, rule.Criteria, rule.Value}, " ")))
			}
		}
	}
}

// notes returns the notes in a part. excelize finds them only for a sheet in the usual folder, so it is shown the way.
func (s sheetReader) notes(part string) ([]excelize.Comment, error) {
	usual := "xl/worksheets/_rels/" + path.Base(s.part) + ".rels"
	s.book.Relationships.Delete(usual)
	s.book.Pkg.Store(usual, fmt.Appendf(nil,
		`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`+
			`<Relationship Type="%s" Target="%s"/></Relationships>`,
		excelize.SourceRelationshipComments, html.EscapeString(path.Join("/", part))))
	return s.book.GetComments(s.name)
}

// hiddenColumns returns ranges such as B and D:F.
func (s sheetReader) hiddenColumns() (ranges []string) {
	var first string
	for column := 1; column <= maxColumns; column++ {
		letters, _ := excelize.ColumnNumberToName(column)
		switch visible, _ := s.book.GetColVisible(s.name, letters); {
		case visible:
			first = ""
		case first == "":
			first = letters
			ranges = append(ranges, first)
		default:
			ranges[len(ranges)-1] = first + ":" + letters
		}
	}
	return ranges
}

// writeAttached writes what a sheet keeps in other parts. excelize reads neither threads nor charts and shapes.
func (s sheetReader) writeAttached() {
	threaded := map[string]bool{} // Each thread is repeated as a note, for older programs.
	for c := range s.archive.read(s.related.ofKind("threadedComment")).all("threadedComment") {
		threaded[c.attr("ref")] = true
		author := cmp.Or(s.people[c.attr("personId")].attr("displayName"), "somebody")
		s.line(aside("comment on "+c.attr("ref")+" by "+author, c.child("text").text()))
	}
	if part := s.related.ofKind("comments"); part != "" {
		notes, err := s.notes(part)
		s.fail(err)
		for _, note := range notes {
			if !threaded[note.Cell] {
				s.line(aside("note on "+note.Cell, unescape(note.Text)+richText(note.Paragraph, "")))
			}
		}
	}
	if s.related.ofKind("ctrlProp") != "" || s.related.ofKind("control") != "" {
		s.line("[This sheet has tick boxes or other controls, which are not read.]")
	}
	drawing := s.related.ofKind("drawing")
	s.line(strings.TrimSpace(slideReader{s.archive, s.relations(drawing).targets()}.shapes(s.archive.read(drawing))))
}
