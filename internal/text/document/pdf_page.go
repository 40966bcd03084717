package document

import (
	"errors"
	"fmt"
	"math"

	"github.com/ledongthuc/pdf"
)

const maxFormDepth = 16

// page is what has been found on a page so far.
type page struct {
	glyphs   []glyph
	pictures int
	// fields are the filled-in fields and the notes, a line each.
	fields []string
}

// matrix is PDF's [a b c d e f].
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func (m matrix) times(n matrix) matrix {
	return matrix{m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5]}
}

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

// graphics is the part of PDF's graphics state that places text.
type graphics struct {
	transform                                  matrix
	font                                       *font
	size, charSpace, wordSpace, scale, leading float64
}

func (p *page) read(source pdf.Page) error {
	if source.V.IsNull() {
		return errors.New("the page is missing")
	}
	annotations := source.V.Key("Annots")
	for i := range annotations.Len() {
		p.annotate(annotations.Index(i))
	}
	if contents := source.V.Key("Contents"); !contents.IsNull() {
		p.follow(contents, source.Resources(), graphics{transform: identity, font: &font{}, scale: 1}, 0)
	}
	return nil
}

func (p *page) annotate(a pdf.Value) {
	if a.Key("T").IsNull() && !a.Key("Parent").IsNull() { // A widget of a field.
		a = a.Key("Parent")
	}
	if value := a.Key("V").Text() + a.Key("V").Name(); value != "" {
		p.fields = append(p.fields, fmt.Sprintf("[Field %s: %s]\n", a.Key("T").Text(), value))
	} else if note := a.Key("Contents").Text(); note != "" && a.Key("Subtype").Name() != "Link" {
		p.fields = append(p.fields, fmt.Sprintf("[Note: %s]\n", note))
	}
}

// follow runs a content stream's operators, as far as they bear on text (ISO 32000, 9.4).
func (p *page) follow(stream, resources pdf.Value, g graphics, depth int) {
	var saved []graphics
	text, line := identity, identity
	fonts := map[string]*font{}
	nextLine := func(x, y float64) {
		line = shift(x, y).times(line)
		text = line
	}
	pdf.Interpret(stream, func(stack *pdf.Stack, op string) {
		args := make([]pdf.Value, max(stack.Len(), len(identity)))
		for i := stack.Len() - 1; i >= 0; i-- {
			args[i] = stack.Pop()
		}
		var n matrix
		for i := range n {
			n[i] = args[i].Float64()
		}
		switch op {
		case "q":
			saved = append(saved, g)
		case "Q":
			if last := len(saved) - 1; last >= 0 {
				g, saved = saved[last], saved[:last]
			}
		case "cm":
			g.transform = n.times(g.transform)
		case "BT":
			text, line = identity, identity
		case "Tm":
			text, line = n, n
		case "Td":
			nextLine(n[0], n[1])
		case "TD":
			g.leading = -n[1]
			nextLine(n[0], n[1])
		case "T*":
			nextLine(0, -g.leading)
		case "TL":
			g.leading = n[0]
		case "Tc":
			g.charSpace = n[0]
		case "Tw":
			g.wordSpace = n[0]
		case "Tz":
			g.scale = n[0] / 100
		case "Tf":
			name := args[0].Name()
			if fonts[name] == nil {
				fonts[name] = newFont(resources.Key("Font").Key(name))
			}
			g.font, g.size = fonts[name], n[1]
		case `"`:
			g.wordSpace, g.charSpace, args[0] = n[0], n[1], args[2]
			fallthrough
		case "'":
			nextLine(0, -g.leading)
			fallthrough
		case "Tj":
			text = p.show(args[0].RawString(), g, text)
		case "TJ":
			for i := range args[0].Len() {
				item := args[0].Index(i)
				text = p.show(item.RawString(), g, shift(-item.Float64()/1000*g.size*g.scale, 0).times(text))
			}
		case "BI":
			p.pictures++
		case "Do":
			p.draw(resources.Key("XObject").Key(args[0].Name()), resources, g, depth)
		}
	})
}

func (p *page) draw(object, resources pdf.Value, g graphics, depth int) {
	if object.Key("Subtype").Name() != "Form" {
		p.pictures++
		return
	}
	if depth == maxFormDepth {
		panic("forms nest too deep") // As the library reports a damaged page.
	}
	if m := object.Key("Matrix"); m.Len() == len(identity) {
		var n matrix
		for i := range n {
			n[i] = m.Index(i).Float64()
		}
		g.transform = n.times(g.transform)
	}
	if own := object.Key("Resources"); !own.IsNull() {
		resources = own
	}
	p.follow(object, resources, g, depth+1)
}

// show places a string's glyphs, and returns the text matrix after them.
func (p *page) show(codes string, g graphics, text matrix) matrix {
	for code := range g.font.codes(codes) {
		m := matrix{g.size * g.scale, 0, 0, g.size, 0, 0}.times(text).times(g.transform)
		width := g.font.width(code)
		// Each is kept as if the page were turned to make it upright.
		quarters := math.Round(math.Atan2(m[1], m[0]) / (math.Pi / 2))
		sin, cos := math.Sincos(quarters * math.Pi / 2)
		p.glyphs = append(p.glyphs, glyph{text: g.font.text(code), turn: (int(quarters) + 4) % 4,
			x: m[4]*cos + m[5]*sin, y: m[5]*cos - m[4]*sin,
			width: width * math.Hypot(m[0], m[1]), size: g.font.height * math.Hypot(m[2], m[3])})
		advance := width*g.size + g.charSpace
		if code == " " {
			advance += g.wordSpace
		}
		text = shift(advance*g.scale, 0).times(text)
	}
	return text
}
