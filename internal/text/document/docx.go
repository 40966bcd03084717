package document

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/numeral"
)

// wordReader follows WordprocessingML (ECMA-376, part 1, section 17).
type wordReader struct {
	*archive
	styles, comments map[string]*node
	lists            wordLists
	// targets are the relations of the part that is being read.
	targets map[string]string
	// fields are those that have begun and not ended, the innermost last.
	fields []wordField
	// notes holds the ids of footnotes and of endnotes, in the order in which the text refers to them.
	notes map[string][]string
	// shaded is true within something coloured, where white text shows.
	shaded bool
}

type wordField struct {
	code string
	// inResult is true once the field's code has ended, and what it shows has begun.
	inResult bool
}

func readWord(a *archive, name string, root *node, text *strings.Builder) {
	related := a.relations(name)
	partOf := func(kind string) string { return cmp.Or(related.ofKind(kind), path.Dir(name)+"/"+kind+".xml") }
	w := &wordReader{archive: a, targets: related.targets(), notes: map[string][]string{},
		styles:   a.read(partOf("styles")).index("style", "styleId"),
		comments: a.read(partOf("comments")).index("comment", "id")}
	w.lists = newWordLists(a.read(partOf("numbering")), w.styles)
	w.shaded = isColour(root.child("background").attr("color"))
	text.WriteString(w.content(root))
	var margins []string
	for _, r := range related {
		if r.kind == "header" || r.kind == "footer" {
			if shown := section("Page "+r.kind, w.content(w.enter(r.target))); !slices.Contains(margins, shown) {
				margins = append(margins, shown)
			}
		}
	}
	text.WriteString(strings.Join(margins, ""))
	for _, kind := range []struct{ name, heading string }{{"footnote", "Footnotes"}, {"endnote", "Endnotes"}} {
		notes := w.enter(partOf(kind.name+"s")).index(kind.name, "id")
		var list strings.Builder
		for _, id := range w.notes[kind.name] {
			fmt.Fprintf(&list, "%s: %s\n", w.noteMark(kind.name, id), strings.TrimSpace(w.content(notes[id])))
		}
		text.WriteString(section(kind.heading, list.String()))
	}
}

// enter returns another part's root, and takes links from that part from now on.
func (w *wordReader) enter(part string) *node {
	w.targets, w.fields = w.relations(part).targets(), nil
	return w.read(part)
}

// noteMark numbers notes as Word does, whatever their ids: footnotes from 1, and endnotes from i.
func (w *wordReader) noteMark(kind, id string) string {
	if !slices.Contains(w.notes[kind], id) {
		w.notes[kind] = append(w.notes[kind], id)
	}
	n := slices.Index(w.notes[kind], id) + 1
	if kind == "endnote" {
		return "[^" + numeral.Format(n, "i") + "]"
	}
	return "[^" + numeral.Format(n, "1") + "]"
}

func (w *wordReader) content(n *node) string {
	var out markedText
	w.within(n, marks{}, &out)
	return out.String()
}

func (w *wordReader) within(n *node, m marks, out *markedText) {
	for _, child := range n.nodes() {
		w.element(child, m, out)
	}
}

func (w *wordReader) element(n *node, m marks, out *markedText) {
	switch n.name {
	case "pPr", "rPr", "tcPr", "sdtPr", "sectPr":
	case "AlternateContent": // Its children are the same thing, for programs of different ages.
		w.within(cmp.Or(n.child("Choice"), n.child("Fallback")), m, out)
	case "p":
		out.add(marks{}, w.paragraph(n, m))
	case "tbl":
		out.add(marks{}, w.table(n))
	case "r":
		w.run(n, m, out)
	case "ins", "moveTo":
		m.change = "inserted"
		w.within(n, m, out)
	case "del", "moveFrom":
		m.change = "deleted"
		w.within(n, m, out)
	case "hyperlink":
		if m.link = w.targets[n.relationID()]; m.link != "" && n.attr("anchor") != "" {
			m.link += "#" + n.attr("anchor")
		}
		w.within(n, m, out)
	case "fldSimple":
		m.link = cmp.Or(fieldLink(n.attr("instr")), m.link)
		w.within(n, m, out)
	case "sdt":
		w.control(n, m, out)
	case "oMath":
		out.add(m, equation(n))
	case "altChunk":
		out.add(marks{}, embeddedObject+"\n")
	case "txbxContent":
		defer w.shade(true)()
		out.add(m, "\n"+w.content(n))
	case "inline", "anchor":
		if n.find("txbxContent") == nil && n.find("blip") != nil {
			out.add(m, picture(n.child("docPr").attr("descr")))
		} else {
			w.within(n, m, out)
		}
	case "imagedata", "blip":
		out.add(m, picture(""))
	case "textpath":
		out.add(m, n.attr("string"))
	case "OLEObject", "control":
		out.add(m, embeddedObject)
	case "chart", "relIds":
		out.add(m, w.graphic(n, w.targets))
	default:
		w.within(n, m, out)
	}
}

// control shows a form's control. The prompt in an empty one must not pass for an answer.
func (w *wordReader) control(n *node, m marks, out *markedText) {
	switch properties := n.child("sdtPr"); {
	case properties.child("checkbox") != nil && n.find("p") == nil:
		out.add(m, tick(properties.child("checkbox", "checked").on()))
	case properties.child("showingPlcHdr").on():
		prompt := w.content(n)
		out.add(m, aside("not filled in", prompt)+prompt[len(strings.TrimRight(prompt, "\n")):])
	default:
		w.within(n, m, out)
	}
}

func (w *wordReader) paragraph(p *node, m marks) string {
	style := p.child("pPr", "pStyle").val()
	holders := append([]*node{p}, w.lineage(style)...)
	var start string
	name := strings.ToLower(cmp.Or(w.styles[style].child("name").val(), style))
	if level, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(name, "heading"))); err == nil &&
		strings.HasPrefix(name, "heading") {
		start = headingMark(level)
	}
	// A paragraph that is deleted with its end gives up its number.
	if p.child("pPr", "rPr", "del") == nil && p.child("pPr", "rPr", "moveFrom") == nil {
		label, level := w.lists.next(property(holders, "pPr", "numPr", "numId").val(),
			property(holders, "pPr", "numPr", "ilvl").number("val", -1), style)
		if label != "" {
			start = cmp.Or(start, indent(level)) + label + " "
		}
	}
	defer w.shade(isShaded(p.child("pPr")) || isShaded(holders[1:]...))()
	var out markedText
	w.within(p, withLooks(m, holders), &out)
	if cmp.Or(p.child("pPr", "framePr").attr("dropCap"), "none") != "none" { // It is the next one's first letter.
		return out.String()
	}
	return start + out.String() + "\n"
}

func (w *wordReader) run(r *node, m marks, out *markedText) {
	holders := append([]*node{r}, w.lineage(r.child("rPr", "rStyle").val())...)
	m = withLooks(m, holders)
	m.white = m.white && !w.shaded && !isShaded(holders...)
	for _, field := range w.fields {
		m.link = cmp.Or(fieldLink(field.code), m.link)
	}
	plain := marks{change: m.change}
	for _, n := range r.children {
		if w.inFieldCode() && n.name != "fldChar" {
			w.fields[len(w.fields)-1].code += n.text()
			continue
		}
		switch n.name {
		case "t", "delText":
			out.add(m, inFont(property(holders, "rPr", "rFonts").attr("ascii"), n.text()))
		case "sym":
			code, _ := strconv.ParseUint(n.attr("char"), 16, 16)
			out.add(m, inFont(n.attr("font"), string(rune(code))))
		case "tab", "ptab":
			out.add(m, "\t")
		case "br", "cr":
			out.add(m, "\n")
		case "noBreakHyphen":
			out.add(m, "-")
		case "ruby":
			out.add(m, w.content(n.child("rubyBase"))+"("+w.content(n.child("rt"))+")")
		case "fldChar":
			out.add(plain, w.fieldChar(n))
		case "footnoteReference", "endnoteReference":
			out.add(plain, w.noteMark(strings.TrimSuffix(n.name, "Reference"), n.attr("id")))
		case "commentReference":
			note := w.comments[n.attr("id")]
			delete(w.comments, n.attr("id")) // It could refer to itself.
			out.add(plain, comment(note.attr("author"), w.content(note)))
		default:
			w.element(n, m, out)
		}
	}
}

func (w *wordReader) inFieldCode() bool {
	return slices.ContainsFunc(w.fields, func(f wordField) bool { return !f.inResult })
}

// fieldChar follows a field's beginning, middle or end. It returns the value of a tick box or a list to choose from.
func (w *wordReader) fieldChar(n *node) string {
	switch kind, last := n.attr("fldCharType"), len(w.fields)-1; {
	case kind == "begin":
		w.fields = append(w.fields, wordField{})
	case kind == "separate" && last >= 0:
		w.fields[last].inResult = true
	case kind == "end" && last >= 0:
		w.fields = w.fields[:last]
	}
	if box := n.child("ffData", "checkBox"); box != nil {
		return tick(cmp.Or(box.child("checked"), box.child("default")).on())
	}
	list := n.child("ffData", "ddList")
	entries := slices.Collect(list.all("listEntry"))
	if i := cmp.Or(list.child("result"), list.child("default")).number("val", 0); i >= 0 && i < len(entries) {
		return entries[i].val()
	}
	return ""
}

var linkField = lazy.Regexp(`^\s*HYPERLINK\s+"?([^"\\\s][^"]*)`)

func fieldLink(code string) string {
	if match := linkField().FindStringSubmatch(code); match != nil {
		return strings.TrimSpace(match[1])
	}
	return ""
}

// table fills in empty cells where cells are merged or left out, so that the columns stay in line.
func (w *wordReader) table(table *node) string {
	blanks := func(n int) []string { return make([]string, min(max(n, 0), 63)) }
	defer w.shade(isShaded(table.child("tblPr")) || isShaded(w.lineage(table.child("tblPr", "tblStyle").val())...))()
	var text strings.Builder
	for row := range table.all("tr") {
		cells := blanks(row.child("trPr", "gridBefore").number("val", 0))
		for cell := range row.all("tc") {
			leave := w.shade(isShaded(cell.child("tcPr")))
			cells = append(cells, w.content(cell))
			leave()
			cells = append(cells, blanks(cell.child("tcPr", "gridSpan").number("val", 1)-1)...)
		}
		if row.child("trPr", "del") != nil {
			cells = append(cells, "[deleted row]")
		}
		text.WriteString(tableRow(cells))
	}
	return "\n" + text.String() + "\n"
}
