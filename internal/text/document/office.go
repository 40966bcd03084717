package document

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"
)

// readOffice tells a Word file from a workbook by its parts.
// archive/zip holds each part to the size that it declares.
func readOffice(data []byte, text *strings.Builder) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged(err)
	}
	var unpacked uint64
	folders := map[string]bool{}
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, maxUnpacked+1)
		if unpacked > maxUnpacked {
			return fmt.Errorf("the file unpacks to more than the limit of %d MiB", maxUnpacked>>20)
		}
		folders[path.Dir(part.Name)] = true
	}
	switch {
	case folders["word"]:
		return readWord(archive, text)
	case folders["xl"]:
		return readWorkbook(data, unpacked <= maxLoaded, text)
	}
	return errors.New("this is a zip archive, and no DOCX or XLSX file; unpack it with a command")
}
