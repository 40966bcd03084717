package run_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/chat"
)

func TestUserRemovedFromAHostsChannelKeepsNoRun(t *testing.T) {
	const settings = `"host": {"channels": {"intercom": {"allow_from": ["ann", "ben"]}}}`
	ben := chat.Address{Channel: "intercom", Chat: "ben"}
	bubble(t, settings, delegating(spending(100), spawns("child", 12)...), func(t *testing.T, h *host) {
		h.Say(ben, "go")
		pass(2500 * time.Millisecond)
		h.Expect(ben, "started")
		if open, _ := h.Store.CountOpenRuns(); open == 0 {
			t.Fatal("no run is open")
		}

		setup, cfg := *h.Setup, *h.Setup.Config
		cfg.Host.Channels = map[string]config.HostChannel{"intercom": {AllowFrom: []string{"ann"}}}
		setup.Config = &cfg
		calls := len(h.Requests(""))
		h.Engine.Configure(&setup)
		pass(time.Hour)
		h.Expect(ben)
		if open, _ := h.Store.CountOpenRuns(); open > 0 || len(h.Requests("")) > calls {
			t.Errorf("%d runs are open, after %d more calls", open, len(h.Requests(""))-calls)
		}
	})
}
