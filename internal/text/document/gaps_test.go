package document

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatWasNotReadIsAGap(t *testing.T) {
	for _, note := range []string{
		fmt.Sprintf(latePages, 12, 300), fmt.Sprintf(longText, 16), fmt.Sprintf(unreadPage, 2, "it is a scan"),
		damagedPage, missingFont, xfaForm, fmt.Sprintf(damagedSheet, "EOF"), fmt.Sprintf(damagedPart, "EOF"),
	} {
		if !HasGaps(strings.TrimSpace("Paid\n" + note)) {
			t.Errorf("%q is no gap", note)
		}
	}
	if whole := "[Page 1 of 2]\nPaid\n[Page 2 of 2]\n[This page has no text.]"; HasGaps(whole) {
		t.Errorf("%q has a gap", whole)
	}
}
