package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

func (p *page) readAnnotation(a references.FPDF_ANNOTATION) {
	var area box
	if found, err := p.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a}); err == nil {
		area = boxOf(found.Rect)
	}
	said := comment(p.entry(a, "T"), p.entry(a, "Contents"))
	var line string
	switch must(p.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_POPUP:
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		// A field stands among the text, so that a tick is beside its label.
		if shown := p.field(a); shown != "" {
			size := min(area.top-area.bottom, 10)
			p.glyphs = append(p.glyphs, glyph{text: " " + shown + " ", left: area.left, right: area.right,
				y: max(area.top-size*1.5, (area.top+area.bottom)/2-size/3), size: size})
		}
	case enums.FPDF_ANNOT_SUBTYPE_LINK:
		line = aside(strings.TrimSuffix("link on "+p.textIn(area), " on "), p.address(a))
	case enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:
		p.strikeOut(a)
		line = said
	case enums.FPDF_ANNOT_SUBTYPE_HIGHLIGHT:
		line = aside("highlighted", p.textIn(area)) + said
	case enums.FPDF_ANNOT_SUBTYPE_INK, enums.FPDF_ANNOT_SUBTYPE_STAMP, enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT:
		line = "[a stamp, drawing or attached file, not read]" + said
	default:
		line = said
	}
	if line != "" && !slices.Contains(p.asides, line+"\n") {
		p.asides = append(p.asides, line+"\n")
	}
}

func (p *page) textIn(area box) string {
	inside := slices.DeleteFunc(slices.Clone(p.glyphs), func(g glyph) bool { return !g.isIn(area) })
	return strings.Join(strings.Fields(layOut(inside, nil)), " ")
}

// address returns where a link leads, or "" if that is within the document.
func (p *page) address(a references.FPDF_ANNOTATION) string {
	link := must(p.FPDFAnnot_GetLink(&requests.FPDFAnnot_GetLink{Annotation: a})).Link
	action := must(p.FPDFLink_GetAction(&requests.FPDFLink_GetAction{Link: link})).Action
	if action == nil {
		return ""
	}
	found := must(p.FPDFAction_GetURIPath(&requests.FPDFAction_GetURIPath{Document: p.document, Action: *action}))
	return *cmp.Or(found.URIPath, new(""))
}

// field returns a tick box's sign, or another field's name and value.
func (p *page) field(a references.FPDF_ANNOTATION) string {
	// These calls fail for a field that the document's form does not list.
	kind, err := p.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: p.form, Annotation: a})
	if err != nil || kind.FormFieldType < 0 {
		return aside(strings.TrimSpace("field "+p.entry(a, "T")), p.entry(a, "V"))
	}
	if kind.FormFieldType == enums.FPDF_FORMFIELD_TYPE_CHECKBOX ||
		kind.FormFieldType == enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON {
		// The state that the box is drawn in. PDFium's IsChecked is false unless a viewer shows the page.
		return tick(cmp.Or(p.entry(a, "AS"), p.entry(a, "V"), "Off") != "Off")
	}
	name := must(p.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: p.form, Annotation: a}))
	value := must(p.FPDFAnnot_GetFormFieldValue(
		&requests.FPDFAnnot_GetFormFieldValue{FormHandle: p.form, Annotation: a}))
	return aside("field "+name.FormFieldName, value.FormFieldValue)
}

func (p *page) entry(a references.FPDF_ANNOTATION, key string) string {
	return must(p.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

// strikeOut marks the glyphs that an annotation strikes out. PDFium fails for the first area that it does not have.
func (p *page) strikeOut(a references.FPDF_ANNOTATION) {
	for i := uint64(0); ; i++ {
		quad, err := p.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: a, Index: i})
		if err != nil {
			return
		}
		q := quad.QuadPoints
		area := boxOf(structs.FPDF_FS_RECTF{Left: min(q.X1, q.X3), Right: max(q.X2, q.X4), Top: q.Y1, Bottom: q.Y3})
		for j, g := range p.glyphs {
			p.glyphs[j].struck = g.struck || g.isIn(area)
		}
	}
}
