package demo

import (
	"strings"
	"testing"
)

func TestTourShowsWhatTheRealPartsDid(t *testing.T) {
	var screen strings.Builder
	if err := Run(t.Context(), &screen); err != nil {
		t.Fatalf("%v\n%s", err, &screen)
	}
	for _, want := range []string{
		"Only the model is scripted",
		"vigil: It is ",
		"Buy a present for Sam",
		"the tool said: Error",
		"About the car: notes.txt:2",
		"heartbeat",
	} {
		if !strings.Contains(screen.String(), want) {
			t.Errorf("the tour lacks %q:\n%s", want, &screen)
		}
	}
}
