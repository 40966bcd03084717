// Package document turns PDF, Office and OpenDocument files into text. What a document means is kept,
// or the text says what is missing.
//
// The files come from strangers, and a parser can be made to loop, recurse or allocate without end, which
// no recover would catch. So each is read by a process of its own: this binary, run again under limits.
package document

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	// MaxBytes is the largest document that is read.
	MaxBytes = 64 << 20
	// HeadBytes is how much of a file Is needs: a PDF may begin anywhere in the first 1,024 bytes.
	HeadBytes = 1024 + 32
	// maxUnpacked bounds the XML in an Office file, and maxText the result.
	maxUnpacked = 256 << 20
	maxText     = 16 << 20
	maxMemory   = 2 << 30
	timeLimit   = time.Minute
)

const (
	pdfMagic = "%PDF-"
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// Is reports whether a file that begins with head is one for Text, which may still refuse it.
func Is(head []byte) bool {
	return isPDF(head) || bytes.HasPrefix(head, []byte(zipMagic)) || bytes.HasPrefix(head, []byte(oleMagic))
}

// lateHeader matches a PDF's header after junk, such as a server's warning. It asks for the binary comment that follows
// a header, and for no NUL before it, so that neither a text about PDFs nor an archive of them is taken for one.
var lateHeader = lazy.Regexp(`^[^\x00]*%PDF-\d\.\d\s+% ?[^\x00-\x7f]`)

func isPDF(head []byte) bool {
	if bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \r\n"), []byte(pdfMagic)) {
		return true
	}
	head = head[:min(len(head), HeadBytes)]
	return bytes.Contains(head, []byte(pdfMagic)) && lateHeader().Match(head) // grep asks this of every file.
}

// Text returns all of a document's text. A page that cannot be read is named in its place.
// The latest texts are kept, so that reading on in a long one does not parse it again.
func Text(ctx context.Context, data []byte) (string, error) {
	key := sha256.Sum256(data)
	if text, found := recent.get(key); found {
		return text, nil
	}
	got, err := ask(ctx, job{Data: data})
	if err != nil {
		return "", err
	}
	text := cmp.Or(got.Text, "[The document has no text.]")
	recent.put(key, text)
	return text, nil
}

// Pages returns a JPEG of each of these pages of a PDF, which count from 1.
func Pages(ctx context.Context, data []byte, numbers []int) ([][]byte, error) {
	if !isPDF(data) || len(numbers) == 0 {
		return nil, nil
	}
	got, err := ask(ctx, job{Data: data, Pages: numbers})
	return got.Pictures, err
}

// Shrink returns a PNG, JPEG, GIF or WebP image as a JPEG of at most 2,000 pixels a side.
func Shrink(ctx context.Context, data []byte) ([]byte, error) {
	got, err := ask(ctx, job{Data: data, Shrink: true})
	if err != nil {
		return nil, err
	}
	return got.Pictures[0], nil
}

func damaged(why any) error {
	return fmt.Errorf("the document is damaged (%.200s); have it saved again", fmt.Sprint(why))
}

// convert stops soon after the text has passed maxText.
func convert(data []byte, text *strings.Builder) error {
	switch {
	case isPDF(data):
		return readPDF(data, text)
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return readOffice(data, text)
	case bytes.HasPrefix(data, []byte(oleMagic)):
		return errors.New("this Office file is encrypted, or in the old .doc, .xls or .ppt format; " +
			"have it saved as .docx, .xlsx or .pptx without a password")
	}
	return errors.New("this is not a PDF, Office or OpenDocument file")
}

// The cache holds at most so many texts and bytes.
const (
	maxCached      = 256
	maxCachedBytes = 2 * maxText
)

var recent cache

// cache holds texts by the hash of their file, so only one who has the file can get its text. The oldest come first.
type cache struct {
	mu      sync.Mutex
	entries []cached
	size    int
}

type cached struct {
	key  [sha256.Size]byte
	text string
}

func (c *cache) get(key [sha256.Size]byte) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(entry cached) bool { return entry.key == key })
	if i < 0 {
		return "", false
	}
	entry := c.entries[i]
	c.entries = append(slices.Delete(c.entries, i, i+1), entry)
	return entry.text, true
}

func (c *cache) put(key [sha256.Size]byte, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, cached{key, text})
	c.size += len(text)
	for len(c.entries) > maxCached || c.size > maxCachedBytes {
		c.size -= len(c.entries[0].text)
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
