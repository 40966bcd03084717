package document

import (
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

// readLooks notes an object that is faint text or a backdrop.
func (p *page) readLooks(object references.FPDF_PAGEOBJECT, kind enums.FPDF_PAGEOBJ, within []structs.FPDF_FS_MATRIX) {
	area := func() box {
		b := must(p.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
		return onPage(between(float64(b.Left), float64(b.Bottom), float64(b.Right), float64(b.Top)), within)
	}
	switch kind {
	case enums.FPDF_PAGEOBJ_TEXT:
		mode, err := p.FPDFTextObj_GetTextRenderMode(&requests.FPDFTextObj_GetTextRenderMode{PageObject: object})
		if err == nil && (mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE ||
			mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_FILL && p.isPale(object)) {
			p.faint = append(p.faint, faintText{object, area()})
		}
	case enums.FPDF_PAGEOBJ_PATH:
		mode := must(p.FPDFPath_GetDrawMode(&requests.FPDFPath_GetDrawMode{PageObject: object}))
		if mode.FillMode != enums.FPDF_FILLMODE_NONE && !p.isPale(object) {
			p.backdrops = append(p.backdrops, area())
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
