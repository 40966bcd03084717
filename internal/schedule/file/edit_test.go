package file

import (
	"testing"

	"github.com/vigil/vigil/internal/schedule/when"
)

func TestModelsAndMailFiltersRoundTrip(t *testing.T) {
	for typed, want := range map[string]string{
		"Model: Cheap":                           "model: Cheap",
		"watch: Email from: ann@example.com":     "watch: mail from ann@example.com",
		"watch: mail about rent from Ann or Bob": "watch: mail from Ann or Bob about rent",
		"watch: new mail containing “due today”": `watch: mail about "due today"`,
		"watch: mail from Ann, model: qwen3:4b":  "model: qwen3:4b, watch: mail from Ann",
	} {
		edit := Edit{Line: 1, Last: 1, Options: map[string]string{"schedule": "hourly"}}
		edited, err := edit.Apply([]byte("- Look (" + typed + ")"))
		f := Parse(edited)
		if err != nil || len(f.Batches) != 1 || f.Batches[0].Key != "every 1h, "+want {
			t.Fatalf("%q: got %s, %v", typed, outline(string(edited)), err)
		}
		again, err := when.ParseOptions(f.Batches[0].String())
		if err != nil || again != f.Batches[0].Options {
			t.Errorf("%q reads back as %q, %v", want, again, err)
		}
	}
	for _, typed := range []string{
		"watch: mail from my landlord", "watch: mail from", "watch: mail from Ann, Bob", "model: a, remind",
	} {
		if f := Parse([]byte("- Look (" + typed + ")")); len(f.Problems) != 1 || f.Batches != nil {
			t.Errorf("%q: got %+v", typed, f.Batches)
		}
	}
}
