package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// With default settings, the checks pass the same gate as the run's own calls, also once the page has exposed it.
func TestAnOrderSleepsOnAPageAndACommand(t *testing.T) {
	t.Parallel()
	var looks, calls atomic.Int64
	var isDown atomic.Bool
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		looks.Add(1)
		fmt.Fprintf(w, "down: %t", isDown.Load())
	}))
	defer page.Close()
	tg := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		calls.Add(1)
		sleep := fakellm.Call{Tool: "quiet", Args: object{"until": "24h"}}
		switch task := req.Messages[0].Text; {
		case strings.Contains(task, "} has changed"):
			alert := "The disk is full."
			if strings.Contains(task, "down: true") {
				alert = "The site is down."
			}
			return fakellm.Reply{Calls: []fakellm.Call{{Tool: "message", Args: object{"content": alert}}, sleep}}
		case len(req.Results()) == 0:
			return call("web_fetch", object{"url": page.URL})
		case len(req.Results()) == 1:
			return call("exec", object{"command": "grep full disks"})
		}
		return fakellm.Reply{Calls: []fakellm.Call{sleep}}
	}, tg)
	v.config["tools"] = object{"web": object{"allow_private": []string{"127.0.0.1"}}}
	v.write("disks", "fine\n")
	v.write("HEARTBEAT.md", "- Tell me if the site is down or a disk is full (every 1s)\n")
	v.start()
	v.await("some checks", func() bool { return looks.Load() >= 5 })
	v.write("disks", "full\n")
	v.await("the first alert", func() bool { return hasSent(tg, "disk is full.") })
	checked := looks.Load()
	v.await("the order to sleep again", func() bool { return looks.Load() >= checked+2 })
	isDown.Store(true)
	v.await("the second alert", func() bool { return hasSent(tg, "site is down.") })
	after := looks.Load()
	v.await("more checks", func() bool { return looks.Load() >= after+3 })
	if got := calls.Load(); got != 5 {
		t.Errorf("the model was called %d times, want 3 and one for each alert", got)
	}
}
