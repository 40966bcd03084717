package interpret

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/pkg/llm"
)

func TestSmallModelOnlyAddsSchedules(t *testing.T) {
	small := model.Model{Guided: true}
	if q := document("## Long Tasks\n- Read notes.txt").QuestionFor(small, unmasked); q.Prompt != "" {
		t.Errorf("with no time to translate, it is asked %q", q.Prompt)
	}
	d := document("## Correo (cada martes a las 9:15)\n- Mira el buzón\n" +
		"## Otros\n- Riega las plantas del patio cada 5 horas\n  y avisa\n" +
		"- Frecuencia del resto: cada 2 horas\n- Saluda")
	q := d.QuestionFor(small, unmasked)
	args, _ := json.Marshal(answer{[]answerPart{
		order(1, 1, "cada martes a las 9:15", "tuesdays at 09:15"), order(4, 4, "cada 5 horas", "every 5h"),
		order(6, 6, "cada 2 horas", "every 2h"), order(7, 7, "cada 5 horas", "every 5h"), note(7, 7),
	}})
	plan, err := d.Accept(q, llm.Message{Calls: []llm.Call{{Name: ToolName, Args: args}}})
	const want = "tuesdays at 09:15 => 2; every 5h => 4; default => 6 7; warning 6"
	if got := outline(d.Read(plan)); err != nil || got != want || Request(small, q.Prompt).System != timesInstructions {
		t.Errorf("reading = %s, %v; want %s", got, err, want)
	}
}

func TestASmallModelsGuessStaysAWarning(t *testing.T) {
	for text, guess := range map[string]answerPart{
		"- Tidy up on every 4th round":                        order(1, 1, "every 4th round", "every 4h"),
		"## Cada hora\n- Mira el buzón":                       order(1, 1, "Cada hora", "every 30m"),
		"- Open the file of today, which is the daily log":    order(1, 1, "daily log", "daily at 08:00"),
		"- Brief me if it is morning, at 8 AM PT or 15 UTC":   order(1, 1, "at 8 AM PT or 15 UTC", "daily at 08:00"),
		"# Daily routine\n## Alerts\n- Say if the site is up": order(1, 1, "Daily", "daily"),
		"## Täglich\n- Bericht um 22:05 senden":               order(1, 1, "Täglich", "daily"),
	} {
		d := document(text)
		q := d.QuestionFor(model.Model{Guided: true}, unmasked)
		args, _ := json.Marshal(answer{[]answerPart{guess}})
		plan, err := d.Accept(q, llm.Message{Calls: []llm.Call{{Name: ToolName, Args: args}}})
		if reading := d.Read(plan); q.Prompt == "" || !errors.Is(err, ErrNoPlan) || len(reading.Warnings) == 0 {
			t.Errorf("%q is read as %s, %v", text, outline(reading), err)
		}
	}
}
