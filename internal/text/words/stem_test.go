package words

import (
	"slices"
	"strings"
	"testing"
)

func TestFormsOfAWordShareAStem(t *testing.T) {
	seen := map[string]bool{}
	for _, forms := range []string{
		"paint Painted paintings",
		"buy bought buying",
		"study studies studied",
		"car cars",
		"career careers",
		"garden gardening",
		"Wohnung Wohnungen",
		"Katze Katzen",
		"Hund Hunde Hunden",
		"книга книги книгой книгами",
		"новый новая новое",
		"встреча встречей встречах",
	} {
		stems := Keywords(forms)
		if len(stems) != 1 || seen[stems[0]] {
			t.Errorf("%s: %q", forms, stems)
		}
		seen[stems[0]] = true
	}
}

func TestKeywordsLeaveOutFillers(t *testing.T) {
	for query, want := range map[string]string{
		"When does this train go?": "train go",
		"The Who":                  "the who",
		"我的护照":                     "我的 的护 护照",
		"May 2026":                 "may 2026",
	} {
		if got := Keywords(query); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("Keywords(%q) = %q, want %s", query, got, want)
		}
	}
}
