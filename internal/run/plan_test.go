package run_test

import (
	"testing"
	"testing/synctest"

	"github.com/vigil/vigil/internal/testkit/runstest"
)

// With no sign-in, the owner's run gets as far as asking for a token, and nothing is sent.
func TestARunTellsAPlanWhoseItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.Start(t, runstest.Options{
			Config: `"models": [{"provider": "chatgpt", "model": "m", "base_url": "http://127.0.0.1:1"}]`,
		})
		h.Say(runstest.Guest, "hello")
		synctest.Wait()
		h.Expect(runstest.Guest, "serves only its subscriber")
		h.Say(runstest.Owner, "hello")
		synctest.Wait()
		h.Expect(runstest.Owner, "vigil connect chatgpt")
	})
}
