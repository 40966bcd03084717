package document

import (
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// faintText is white, clear or not painted. On a backdrop that is usual, as in a table's head or over a scan.
type faintText struct {
	object references.FPDF_PAGEOBJECT
	area   box
}

// sign is a shape of about a letter's size. outlined is true if it is drawn with lines, as a box to tick is.
type sign struct {
	area     box
	outlined bool
}

func (p *page) bounds(object references.FPDF_PAGEOBJECT) box {
	b := must(p.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
	return between(float64(b.Left), float64(b.Bottom), float64(b.Right), float64(b.Top))
}

// readLooks notes an object that is faint text, a backdrop, a cover or a sign.
func (p *page) readLooks(object references.FPDF_PAGEOBJECT, kind enums.FPDF_PAGEOBJ, within []structs.FPDF_FS_MATRIX) {
	area := func() box { return onPage(p.bounds(object), within) }
	switch kind {
	case enums.FPDF_PAGEOBJ_TEXT:
		if len(p.covers) > 0 {
			p.coversUnder[p.bounds(object)] = len(p.covers)
		}
		mode, err := p.FPDFTextObj_GetTextRenderMode(&requests.FPDFTextObj_GetTextRenderMode{PageObject: object})
		if err == nil && (mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE ||
			mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_FILL && p.isPale(object)) {
			p.faint = append(p.faint, faintText{object, area()})
		}
	case enums.FPDF_PAGEOBJ_PATH:
		mode := must(p.FPDFPath_GetDrawMode(&requests.FPDFPath_GetDrawMode{PageObject: object}))
		b, filled := area(), mode.FillMode != enums.FPDF_FILLMODE_NONE
		coloured := filled && !p.isPale(object)
		if coloured {
			p.backdrops = append(p.backdrops, b)
		}
		short, long := min(b.right-b.left, b.top-b.bottom), max(b.right-b.left, b.top-b.bottom)
		if (coloured || mode.Stroke) && short >= leastSign && long <= min(largestSign, 2*short) {
			p.signs = append(p.signs, sign{b, mode.Stroke})
		}
		if filled && short >= leastSign && len(p.covers) < maxCovers && p.isCover(object, within) {
			p.covers = append(p.covers, b)
		}
	case enums.FPDF_PAGEOBJ_IMAGE, enums.FPDF_PAGEOBJ_SHADING:
		p.backdrops = append(p.backdrops, area())
	default:
	}
}

func (p *page) isPale(object references.FPDF_PAGEOBJECT) bool {
	fill, err := p.FPDFPageObj_GetFillColor(&requests.FPDFPageObj_GetFillColor{PageObject: object})
	return err == nil && (fill.FillColor.A == 0 || min(fill.FillColor.R, fill.FillColor.G, fill.FillColor.B) >= 250)
}

// noteUnseen names the faint text that stands on bare paper.
func (p *page) noteUnseen(text references.FPDF_TEXTPAGE) {
	var unseen strings.Builder
	for _, faint := range p.faint {
		x, y := (faint.area.left+faint.area.right)/2, (faint.area.bottom+faint.area.top)/2
		behind := func(b box) bool { return b.left <= x && x <= b.right && b.bottom <= y && y <= b.top }
		if slices.ContainsFunc(p.backdrops, behind) {
			continue
		}
		got, err := p.FPDFTextObj_GetText(&requests.FPDFTextObj_GetText{PageObject: faint.object, TextPage: text})
		if err == nil {
			unseen.WriteString(got.Text + " ")
		}
	}
	if note := aside("white or invisible on this page", unseen.String()); note != "" {
		p.asides = append(p.asides, note+"\n")
	}
}

const (
	// A sign's sides are between these, in points.
	leastSign, largestSign = 5, 24
	maxCovers              = 1000
)

// isSolid reports whether an object hides all that is under it.
func (p *page) isSolid(object references.FPDF_PAGEOBJECT) bool {
	if must(p.FPDFPageObj_HasTransparency(&requests.FPDFPageObj_HasTransparency{PageObject: object})).HasTransparency {
		return false
	}
	clip, err := p.FPDFPageObj_GetClipPath(&requests.FPDFPageObj_GetClipPath{PageObject: object})
	if err != nil {
		return true
	}
	paths, err := p.FPDFClipPath_CountPaths(&requests.FPDFClipPath_CountPaths{ClipPath: clip.ClipPath})
	return err != nil || paths.Count <= 0 // PDFium has dropped a clip that cuts nothing off.
}

// isCover reports whether a filled path is an upright, opaque rectangle.
func (p *page) isCover(path references.FPDF_PAGEOBJECT, within []structs.FPDF_FS_MATRIX) bool {
	segments := must(p.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: path})).Count
	if p.veiled || segments > 5 || len(p.straightLines(path)) < 3 {
		return false
	}
	own := must(p.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: path})).Matrix
	slanted := func(m structs.FPDF_FS_MATRIX) bool { return m.A*m.B != 0 || m.C*m.D != 0 }
	return !slanted(own) && !slices.ContainsFunc(within, slanted) && p.isSolid(path)
}

// removeCovered moves the letters that a rectangle was painted over from the text to a note.
func (p *page) removeCovered(text references.FPDF_TEXTPAGE) {
	var covered []glyph
	p.glyphs = slices.DeleteFunc(p.glyphs, func(g glyph) bool {
		top := len(p.covers) - 1
		for top >= 0 && !g.isIn(p.covers[top]) {
			top--
		}
		if top < 0 {
			return false
		}
		found, err := p.FPDFText_GetTextObject(&requests.FPDFText_GetTextObject{TextPage: text, Index: g.index})
		if err != nil || p.coversUnder[p.bounds(found.TextObject)] > top {
			return false
		}
		covered = append(covered, g)
		return true
	})
	if note := aside("covered, and so invisible on this page", layOut(covered, nil)); note != "" {
		p.asides = append(p.asides, note+"\n")
	}
}

// hasSigns reports whether signs of a kind stand at the height of some text, and are no mere frame around it.
func (p *page) hasSigns(outlined bool) bool {
	return slices.ContainsFunc(p.signs[:min(len(p.signs), maxRules)], func(s sign) bool {
		row := box{math.Inf(-1), s.area.bottom, math.Inf(1), s.area.top}
		holds := func(area box) bool {
			return slices.ContainsFunc(p.glyphs, func(g glyph) bool { return g.isIn(area) })
		}
		return s.outlined == outlined && holds(row) && !holds(s.area)
	})
}
