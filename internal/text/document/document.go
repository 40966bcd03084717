// Package document turns PDF, DOCX and XLSX files into text, with their tables kept.
//
// The files come from strangers, and a parser can be made to loop, recurse or allocate without end, which
// no recover would catch. So each is read by a process of its own: this binary, run again under limits.
package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/vigil/vigil/internal/routine"
)

const (
	// MaxBytes is the largest document that is read.
	MaxBytes = 64 << 20
	// maxUnpacked bounds the XML in an Office file, and maxText the result.
	maxUnpacked = 256 << 20
	maxText     = 16 << 20
	maxMemory   = 2 << 30
	timeLimit   = time.Minute

	readerName = "document-reader"
	// refused is the reader's exit code when its output says why there is no text. A crash exits with 2.
	refused = 3
)

const (
	pdfMagic = "%PDF-"
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// readers keeps many runs from starting many processes at once.
var readers = make(chan struct{}, 2)

// Is reports whether a file that begins with head is one for Text, which may still refuse it.
func Is(head []byte) bool {
	return isPDF(head) || bytes.HasPrefix(head, []byte(zipMagic)) || bytes.HasPrefix(head, []byte(oleMagic))
}

func isPDF(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \r\n"), []byte(pdfMagic))
}

// Text returns all of a document's text. A page that cannot be read is named in its place.
func Text(ctx context.Context, data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", fmt.Errorf("a document may have %d MiB; split it", MaxBytes>>20)
	}
	select {
	case readers <- struct{}{}:
		defer func() { <-readers }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit,
		fmt.Errorf("the document was not read within %s; it is damaged, or needs splitting", timeLimit))
	defer cancel()
	self, err := os.Executable()
	if runtime.GOOS == "linux" {
		self, err = "/proc/self/exe", nil // It is there even after an upgrade has replaced the file.
	}
	if err != nil {
		return "", err
	}
	reader := exec.CommandContext(ctx, self)
	reader.Args, reader.Env, reader.Stdin = []string{readerName}, []string{}, bytes.NewReader(data)
	out, err := reader.Output()
	exit, ended := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case ended && exit.ExitCode() == refused:
		return "", errors.New(string(out))
	case ended:
		return "", errors.New("the document is damaged, or too complex to read; have it saved again, or as plain text")
	}
	return cmp.Or(string(out), "[The document has no text.]"), err
}

// init takes over in the process that Text starts, and does not return there.
func init() {
	if len(os.Args) != 1 || os.Args[0] != readerName {
		return
	}
	out := os.Stdout
	os.Stdout = os.Stderr // The PDF library prints notes of its own.
	debug.SetMaxStack(64 << 20)
	debug.SetMemoryLimit(maxMemory / 2)
	// The limit on CPU time ends a reader whose daemon was killed. macOS ignores the one on data.
	_ = syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: 120, Max: 120})
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: maxMemory, Max: maxMemory})
	var text strings.Builder
	data, err := io.ReadAll(os.Stdin)
	if err == nil {
		err = routine.Catch(func() error { return convert(data, &text) })
	}
	if caught, ok := errors.AsType[*routine.PanicError](err); ok {
		err = damaged(caught.Value)
	}
	if err != nil {
		fmt.Fprint(out, err)
		syscall.Exit(refused)
	}
	if text.Len() > maxText {
		fmt.Fprintf(&text, "\n[The rest is left out, as the text passes %d MiB.]", maxText>>20)
	}
	fmt.Fprint(out, strings.ToValidUTF8(strings.TrimSpace(text.String()), "\ufffd"))
	syscall.Exit(0) // In a test binary, os.Exit has slow duties.
}

func damaged(why any) error {
	return fmt.Errorf("the document is damaged (%.200s); have it saved again", fmt.Sprint(why))
}

// convert stops soon after the text has passed maxText.
func convert(data []byte, text *strings.Builder) error {
	switch {
	case isPDF(data):
		return readPDF(data[bytes.Index(data, []byte(pdfMagic)):], text)
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return readOffice(data, text)
	case bytes.HasPrefix(data, []byte(oleMagic)):
		return errors.New("this Office file is encrypted, or in the old .doc or .xls format; " +
			"have it saved as .docx or .xlsx without a password")
	}
	return errors.New("this is not a PDF, DOCX or XLSX file")
}

// tableRow writes cells as a row of a Markdown table.
func tableRow(cells []string) string {
	escape := strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>")
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + escape.Replace(strings.TrimSpace(cell)) + " ")
	}
	return row.String() + "|\n"
}
