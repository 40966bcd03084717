package clip

import "strings"

// Pages splits text into at least one page of at most size bytes.
// A page ends with a whole line, unless that would leave half of it empty.
func Pages(text string, size int) (pages []string) {
	for len(text) > size {
		page := Head(text, size)
		if end := strings.LastIndexByte(page, '\n'); end > size/2 {
			page = page[:end+1]
		}
		pages = append(pages, page)
		text = text[len(page):]
	}
	return append(pages, text)
}
