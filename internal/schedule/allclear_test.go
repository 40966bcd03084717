package schedule

import (
	"testing"
	"time"
)

func TestTheSameAllClearIsNotSentAgain(t *testing.T) {
	answers := []string{
		"Pond read at 00:00, nothing wrong.\n\nHEARTBEAT_OK",
		"HEARTBEAT_OK: pond read at 01:00, nothing wrong",
		"All is well. HEARTBEAT_OK",
		"Pond read at 03:00, nothing wrong. HEARTBEAT_OK",
		"The pump has stopped.",
		"All is well. HEARTBEAT_OK",
		"All is well. HEARTBEAT_OK",
	}
	script := func(r request) reply {
		if r.Asks("HEARTBEAT_OK") {
			t.Errorf("a report is shown with its token: %s", r.Prompt())
		}
		answer := answers[0]
		answers = append(answers[1:], "HEARTBEAT_OK")
		return reply{Text: answer}
	}
	bubble(t, "- Look at the pond log (hourly)", script, func(_ *testing.T, h *host) {
		h.Start()
		h.wait(9 * time.Hour)
		h.Expect(owner, "nothing wrong", "All is well", "pump", "All is well")
	})
}
