package trace_test

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/vigil/vigil/internal/testkit/runstest" //nolint:revive,staticcheck // Scripts read better without the prefix.
)

func TestUsageSaysWhatEachGuestUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "", family)
		h.Say(Guest, "Hi")
		pass(time.Minute)
		wantAll(t, ask(t, h, Owner, "usage").Text,
			"GUEST", "telegram:1002 today: 155 of 500.0k tokens", "Background today: 0 of")
		wantAll(t, ask(t, h, Guest, "usage").Text, "Your allowance today: 155 of 500.0k tokens")
	})
}
