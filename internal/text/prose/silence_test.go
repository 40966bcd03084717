package prose

import (
	"strings"
	"testing"
)

func TestStrip(t *testing.T) {
	for _, dressed := range []string{
		"HEARTBEAT_OK",
		" NO_REPLY\n",
		"**HEARTBEAT_OK**",
		"`NO_REPLY`.",
		"✅ HEARTBEAT_OK!",
		`"heartbeat_ok"`,
		"<b>HEARTBEAT_OK</b>",
		"```\nHEARTBEAT_OK\n```",
		"```text\nNO_REPLY\n```",
		`HEARTBEAT\_OK`,
		"[NO_REPLY]",
		"# HEARTBEAT_OK",
		"Status: HEARTBEAT_OK",
		"Heartbeat OK.",
		"__HEARTBEAT_OK__",
		"HEARTBEAT_OK\n",
	} {
		if got := StripSilence(dressed); got != "" {
			t.Errorf("Strip(%q) = %q", dressed, got)
		}
	}
	for answer, want := range map[string]string{
		"HEARTBEAT_OK\n\n- The disk is full":       "- The disk is full",
		"HEARTBEAT_OK — but the disk is full":      "but the disk is full",
		"HEARTBEAT_OK: **disk** full":              "**disk** full",
		"It is 12:00.\n\n**HEARTBEAT_OK**":         "It is 12:00.",
		"**It is noon.** `NO_REPLY`":               "**It is noon.**",
		"一切正常。HEARTBEAT_OK":                        "一切正常。",
		"```\ndf\n```\n```\nHEARTBEAT_OK\n```":     "```\ndf\n```",
		"I answer HEARTBEAT_OK when all is quiet.": "I answer HEARTBEAT_OK when all is quiet.",
		"no_reply@example.test wrote to you":       "no_reply@example.test wrote to you",
		"NO_REPLY@example.test wrote to you":       "NO_REPLY@example.test wrote to you",
		"No reply from Sam yet":                    "No reply from Sam yet",
		"👍":                                        "👍",
	} {
		if got := StripSilence(answer); got != want {
			t.Errorf("Strip(%q) = %q, want %q", answer, got, want)
		}
	}
}

func TestNoPartOfATokenIsEverShown(t *testing.T) {
	for _, answer := range []string{"HEARTBEAT_OK", "**NO_REPLY**", "It is noon. HEARTBEAT_OK"} {
		for i := range len(answer) + 1 {
			if shown := StripPartialSilence(answer[:i]); strings.ContainsAny(shown, "HN_") {
				t.Errorf("StripPartial(%q) = %q", answer[:i], shown)
			}
		}
	}
	if got := StripPartialSilence("Ask NASA"); got != "Ask NASA" {
		t.Errorf("got %q", got)
	}
}
