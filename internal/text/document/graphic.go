package document

import (
	"cmp"
	"strings"
)

// graphic returns the text of the chart or diagram to which an element of a Word file or a slide refers.
func (a *archive) graphic(reference *node, targets map[string]string) string {
	if reference.name == "relIds" {
		var labels []string
		for p := range a.read(targets[reference.attr("dm")]).all("p") {
			if label := strings.TrimSpace(p.text()); label != "" {
				labels = append(labels, label)
			}
		}
		return cmp.Or(aside("diagram", strings.Join(labels, "; ")), "[diagram]")
	}
	space := a.read(targets[reference.relationID()])
	chart, formats := space.child("chart"), newNumberFormats(space.child("date1904").on())
	// show writes a point of a list, which is a number if the list has a format.
	show := func(list, point *node) string {
		if format := list.find("formatCode"); format != nil {
			return formats.show(point.child("v").text(), format.text())
		}
		return point.child("v").text()
	}
	var title, rows strings.Builder
	for t := range chart.child("title").all("t") {
		title.WriteString(t.text())
	}
	for series := range chart.all("ser") {
		cells := []string{series.child("tx").find("v").text()}
		names := cmp.Or(series.child("cat"), series.child("xVal"))
		labels := cmp.Or(names.find("lvl"), names).index("pt", "idx")
		values := cmp.Or(series.child("val"), series.child("yVal"))
		for point := range values.all("pt") {
			label := show(names, labels[point.attr("idx")])
			cells = append(cells, strings.TrimPrefix(label+": "+show(values, point), ": "))
		}
		if len(cells) > 1 {
			rows.WriteString(tableRow(cells))
		}
	}
	if rows.Len() == 0 {
		return "[chart, not read]"
	}
	return cmp.Or(aside("chart", title.String()), "[chart]") + "\n" + rows.String()
}

// equation writes Office's mathematics on one line, as 1/2 or x^(n+1).
func equation(n *node) string {
	if n == nil {
		return ""
	}
	part := func(name string) string { return equation(n.child(name)) }
	group := func(sign, name string) string {
		text := part(name)
		switch {
		case text == "":
			return ""
		case len([]rune(text)) > 1 && strings.Trim(text, "0123456789") != "":
			return sign + "(" + text + ")"
		}
		return sign + text
	}
	sign := func(name, usual string) string {
		if set := n.child(n.name+"Pr", name); set != nil {
			return set.val()
		}
		return usual
	}
	list := func(name, between string) string {
		var items []string
		for item := range n.all(name) {
			items = append(items, equation(item))
		}
		return strings.Join(items, between)
	}
	switch n.name {
	case "t":
		return n.text()
	case "del":
		return ""
	case "f":
		return group("", "num") + group("/", "den")
	case "sSup", "sSub", "sSubSup":
		return part("e") + group("_", "sub") + group("^", "sup")
	case "sPre":
		return group("_", "sub") + group("^", "sup") + " " + part("e")
	case "limLow":
		return part("e") + group("_", "lim")
	case "limUpp":
		return part("e") + group("^", "lim")
	case "rad":
		return group("^", "deg") + group("√", "e")
	case "nary":
		return sign("chr", "∫") + group("_", "sub") + group("^", "sup") + " " + part("e")
	case "func":
		return part("fName") + " " + part("e")
	case "acc":
		return part("e") + sign("chr", "\u0302")
	case "bar":
		return group("", "e") + "\u0305"
	case "d":
		return sign("begChr", "(") + list("e", sign("sepChr", "|")) + sign("endChr", ")")
	case "m":
		return list("mr", "; ")
	case "mr", "eqArr":
		return list("e", ", ")
	}
	return strings.TrimSpace(n.join(func(child *node) string {
		switch child.name {
		case "f": // One and a half must not read as eleven halves.
			return " " + equation(child) + " "
		case "sSup", "sSub", "sSubSup":
			return equation(child) + " "
		}
		return equation(child)
	}))
}
