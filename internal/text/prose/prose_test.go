package prose

import "testing"

func TestUnsaid(t *testing.T) {
	for _, tc := range [][3]string{
		{"The ferry leaves at six.", "the ferry leaves at **six**", ""},
		{"Hello. It is at six.", "It is at six!", ""},
		{"It is at six.", "It is at six.\n\nBring a coat.", "Bring a coat."},
		{"It is at six.", "Saved. It is at six.", "Saved."},
		{"It is not true that it is at six.", "It is at six.", "It is at six."},
		{"Status:\nA", "Status:\nB", "Status:\nB"},
		{"It is 5.", "It is -5.", "It is -5."},
		{"Build ✅", "Build ❌", "Build ❌"},
	} {
		if got := Unsaid(tc[1], tc[0]); got != tc[2] {
			t.Errorf("after %q, %q became %q", tc[0], tc[1], got)
		}
	}
}
