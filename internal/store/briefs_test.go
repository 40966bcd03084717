package store

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/vigil/vigil/pkg/llm"
)

func TestReleasedMessagesGetABrief(t *testing.T) {
	const (
		advice = "\n\nFor each long task, call the spawn tool, with the task and all that it needs to know " +
			"as its prompt. Then answer the quick ones."
		reports = "Earlier runs reported this. Do not repeat an alert unless something has changed:\n- Jan 4: \"x\""
		now     = "Wednesday 2026-01-07 09:00 +0545"
		clock   = "[Now: " + now + ", UTC+05:45]"
	)
	for text, want := range map[string]*llm.Brief{
		"Grüße\n\n" + clock:                                  {Request: "Grüße", Now: now},
		"- Water" + advice + "\n\n" + clock:                  {Request: "- Water", Now: now},
		"- Water" + advice + "\n\n" + reports + "\n" + clock: {Request: "- Water", Remarks: reports, Now: now},
		"A text with no time":                                nil,
	} {
		db := openReleased(t, format6, fmt.Sprintf(`INSERT INTO steps (run, turn, at, details, message)
			VALUES ('r', 0, 1, '{}', json_object('role', 'user', 'text', '%s'))`, text))
		steps, err := db.Steps("r")
		if err != nil {
			t.Fatal(err)
		}
		if got := steps[0].Message; got.Text != text || !reflect.DeepEqual(got.Brief, want) {
			t.Errorf("%q became %q with the brief %+v, want %+v", text, got.Text, got.Brief, want)
		}
	}

	db := openReleased(t, format6, `INSERT INTO inbox (run, at, message)
		VALUES ('r', 1, json_object('address', 'terminal:local', 'text', '- Water`+advice+`'))`)
	inputs, err := db.Inputs("r")
	if err != nil || inputs[0].Brief.Request != "- Water" {
		t.Errorf("the waiting heartbeat is %+v, %v", inputs, err)
	}
}
