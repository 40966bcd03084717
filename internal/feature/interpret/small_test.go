package interpret

import (
	"encoding/json"
	"testing"

	"github.com/vigil/vigil/internal/models"
	"github.com/vigil/vigil/pkg/llm"
)

func TestSmallModelOnlyAddsSchedules(t *testing.T) {
	small := models.Model{Guided: true}
	if q := document("## Long Tasks\n- Read notes.txt").QuestionFor(small, unmasked); q.Prompt != "" {
		t.Errorf("with no time to translate, it is asked %q", q.Prompt)
	}
	d := document("## Correo (cada martes a las 9:15)\n- Mira el buzón\n## Otros\n- Riega las plantas del patio cada 5 horas\n  y avisa\n- Frecuencia del resto: cada 2 horas\n- Saluda")
	q := d.QuestionFor(small, unmasked)
	args, _ := json.Marshal(answer{[]answerPart{
		task(1, 1, "cada martes a las 9:15", "tuesdays at 09:15"), task(4, 4, "cada 5 horas", "every 5h"),
		task(6, 6, "cada 2 horas", "every 2h"), task(7, 7, "cada 5 horas", "every 5h"), note(7, 7),
	}})
	plan, err := d.Accept(q, llm.Message{Calls: []llm.Call{{Name: ToolName, Args: args}}})
	const want = "tuesdays at 09:15 => 2; every 5h => 4; default => 6 7; warning 6"
	if got := outline(d.Read(plan)); err != nil || got != want || Request(q.Prompt).System != timesInstructions {
		t.Errorf("reading = %s, %v; want %s", got, err, want)
	}
}
