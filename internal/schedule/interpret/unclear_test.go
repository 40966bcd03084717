package interpret

import (
	"encoding/json"
	"testing"
)

func TestOrdersThatSeemRarerWaitOrAreSlowed(t *testing.T) {
	d := document("- Wöchentlich: Bericht\n- Cada 2 horas, mira\n- Alle 5 Minuten: Post\n- Look")
	for treatment, want := range map[Treatment]string{
		RunAsUsual: "default => 1 2 3 4; warning 1; warning 2; warning 3",
		Wait:       "default => 3 4; problem 1; problem 2; warning 3",
		Slow:       "every 1d => 1; every 1h => 2; default => 3 4; warning 1; warning 2; warning 3",
	} {
		if got := outline(d.Read(Plan{Unclear: treatment})); got != want {
			t.Errorf("%d: got %q, want %q", treatment, got, want)
		}
	}
}

func TestLinesThatDifferOnlyInTheirTimesWaitToo(t *testing.T) {
	r := document("- Tablette um 8:00 nehmen\n- Tablette um 20:00 nehmen").Read(Plan{Unclear: Wait})
	if got := outline(r); got != "problem 1; problem 2" {
		t.Errorf("got %q", got)
	}
}

// The keys are those of the release 5ea8023.
func TestAStoredPlanStillApplies(t *testing.T) {
	const stored = `{"parts":[{"task":true,"times":[
		{"schedule":"every day at 08:00","quote":"cada día a las 8:00","line":"d0444fecf753"}]}],
		"lines":{"d0444fecf753":1,"5ac196d0842c":1}}`
	var plan Plan
	err := json.Unmarshal([]byte(stored), &plan)
	r := document("## Riego (cada día a las 8:00)\n- Riega").Read(plan)
	if got := outline(r); err != nil || r.Stale || got != "every day at 08:00 => 2" {
		t.Errorf("got %q, stale %t, %v", got, r.Stale, err)
	}
}
