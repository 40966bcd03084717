// Package manualtest reads the tables of the manual's reference, so that tests can hold them to the code.
package manualtest

import (
	"regexp"
	"strings"

	"github.com/vigil/vigil/docs"
)

// Row is a row of a table in docs/reference.md.
type Row struct {
	// Under and Names are the code spans in the first cell of the table's header, and of the row.
	Under, Names []string
	Text         string
}

// Rows returns the rows of the tables whose header begins with a word, such as "Key" or "Command".
func Rows(word string) (rows []Row) {
	page, _ := docs.Pages.ReadFile("reference.md") // Without the page there are no rows, which every test notices.
	for block := range strings.SplitSeq(string(page), "\n\n") {
		if !strings.HasPrefix(block, "| "+word+" ") {
			continue
		}
		lines := strings.Split(strings.TrimSpace(block), "\n")
		for _, line := range lines[2:] {
			rows = append(rows, Row{Under: firstCell(lines[0]), Names: firstCell(line), Text: line})
		}
	}
	return rows
}

// Names returns the names in the rows of those tables.
func Names(word string) (names []string) {
	for _, row := range Rows(word) {
		names = append(names, row.Names...)
	}
	return names
}

func firstCell(line string) (spans []string) {
	for _, span := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
		spans = append(spans, span[1])
	}
	return spans
}
