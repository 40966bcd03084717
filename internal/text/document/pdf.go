package document

import (
	"bytes"
	"errors"
	"fmt"
	"image/jpeg"
	"strconv"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	// pageSide is the longer side of a page's picture, in pixels.
	pageSide = 1600
	// scannedBelow is less text than a page has unless it is only a scanner's stamp or a page number.
	scannedBelow = 60
)

// pdfFile is a document that is open in PDFium. PDFium runs as WebAssembly, with no files and no network.
// Nothing is closed, since the process ends with the document.
type pdfFile struct {
	pdfium.Pdfium
	document references.FPDF_DOCUMENT
	form     references.FPDF_FORMHANDLE
}

// must panics with an error. Any of PDFium's many small calls can fail, and each failure means a damaged page.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func openPDF(data []byte) (*pdfFile, error) {
	data = data[bytes.Index(data, []byte(pdfMagic)):]
	pool, err := startPDFium()
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	engine, err := pool.GetInstance(timeLimit)
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return nil, errors.New("this PDF is encrypted, so no page can be read; have it saved without a password")
	}
	if err != nil {
		return nil, damaged(err)
	}
	return &pdfFile{Pdfium: engine, document: opened.Document}, nil
}

func (f *pdfFile) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: f.document, Index: number - 1}}
}

// openForm lets PDFium say what fields hold. It insists on callbacks that only a viewer needs.
func (f *pdfFile) openForm() {
	f.form = must(f.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: f.document,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})).FormHandle
}

func readPDF(data []byte, text *strings.Builder) error {
	stop := time.Now().Add(timeLimit * 3 / 4) // The first pages are worth more than an error.
	f, err := openPDF(data)
	if err != nil {
		return err
	}
	pages := must(f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.document})).PageCount
	if pages == 0 {
		return damaged("it has no pages")
	}
	f.openForm()
	for n := 1; n <= pages && text.Len() <= maxText; n++ {
		if time.Now().After(stop) {
			fmt.Fprintf(text, "\n"+latePages, n, pages)
			break
		}
		p := page{pdfFile: f, source: f.page(n)}
		err := routine.Catch(p.read)
		lines := layOut(p.glyphs, p.rules)
		fmt.Fprintf(text, "\n[Page %d of %d]\n%s%s", n, pages, lines, strings.Join(p.asides, ""))
		if p.dropped {
			text.WriteString(missingFont)
		}
		switch unknown := strings.Count(lines, "\ufffd"); {
		case err != nil:
			text.WriteString(damagedPage)
		case len(lines) < scannedBelow && p.pictured > 0:
			fmt.Fprintf(text, unreadPage, n, "it is a scan or a picture")
		case p.pictured > 0.5:
			fmt.Fprintf(text, unreadPage, n, "it is mostly a scan or a picture, so this text may be wrong or a part")
		case lines == "" && p.drawn:
			fmt.Fprintf(text, unreadPage, n, "it holds only shapes, which may be letters")
		case lines == "":
			text.WriteString("[This page has no text.]\n")
		case unknown > scannedBelow:
			fmt.Fprintf(text, unreadPage, n, "its font does not say which letters its signs are")
		case p.hasSigns(true):
			fmt.Fprintf(text, unreadPage, n, "the text above lacks its drawn marks, such as ticks in boxes")
		case unknown > 0:
			fmt.Fprintf(text, "[The font does not say which letters %d of this page's signs are.]\n", unknown)
		case p.pictured > 0.05:
			text.WriteString("[This page also has pictures, which are not read.]\n")
		case p.hasSigns(false):
			text.WriteString("[This page also has drawn marks, such as ticks or bullets, which are not read.]\n")
		}
	}
	attached := must(f.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: f.document}))
	if attached.AttachmentCount > 0 {
		fmt.Fprintf(text, "\n[Files attached to this PDF, which are not read: %d]\n", attached.AttachmentCount)
	}
	if must(f.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: f.document})).FormType ==
		enums.FPDF_FORMTYPE_XFA_FULL {
		text.WriteString("\n" + xfaForm)
	}
	return nil
}

var unreadLine = lazy.Regexp(`^\[Page (\d{1,6}) has to be seen to be read: `)

// UnreadPage returns the number of the page, if a line of a PDF's text says that only Pages can show it.
func UnreadPage(line string) (number int, found bool) {
	match := unreadLine().FindStringSubmatch(line)
	if match == nil {
		return 0, false
	}
	number, err := strconv.Atoi(match[1])
	return number, err == nil
}

// drawPages returns a JPEG of each page.
func drawPages(data []byte, numbers []int) (pictures [][]byte, err error) {
	f, err := openPDF(data)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		drawn, err := f.RenderPageInPixels(&requests.RenderPageInPixels{
			Page: f.page(number), Width: pageSide, Height: pageSide, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
		})
		if err != nil {
			return nil, damaged(err)
		}
		var picture bytes.Buffer
		if err := jpeg.Encode(&picture, scale(drawn.Result.RenderedImage, pageSide), nil); err != nil {
			return nil, err
		}
		drawn.Cleanup()
		pictures = append(pictures, picture.Bytes())
	}
	return pictures, nil
}
