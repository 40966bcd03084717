package files

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// maxScans is how many scanned pages one result shows.
const maxScans = 4

// readDocument shows a part of a document's text, and to a model with vision the scanned pages in that part.
func (d fileTools) readDocument(ctx context.Context, source io.Reader, args readArgs) (agent.Result, view, error) {
	data, err := io.ReadAll(io.LimitReader(source, document.MaxBytes+1))
	if err != nil {
		return agent.Result{}, view{}, err
	}
	whole, err := document.Text(ctx, data)
	if err != nil {
		return agent.Result{}, view{}, fmt.Errorf("%s: %w", args.Path, err)
	}
	text, shown, err := readLines(ctx, textFile{Reader: strings.NewReader(whole)}, args)
	if err != nil {
		return agent.Result{}, view{}, err
	}
	pages, lines := scansIn(text)
	if len(pages) == 0 {
		return agent.Text(text), shown, nil
	}
	if !d.vision {
		return agent.Text(text + "\n[You cannot see images, and there is no OCR.]"), shown, nil
	}
	if len(pages) > maxScans {
		pages, args.Limit = pages[:maxScans], lines[maxScans-1]
		if text, shown, err = readLines(ctx, textFile{Reader: strings.NewReader(whole)}, args); err != nil {
			return agent.Result{}, view{}, err
		}
	}
	pictures, err := document.Pages(ctx, data, pages)
	if err != nil {
		return agent.Text(fmt.Sprintf("%s\n[Those pages cannot be shown: %v]", text, err)), shown, nil
	}
	result := agent.Text(text)
	for i, picture := range pictures {
		result.Text += fmt.Sprintf("\n[Image %d is page %d.]", i+1, pages[i])
		result.Images = append(result.Images, llm.Image{MIME: "image/jpeg", Data: picture})
	}
	return result, shown, nil
}

// scansIn returns the pages that have to be seen, and for each the line of text that says so.
func scansIn(text string) (pages, lines []int) {
	for i, line := range strings.Split(text, "\n") {
		if page, found := document.UnreadPage(line); found {
			pages, lines = append(pages, page), append(lines, i+1)
		}
	}
	return pages, lines
}

func isWorkbook(name string) bool { return strings.EqualFold(path.Ext(name), ".xlsx") }

// refuseOffice keeps plain text from being saved under a name with which no program would open it.
func refuseOffice(name string) error {
	zipped := []string{".docx", ".pptx", ".xls", ".xlsm", ".odt", ".ods", ".odp"}
	if ext := strings.ToLower(path.Ext(name)); slices.Contains(zipped, ext) {
		return fmt.Errorf("a %s file cannot be written; write text or HTML, or rows of CSV to a .xlsx name", ext)
	}
	return nil
}

// writeWorkbook makes a workbook of a table.
func (d fileTools) writeWorkbook(args writeArgs) (agent.Result, error) {
	if strings.Contains(args.Content, secret.Placeholder) {
		return agent.Result{}, errPlaceholder
	}
	data, err := document.NewWorkbook(args.Content)
	if err != nil {
		return agent.Result{}, fmt.Errorf("nothing was written: %w", err)
	}
	if err := d.WriteFile(args.Path, data); err != nil {
		return agent.Result{}, err
	}
	done := "Wrote the workbook " + args.Path + ". Cells such as 1200.50 and 2027-03-04 are numbers and dates. " +
		"All others are text, even those that begin with =."
	return d.result(done, args.Path, view{Version: versionOf(data), Wrote: true})
}
