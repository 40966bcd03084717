package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// sheetDetails are the three things that excelize does not tell, by cell. They are read only once one is asked for.
type sheetDetails struct {
	// emptyText is true where a formula's value was saved and is empty, which excelize cannot tell from none.
	emptyText map[string]bool
	// filled holds the formula that a cell shares, with its range.
	filled map[string]string
	// fragments holds what follows the # in a link's address.
	fragments map[string]string
}

func readDetails(a *archive, part string) sheetDetails {
	d := sheetDetails{map[string]bool{}, map[string]string{}, map[string]string{}}
	shared := map[string]string{}
	_, err := a.stream(part, func(n *node) bool {
		switch f := n.child("f"); {
		case n.name == "hyperlink":
			d.fragments[n.attr("ref")] = n.attr("location")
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
var marginCode = regexp.MustCompile(`&("[^"]*"|K\w\w[\w+-]\w{3}|\d+|.)`)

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
			s.line(aside("printed in the margin", marginCode.ReplaceAllStringFunc(margin, marginText)))
		}
	}
	links, _ := s.book.GetHyperLinkCells(s.name, "")
	located, _ := s.book.GetHyperLinkCells(s.name, "Location")
	external, _ := s.book.GetHyperLinkCells(s.name, "External")
	for _, cells := range links {
		first, _, _ := strings.Cut(cells, ":")
		_, address, _ := s.book.GetCellHyperLink(s.name, first)
		if !slices.Contains(external, cells) {
			address = "#" + address
		} else if slices.Contains(located, cells) {
			address += "#" + s.details().fragments[cells]
		}
		s.line(aside("link in "+cells, strings.TrimSuffix(address, "#")))
	}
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
	if s.related.ofKind("comments") != "" {
		notes, err := s.book.GetComments(s.name)
		s.fail(err)
		for _, note := range notes {
			if !threaded[note.Cell] {
				s.line(aside("note on "+note.Cell, unescape(note.Text)+richText(note.Paragraph)))
			}
		}
	}
	if s.related.ofKind("ctrlProp") != "" || s.related.ofKind("control") != "" {
		s.line("[This sheet has tick boxes or other controls, which are not read.]")
	}
	drawing := s.related.ofKind("drawing")
	s.line(strings.TrimSpace(slideReader{s.archive, s.relations(drawing).targets()}.shapes(s.archive.read(drawing))))
}
