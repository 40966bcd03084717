package document

import (
	"math"
	"slices"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/vigil/vigil/internal/text/lazy"
)

// page is what PDFium finds on a page.
type page struct {
	*pdfFile
	source requests.Page
	glyphs []glyph
	// rules are the straight lines, which part a table's cells or strike text out.
	rules []box
	// asides are the lines for links and notes.
	asides []string
	// pictured is the share of the page that pictures cover, and drawn whether it has any shape.
	pictured float64
	drawn    bool
	// dropped is true if PDFium may have left out some text.
	dropped bool
	// backdrops are the pictures and coloured shapes, on which white text would show.
	backdrops []box
	faint     []faintText
	// covers are the opaque rectangles in the order of painting. coversUnder holds how many were painted before
	// each piece of text, by its bounds.
	covers      []box
	coversUnder map[box]int
	// veiled is true within a form that is clipped or lets through what is under it.
	veiled bool
	// signs are the small shapes, which may be ticks.
	signs []sign
}

// box is a rectangle in points. y grows upwards.
type box struct{ left, bottom, right, top float64 }

func boxOf(r structs.FPDF_FS_RECTF) box {
	return between(float64(r.Left), float64(r.Bottom), float64(r.Right), float64(r.Top))
}

func between(x1, y1, x2, y2 float64) box {
	return box{min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)}
}

// turned returns where the box is once the page is turned to make upright what stands at so many quarters.
func (b box) turned(quarters int) box {
	for range quarters {
		b = box{b.bottom, -b.right, b.top, -b.left}
	}
	return b
}

func (b box) moved(m structs.FPDF_FS_MATRIX) box {
	x := func(x, y float64) float64 { return float64(m.A)*x + float64(m.C)*y + float64(m.E) }
	y := func(x, y float64) float64 { return float64(m.B)*x + float64(m.D)*y + float64(m.F) }
	return between(x(b.left, b.bottom), y(b.left, b.bottom), x(b.right, b.top), y(b.right, b.top))
}

func onPage(b box, matrices []structs.FPDF_FS_MATRIX) box {
	for _, m := range matrices {
		b = b.moved(m)
	}
	return b
}

func (p *page) read() error {
	text := must(p.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.source})).TextPage
	p.readGlyphs(text)
	p.coversUnder = map[box]int{}
	size := must(p.GetPageSize(&requests.GetPageSize{Page: p.source}))
	for i := range must(p.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.source})).Count {
		p.readObject(must(p.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.source, Index: i})).PageObject, nil)
	}
	p.noteUnseen(text)
	p.removeCovered(text)
	must(p.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text}))
	p.pictured /= size.Width * size.Height
	for i := range must(p.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.source})).Count {
		if found, err := p.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.source, Index: i}); err == nil {
			p.readAnnotation(found.Annotation)
			must(p.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation}))
		}
	}
	return nil
}

func (p *page) readGlyphs(text references.FPDF_TEXTPAGE) {
	var last structs.FPDF_FS_RECTF
	var g glyph
	count := must(p.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})).Count
	p.glyphs = make([]glyph, 0, max(count, 0))
	for i := range count {
		letter := rune(must(p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: i})).Unicode)
		rect := must(p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: i})).Rect
		switch {
		case unicode.IsSpace(letter) && rect.Left == rect.Right: // PDFium's own guess at a gap.
			continue
		case letter != ' ' && must(p.FPDFText_HasUnicodeMapError(
			&requests.FPDFText_HasUnicodeMapError{TextPage: text, Index: i})).HasUnicodeMapError:
			letter = unicode.ReplacementChar
		case letter == 2 || letter == 0xfffe: // Its marks for a hyphen at the end of a line.
			letter = '-'
		case unicode.IsSpace(letter):
			letter = ' '
		case utf16.IsSurrogate(letter) && letter < 0xdc00:
			continue
		case utf16.IsSurrogate(letter) && i > 0:
			first := must(p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: i - 1}))
			letter = utf16.DecodeRune(rune(first.Unicode), letter)
		}
		// Calls are slow, and a letter that is as high as the one before has its size and baseline.
		if rect.Top != last.Top || rect.Bottom != last.Bottom || g.turn != 0 {
			g = p.place(text, i)
		}
		last = rect
		upright := boxOf(rect).turned(g.turn)
		g.text, g.left, g.right = string(letter), upright.left, upright.right
		g.index = i
		p.glyphs = append(p.glyphs, g)
	}
}

// place returns a letter's turn, size and baseline.
func (p *page) place(text references.FPDF_TEXTPAGE, i int) glyph {
	m := must(p.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: text, Index: i})).Matrix
	size := must(p.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: text, Index: i})).FontSize
	origin := must(p.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: text, Index: i}))
	turn := int(math.Round(math.Atan2(float64(m.B)*size, float64(m.A)*size)/(math.Pi/2))) & 3
	size = math.Abs(size) * math.Hypot(float64(m.C), float64(m.D))
	if size < 2 { // A Type 3 font has its scale in its own matrix.
		rect := must(p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: i})).Rect
		size = max(float64(rect.Top-rect.Bottom), 8)
	}
	return glyph{turn: turn, size: size, y: box{origin.X, origin.Y, origin.X, origin.Y}.turned(turn).top}
}

// readObject notes pictures and rules. within holds the matrices of the forms around the object, the innermost first.
func (p *page) readObject(object references.FPDF_PAGEOBJECT, within []structs.FPDF_FS_MATRIX) {
	kind := must(p.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})).Type
	p.dropped = p.dropped || kind == enums.FPDF_PAGEOBJ_TEXT && p.isDropped(object)
	p.readLooks(object, kind, within)
	if kind != enums.FPDF_PAGEOBJ_FORM && kind != enums.FPDF_PAGEOBJ_IMAGE && kind != enums.FPDF_PAGEOBJ_PATH {
		return
	}
	own := must(p.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: object})).Matrix
	within = slices.Insert(slices.Clone(within), 0, own)
	switch kind {
	case enums.FPDF_PAGEOBJ_FORM:
		outer := p.veiled
		p.veiled = outer || !p.isSolid(object)
		defer func() { p.veiled = outer }()
		for i := range must(p.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})).Count {
			inner := requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)}
			p.readObject(must(p.FPDFFormObj_GetObject(&inner)).PageObject, within)
		}
	case enums.FPDF_PAGEOBJ_IMAGE:
		b := onPage(box{0, 0, 1, 1}, within)
		p.pictured += (b.right - b.left) * (b.top - b.bottom)
	default:
		p.drawn = true
		for _, line := range p.straightLines(object) {
			p.rules = append(p.rules, onPage(line, within))
		}
	}
}

// maxRules bounds the work on a map or a drawing.
const maxRules = 5000

func (p *page) straightLines(path references.FPDF_PAGEOBJECT) (lines []box) {
	var x, y float64
	count := must(p.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: path})).Count
	for i := range min(count, maxRules-len(p.rules)) {
		request := requests.FPDFPath_GetPathSegment{PageObject: path, Index: i}
		segment := must(p.FPDFPath_GetPathSegment(&request)).PathSegment
		kind := must(p.FPDFPathSegment_GetType(&requests.FPDFPathSegment_GetType{PathSegment: segment})).Type
		if kind == enums.FPDF_SEGMENT_BEZIERTO {
			return nil
		}
		point := must(p.FPDFPathSegment_GetPoint(&requests.FPDFPathSegment_GetPoint{PathSegment: segment}))
		line := between(x, y, float64(point.X), float64(point.Y))
		x, y = float64(point.X), float64(point.Y)
		if kind == enums.FPDF_SEGMENT_LINETO && (line.right-line.left < 0.1) != (line.top-line.bottom < 0.1) {
			lines = append(lines, line)
		}
	}
	return lines
}

// builtInFont matches the fonts for which PDFium has letters of its own.
var builtInFont = lazy.Regexp(`(?i)^(Helvetica|Arial|Times|Courier|Symbol|Zapf)`)

// isDropped reports whether PDFium may have left a piece of text out. It does so with one that has no extent, as is
// right for a space, but not for a letter that stands alone in a font which the file does not hold.
func (p *page) isDropped(text references.FPDF_PAGEOBJECT) bool {
	bounds := must(p.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: text}))
	if bounds.Right-bounds.Left > 0.01 {
		return false
	}
	font := must(p.FPDFTextObj_GetFont(&requests.FPDFTextObj_GetFont{PageObject: text})).Font
	name := must(p.FPDFFont_GetBaseFontName(&requests.FPDFFont_GetBaseFontName{Font: font})).BaseFontName
	return !must(p.FPDFFont_GetIsEmbedded(&requests.FPDFFont_GetIsEmbedded{Font: font})).IsEmbedded &&
		!builtInFont().MatchString(name)
}
