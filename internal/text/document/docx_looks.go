package document

import (
	"slices"
	"strings"
)

// lineage returns a style and those that it is based on, the nearest first.
func (w *wordReader) lineage(id string) (styles []*node) {
	for style := w.styles[id]; style != nil && !slices.Contains(styles, style); {
		styles = append(styles, style)
		style = w.styles[style.child("basedOn").val()]
	}
	return styles
}

// property returns what the first of the holders that sets it has at a path.
func property(holders []*node, path ...string) *node {
	for _, holder := range holders {
		if found := holder.child(path...); found != nil {
			return found
		}
	}
	return nil
}

// withLooks adds the marks that holders set.
func withLooks(m marks, holders []*node) marks {
	if strike := property(holders, "rPr", "strike"); strike != nil {
		m.struck = strike.on()
	}
	m.struck = m.struck || property(holders, "rPr", "dstrike").on()
	if vanish := property(holders, "rPr", "vanish"); vanish != nil {
		m.hidden = vanish.on()
	}
	if align := property(holders, "rPr", "vertAlign"); align != nil {
		m.raised, m.lowered = align.val() == "superscript", align.val() == "subscript"
	}
	if shift := property(holders, "rPr", "position").number("val", 0); shift >= leastShift || shift <= -leastShift {
		m.raised, m.lowered = shift > 0, shift < 0
	}
	if colour := property(holders, "rPr", "color"); colour != nil {
		m.white = strings.EqualFold(colour.val(), white)
	}
	return m
}

const (
	white = "FFFFFF"
	// leastShift is how many half points raise or lower text. Fewer only line it up.
	leastShift = 4
)

func isColour(value string) bool {
	return value != "" && value != "auto" && value != "none" && !strings.EqualFold(value, white)
}

// isShaded reports whether any of some properties, or of the styles that hold them, puts a colour behind text.
func isShaded(holders ...*node) bool {
	for _, holder := range holders {
		for shading := range holder.all("shd") {
			if isColour(shading.attr("fill")) || shading.val() == "solid" {
				return true
			}
		}
	}
	return slices.ContainsFunc(holders, func(holder *node) bool { return isColour(holder.find("highlight").val()) })
}

// shade notes whether what is entered is coloured, until leave is called.
func (w *wordReader) shade(coloured bool) (leave func()) {
	outer := w.shaded
	w.shaded = outer || coloured
	return func() { w.shaded = outer }
}
