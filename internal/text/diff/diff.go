// Package diff compares two texts for a person to read.
package diff

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Hunks returns a unified diff without the header that names the files. It is empty if the texts are the same.
func Hunks(before, after []byte) string {
	_, hunks, _ := strings.Cut(string(diff.Diff("", before, "", after)), "+++ \n")
	return hunks
}
