// Package table lines up text for a fixed-width font.
package table

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Columns lines up rows of cells.
func Columns(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	w.Flush()
	return strings.TrimRight(text.String(), "\n")
}
