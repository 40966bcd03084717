package files

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/pdftest"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/tool"
)

func TestScansAreShownOrNamed(t *testing.T) {
	document.KeepCodeIn(pdftest.CodeFolder())
	const scan = "9 0 0 9 0 0 cm /Im Do"
	w := newWorkspace(t, map[string]string{"scan.pdf": string(pdftest.New("", scan, scan, scan, scan, scan))})
	for _, c := range []struct {
		vision         bool
		offset, images int
		want           string
	}{
		{false, 0, 0, "[Page 5 has to be seen to be read: it is a scan or a picture.]\n[You cannot see images"},
		{true, 0, maxScans, "Read on with offset=12.]\n[Image 1 is page 1.]"},
		{true, 12, 1, "[Image 1 is page 5.]"},
	} {
		tools := fileTools{Files: w.files, vision: c.vision}
		result, err := tools.read(t.Context(), readArgs{Path: "scan.pdf", Offset: c.offset})
		if err != nil || len(result.Images) != c.images || !strings.Contains(result.Text, c.want) {
			t.Errorf("%+v: got %d images, %q, %v", c, len(result.Images), result.Text, err)
		}
	}
}

func TestAReadThatLeavesSomethingOutIsPartial(t *testing.T) {
	document.KeepCodeIn(pdftest.CodeFolder())
	w := newWorkspace(t, map[string]string{
		"scans/a.pdf": string(pdftest.New("", "9 0 0 9 0 0 cm /Im Do")),
		"whole/a.pdf": string(pdftest.Saying("Paid")),
		"logs/a.gz":   "\x1f\x8b\x00\x00",
	})
	tools := fileTools{Files: w.files}
	for path, want := range map[string]bool{"scans/a.pdf": true, "whole/a.pdf": false} {
		if got, err := tools.read(t.Context(), readArgs{Path: path}); err != nil || got.Partial != want {
			t.Errorf("read %s: got %+v, %v", path, got, err)
		}
	}
	for path, want := range map[string]bool{"scans": true, "whole": false, "logs": true} {
		got, err := tools.grep(t.Context(), grepArgs{Pattern: "ERROR", Path: path})
		if err != nil || got.Partial != want {
			t.Errorf("grep %s: got %+v, %v", path, got, err)
		}
	}
}

func TestALargePhotoIsScaledDown(t *testing.T) {
	var photo bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.NoCompression}
	if err := encoder.Encode(&photo, image.NewGray(image.Rect(0, 0, 2000, 2000))); err != nil {
		t.Fatal(err)
	}
	w := newWorkspace(t, map[string]string{"photo.png": photo.String()})
	result, err := fileTools{Files: w.files}.read(t.Context(), readArgs{Path: "photo.png"})
	if err != nil || photo.Len() <= tool.MaxImage || len(result.Images[0].Data) > tool.MaxImage ||
		result.Images[0].MIME != "image/jpeg" {
		t.Errorf("got %q, %v", result.Text, err)
	}
}

func TestWritingAWorkbook(t *testing.T) {
	w := newWorkspace(t, map[string]string{"notes.txt": ""})
	for _, c := range []struct{ path, content, want string }{
		{"a.xlsx", "Code,Price\n007,12.50", "Wrote the workbook"},
		{"b.xlsx", "Code,Price\n007,1,200", "nothing was written: row 2"},
		{"b.xlsx", "Key\n[secret]", "nothing was written"},
		{"a.xlsx", "a,b", "under another name"},
		{"../out.xlsx", "a,b", "Error"},
		{"a.docx", "Dear Ann", "cannot be written"},
	} {
		if got := w.call("write_file", args{"path": c.path, "content": c.content}); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	got := w.call("read_file", args{"path": "a.xlsx"})
	if got != "[Sheet \"Sheet1\"]\n| 1 | Code | Price |\n| 2 | 007 | 12.50 |" {
		t.Errorf("got %q", got)
	}
}
