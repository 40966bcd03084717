package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/numeral"
)

// slideReader follows DrawingML's shapes, in the order in which a slide holds them.
type slideReader struct {
	*archive
	targets map[string]string
}

func readSlides(a *archive, name string, root *node, text *strings.Builder) {
	related := a.relations(name)
	parts := related.targets()
	authors := a.read(related.ofKind("commentAuthors")).index("cmAuthor", "id")
	slides := slices.Collect(root.child("sldIdLst").all("sldId"))
	for i, id := range slides {
		part := parts[id.relationID()]
		slide, err := a.stream(part, nil)
		note := ""
		if err != nil {
			note = ", damaged"
		} else if slide.attr("show") != "" && !slide.is("show") {
			note = ", hidden"
		}
		related := a.relations(part)
		fmt.Fprintf(text, "\n[Slide %d of %d%s]\n%s", i+1, len(slides), note,
			slideReader{a, related.targets()}.shapes(slide))
		notes := related.ofKind("notesSlide")
		for shape := range a.read(notes).all("sp") {
			if shape.find("ph").attr("type") == "body" || shape.find("ph") == nil {
				text.WriteString(section("Speaker's notes", slideReader{a, a.relations(notes).targets()}.shapes(shape)))
			}
		}
		for c := range a.read(related.ofKind("comments")).all("cm") {
			said := c.child("text").text() + slideReader{archive: a}.shapes(c)
			text.WriteString(comment(authors[c.attr("authorId")].attr("name"), said) + "\n")
		}
	}
}

func (s slideReader) shapes(n *node) string {
	if n == nil {
		return ""
	}
	switch n.name {
	case "AlternateContent":
		return s.shapes(cmp.Or(n.child("Choice"), n.child("Fallback")))
	case "txBody":
		return s.paragraphs(n)
	case "pic":
		return picture(n.find("cNvPr").attr("descr")) + "\n"
	case "oleObj":
		return embeddedObject + "\n"
	case "chart", "relIds":
		return strings.TrimSpace(s.graphic(n, s.targets)) + "\n"
	case "tr":
		var cells []string
		for cell := range n.all("tc") {
			cells = append(cells, s.shapes(cell))
		}
		return tableRow(cells)
	case "sp", "grpSp":
		properties := n.find("cNvPr")
		return marks{hidden: properties.is("hidden"), link: s.link(properties)}.show(n.join(s.shapes))
	}
	return n.join(s.shapes)
}

func (s slideReader) link(properties *node) string {
	click := properties.child("hlinkClick")
	if strings.Contains(click.attr("action"), "jump") { // It leads to another slide.
		return ""
	}
	return s.targets[click.relationID()]
}

func (s slideReader) paragraphs(body *node) string {
	var text strings.Builder
	var counts [listLevels]int
	for p := range body.all("p") {
		var out markedText
		for _, n := range p.children {
			looks := n.child("rPr")
			rise := strings.Trim(looks.attr("baseline"), "0%")
			m := marks{struck: cmp.Or(looks.attr("strike"), "noStrike") != "noStrike",
				raised: rise != "" && rise[0] != '-', lowered: strings.HasPrefix(rise, "-"), link: s.link(looks)}
			switch n.name {
			case "r", "fld":
				out.add(m, slideSigns(looks, n.child("t").text()))
			case "br":
				out.add(marks{}, "\n")
			default:
				out.add(marks{}, equation(n.find("oMath")))
			}
		}
		if strings.TrimSpace(out.String()) == "" {
			continue
		}
		properties := p.child("pPr")
		level := listLevel(properties.number("lvl", 0))
		clear(counts[level+1:])
		label := ""
		if auto := properties.child("buAutoNum"); auto != nil {
			label = slideNumber(auto.attr("type"), auto.number("startAt", 1)+counts[level]) + " "
			counts[level]++
		} else {
			counts[level] = 0
		}
		if sign := properties.child("buChar"); sign != nil {
			label = bullet(properties.child("buFont").attr("typeface"), sign.attr("char")) + " "
		}
		text.WriteString(indent(level) + label + out.String() + "\n")
	}
	return text.String()
}

// slideSigns applies a run's fonts. Its font for symbols holds only for the private use area.
func slideSigns(looks *node, text string) string {
	return strings.Map(func(r rune) rune {
		font := looks.child("latin")
		if r>>8 == 0xf0 {
			font = cmp.Or(looks.child("sym"), font)
		}
		return []rune(inFont(font.attr("typeface"), string(r)))[0]
	}, text)
}

// slideNumber writes n by a scheme such as alphaLcParenR.
func slideNumber(scheme string, n int) string {
	styles := map[string]string{"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
	number := numeral.Format(n, styles[scheme[:min(len(scheme), len("alphaLc"))]])
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + number + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return number + ")"
	}
	return number + "."
}
