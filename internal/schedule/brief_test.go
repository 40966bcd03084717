package schedule

import (
	"reflect"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/pkg/llm"
)

func TestAHeartbeatsMessageComesWithItsParts(t *testing.T) {
	const file = "Never pay anything.\n\n## House\n- Check the door\n  and the gate\n- Count the keys"
	bubble(t, file, answer("The door is open."), func(t *testing.T, h *host) {
		h.Start()
		h.wait(75 * time.Minute)
		requests := h.Requests("Check the door")
		if len(requests) < 2 {
			t.Fatalf("%d runs, want a second that is told of the first", len(requests))
		}
		m := requests[1].Messages[0]
		got := *m.Brief
		want := llm.Brief{
			Request: dueAmongNotes + "\n\n" + file,
			Tasks: []llm.Task{
				{Heading: "## House", Text: "- Check the door\n  and the gate"},
				{Heading: "## House", Text: "- Count the keys"},
			},
			Notes:   dueAmongNotes + "\nNever pay anything.",
			Remarks: got.Remarks, // The whole text, below, checks these two.
			Now:     got.Now,
		}
		if !reflect.DeepEqual(got, want) || got.Remarks == "" {
			t.Errorf("the brief is %+v, want %+v with remarks", got, want)
		}
		advice := adviceOnQuiet(h.scheduler.agenda.Load().orders) + "\n\n" + prompt.SpawnAdvice
		text := got.Request + advice + "\n\n" + got.Remarks + "\n[Now: " + got.Now + ", UTC+00:00]"
		if m.Text != text {
			t.Errorf("the model was sent %q, want %q", m.Text, text)
		}
	})
}
