package document

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/numeral"
)

// odfReader follows the text, sheets and slides of OpenDocument 1.3.
type odfReader struct {
	*archive
	styles, listStyles, changes, controls map[string]*node
	outline                               *node
	// counts holds the latest number of each level, by a list's style.
	counts map[*node]*[listLevels]int
	// list is the style of the list that is being read, and depth how many lists are open.
	list  *node
	depth int
	// label is the number that the next paragraph gets.
	label string
	// inserting is true between the ends of a tracked insertion.
	inserting bool
	isSheet   bool
}

func readOpenDocument(a *archive, root *node, text *strings.Builder) {
	shared := a.read("styles.xml")
	both := &node{children: slices.Concat(shared.nodes(), root.children)}
	o := &odfReader{archive: a, styles: both.index("style", "name"), listStyles: both.index("list-style", "name"),
		changes: root.index("changed-region", "id"), outline: both.find("outline-style"),
		controls: map[string]*node{}, counts: map[*node]*[listLevels]int{},
		isSheet: root.child("body", "spreadsheet") != nil}
	for form := range root.all("form") {
		for _, control := range form.children {
			o.controls[control.attr("id")] = control
		}
	}
	text.WriteString(o.content(root.child("body")))
	if root.child("body", "text") != nil {
		for _, kind := range []string{"header", "header-first", "footer", "footer-first"} {
			text.WriteString(section("Page "+kind[:len("header")], o.content(shared.child("master-styles").find(kind))))
		}
	}
}

func (o *odfReader) content(n *node) string {
	var out markedText
	o.within(n, marks{}, &out)
	return out.String()
}

var odfSpace = lazy.Regexp(`[ \t\r\n]+`)

func (o *odfReader) within(n *node, m marks, out *markedText) {
	for _, child := range n.nodes() {
		switch {
		case child.name != "":
			o.element(child, m, out)
		case strings.TrimSpace(child.data) != "" || slices.Contains([]string{"p", "h", "span", "a"}, n.name):
			shown := m
			if o.inserting {
				shown.change = "inserted"
			}
			out.add(shown, odfSpace().ReplaceAllString(child.data, " "))
		}
	}
}

// withLooks adds the marks that a style and its parents set.
func (o *odfReader) withLooks(m marks, name string) marks {
	var lineage []*node
	for style := o.styles[name]; style != nil && !slices.Contains(lineage, style); {
		lineage = append(lineage, style)
		style = o.styles[style.attr("parent-style-name")]
	}
	for _, style := range slices.Backward(lineage) {
		looks := style.child("text-properties")
		if line := looks.attr("text-line-through-style"); line != "" {
			m.struck = line != "none"
		}
		if position, _, _ := strings.Cut(looks.attr("text-position"), " "); position != "" {
			m.lowered = position == "sub" || position[0] == '-'
			m.raised = !m.lowered && position != "0%"
		}
		m.hidden = m.hidden || looks.attr("display") == "none"
	}
	return m
}

func (o *odfReader) element(n *node, m marks, out *markedText) {
	switch n.name {
	case "tracked-changes", "change-info", "forms", "binary-data", "table-of-content-source", "content-validations":
	case "p", "h":
		start := o.label
		o.label = ""
		if n.name == "h" {
			start = headingMark(n.number("outline-level", 1)) + strings.TrimLeft(start, " ") + o.headingNumber(n)
		}
		var line markedText
		o.within(n, o.withLooks(m, n.attr("style-name")), &line)
		out.add(marks{}, start+line.String()+"\n")
	case "span":
		o.within(n, o.withLooks(m, n.attr("style-name")), out)
	case "a":
		if !strings.HasPrefix(n.attr("href"), "#") {
			m.link = n.attr("href")
		}
		o.within(n, m, out)
	case "s":
		out.add(m, " ")
	case "tab":
		out.add(m, "\t")
	case "line-break":
		out.add(m, "\n")
	case "ruby-text":
		out.add(m, "("+n.text()+")")
	case "note":
		out.add(marks{}, aside("note "+n.child("note-citation").text(), o.content(n.child("note-body"))))
	case "annotation":
		said := &node{children: slices.Collect(n.all("p"))}
		out.add(marks{}, comment(n.child("creator").text(), o.content(said)))
	case "change-start", "change-end":
		o.inserting = n.name == "change-start" && o.changes[n.attr("change-id")].child("insertion") != nil
	case "change":
		deletion := o.changes[n.attr("change-id")].child("deletion")
		delete(o.changes, n.attr("change-id")) // It could refer to itself.
		out.add(marks{change: "deleted"}, strings.TrimSuffix(o.content(deletion), "\n"))
	case "section", "hidden-text":
		m.hidden = m.hidden || n.attr("display") == "none" || n.is("is-hidden")
		o.within(n, m, out)
	case "control":
		out.add(m, odfControl(o.controls[n.attr("control")]))
	case "fieldmark":
		if strings.HasSuffix(n.attr("type"), "CHECKBOX") {
			out.add(m, tick(n.index("param", "name")["Checkbox_Checked"].is("value")))
		}
	case "frame":
		switch {
		case n.child("object") != nil || n.child("object-ole") != nil:
			out.add(m, embeddedObject)
		case n.child("image") != nil && n.child("table") == nil:
			out.add(m, picture(cmp.Or(n.child("desc"), n.child("title")).text()))
		default:
			o.element(cmp.Or(n.child("table"), n.child("text-box"), &node{}), m, out)
		}
	case "page":
		out.add(marks{}, fmt.Sprintf("\n[Slide %q]\n%s", n.attr("name"), o.content(n)))
	case "notes":
		out.add(marks{}, section("Speaker's notes", o.content(n)))
	case "list":
		o.items(n, m, out)
	case "table":
		out.add(marks{}, o.table(n))
	default:
		o.within(n, m, out)
	}
}

func odfControl(control *node) string {
	if control != nil && (control.name == "checkbox" || control.name == "radio") {
		return tick(control.attr("current-state") == "checked" || control.is("current-selected")) +
			" " + control.attr("label")
	}
	var value strings.Builder
	value.WriteString(cmp.Or(control.attr("current-value"), control.attr("label")))
	for option := range control.all("option") {
		if option.is("current-selected") {
			value.WriteString(option.attr("label") + " ")
		}
	}
	return value.String()
}

func (o *odfReader) headingNumber(heading *node) string {
	if o.depth > 0 || heading.is("is-list-header") {
		return ""
	}
	label := o.count(o.outline, heading.number("outline-level", 1)-1, heading)
	if label == "" || label == "-" {
		return ""
	}
	return label + " "
}

func (o *odfReader) items(list *node, m marks, out *markedText) {
	outer := o.list
	o.list = cmp.Or(o.listStyles[list.attr("style-name")], outer)
	if o.depth == 0 && !list.is("continue-numbering") && list.attr("continue-list") == "" {
		delete(o.counts, o.list)
	}
	o.depth++
	for _, item := range list.children {
		// An item that begins with a list only leads to a deeper level.
		first := slices.IndexFunc(item.children, func(n *node) bool { return n.name != "" })
		if item.name == "list-item" && first >= 0 && item.children[first].name != "list" {
			o.label = indent(o.depth-1) + o.count(o.list, o.depth-1, item) + " "
		}
		o.within(item, m, out)
	}
	o.depth--
	o.list = outer
}

// count gives an item the next number of its level, and returns its label.
func (o *odfReader) count(style *node, level int, item *node) string {
	var formats [listLevels]*node
	for _, format := range style.nodes() {
		if format.name != "" {
			formats[listLevel(format.number("level", 1)-1)] = format
		}
	}
	if o.counts[style] == nil {
		o.counts[style] = new([listLevels]int)
	}
	level = listLevel(level)
	counts, format := o.counts[style], formats[level]
	clear(counts[level+1:])
	counts[level] = item.number("start-value", max(counts[level]+1, format.number("start-value", 1)))
	if format.attr("num-format") == "" {
		return bullet("", format.attr("bullet-char"))
	}
	var numbers []string
	for i := max(0, level+1-format.number("display-levels", 1)); i <= level; i++ {
		counts[i] = max(counts[i], 1)
		numbers = append(numbers, numeral.Format(counts[i], formats[i].attr("num-format")))
	}
	return format.attr("num-prefix") + strings.Join(numbers, ".") + format.attr("num-suffix")
}

// table writes a sheet's rows after their numbers, as a workbook's are.
func (o *odfReader) table(table *node) string {
	var text strings.Builder
	if o.isSheet {
		hidden := o.styles[table.attr("style-name")].child("table-properties").attr("display") == "false"
		text.WriteString(sheetHeading(table.attr("name"), hidden))
	}
	number := 1
	for row := range table.all("table-row") {
		var cells []string
		for _, cell := range row.children {
			if strings.HasSuffix(cell.name, "table-cell") {
				times := min(max(cell.number("number-columns-repeated", 1), 1), maxColumns-len(cells))
				cells = append(cells, slices.Repeat([]string{o.cell(cell)}, times)...)
			}
		}
		times := max(row.number("number-rows-repeated", 1), 1)
		if !o.isSheet {
			text.WriteString(strings.Repeat(tableRow(cells), min(times, maxColumns)))
			continue
		}
		label := strconv.Itoa(number)
		if times > 1 {
			label += "-" + strconv.Itoa(number+times-1)
		}
		text.WriteString(sheetRow(label, cmp.Or(row.attr("visibility"), "visible") != "visible", cells))
		number += times
	}
	return "\n" + text.String()
}

func (o *odfReader) cell(cell *node) string {
	if date := cell.attr("date-value"); date != "" && o.isSheet { // As it is shown, it could be read in two ways.
		return strings.Replace(date, "T", " ", 1) + o.content(&node{children: slices.Collect(cell.all("annotation"))})
	}
	shown := o.withLooks(marks{}, cell.attr("style-name")).show(strings.TrimSpace(o.content(cell)))
	if cell.attr("value-type") != "" {
		return cmp.Or(shown, cell.attr("value"), cell.attr("string-value"), cell.attr("boolean-value"))
	}
	return cmp.Or(shown, strings.TrimPrefix(cell.attr("formula"), "of:"))
}
