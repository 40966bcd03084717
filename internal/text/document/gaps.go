package document

import (
	"regexp"
	"strings"
	"sync"
)

// These notes stand in for words that a document has and its text lacks.
const (
	latePages    = "[Pages %d to %d are left out, as reading took too long. Split the file.]\n"
	longText     = "[The rest is left out, as the text passes %d MiB.]"
	unreadPage   = "[Page %d has to be seen to be read: %s.]\n"
	damagedPage  = "[This page is damaged, and some of its text may be missing.]\n"
	missingFont  = "[The file lacks one of this page's fonts, so letters may be missing.]\n"
	xfaForm      = "[This is an XFA form, whose content is not read. Have it printed to a PDF.]\n"
	damagedSheet = "[The rest of this sheet cannot be read: %v]\n"
	damagedPart  = "[A part of this file is damaged (%.200s), so something may be missing.]"
)

// gapNote matches each note as far as its first free text.
var gapNote = sync.OnceValue(func() *regexp.Regexp {
	notes := []string{latePages, longText, unreadPage, damagedPage, missingFont, xfaForm, damagedSheet, damagedPart}
	for i, note := range notes {
		note = strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(note)), "%d", `\d+`)
		notes[i], _, _ = strings.Cut(note, "%")
	}
	return regexp.MustCompile(strings.Join(notes, "|"))
})

// HasGaps reports whether a result of Text says that some of the document's words were not read.
// A document that quotes such a note counts too, which errs on the safe side.
func HasGaps(text string) bool { return gapNote().MatchString(text) }
