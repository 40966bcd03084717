package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/text/charset"
	"github.com/vigil/vigil/internal/tool/mail"
	"github.com/vigil/vigil/internal/tool/web"
)

const withMail = `"tools": {"mail": [{"server": "mail.invalid", "username": "me", "password": "mail-password"}], ` +
	`"exec": {"approval": "never"}}`

func serve(page func() string) func(context.Context, string, access.Identity) (web.Document, error) {
	return func(context.Context, string, access.Identity) (web.Document, error) {
		return web.Document{Text: page()}, nil
	}
}

func TestAQuietDayCallsTheModelForTheDigestAlone(t *testing.T) {
	file := "- Digest (daily at 8)\n- Stretch (daily at 15:00, remind)\n" +
		"- Errors (every 3h, watch: `grep ERROR app.log`)\n" +
		"- Status (every 15m, watch: https://status.invalid/)\n- Inbox (every 15m, watch: mail)"
	script := func(r request) reply {
		if r.Asks("Digest") {
			return reply{Text: "the digest"}
		}
		return reply{Text: "HEARTBEAT_OK"}
	}
	bubble(t, file, script, func(t *testing.T, h *host) {
		h.Config = withMail
		h.Write("workspace/app.log", "fine\n")
		h.options.Fetch = serve(func() string { return "up" })
		h.options.NewMail = func(_ context.Context, position string, _ mail.Filter) (string, string, error) {
			if position == "" {
				return "From Ann", "1", nil
			}
			return "", position, nil
		}
		h.Start()
		h.wait(time.Minute)
		h.expectCalls("Exit code 1", 1)
		h.expectCalls("From Ann", 1)
		h.expectCalls("", 3)
		h.wait(day)
		h.expectCalls("", 4)
		h.Expect(owner, "the digest", "Stretch")
		h.Write("workspace/app.log", "ERROR "+runstest.Secret+"\n")
		h.wait(3 * time.Hour)
		if call := h.expectCalls("has changed", 1)[0]; !call.Asks("\nERROR ") || call.Holds(runstest.Secret) {
			t.Errorf("got %q", call.Prompt())
		}
	})
}

func TestAChangeCountsOnlyOnceItIsHandled(t *testing.T) {
	var price atomic.Int64
	var broken atomic.Bool
	script := func(r request) reply {
		switch {
		case r.Asks("Fares"):
			return r.Step("HEARTBEAT_OK", runstest.Call("spawn", "prompt", "compare"))
		case broken.Load():
			return reply{Err: errors.New("overloaded")}
		}
		return reply{Text: "NO_REPLY"}
	}
	bubble(t, "- Fares (hourly, watch: https://fares.invalid/)", script, func(t *testing.T, h *host) {
		h.options.Fetch = serve(func() (page string) {
			for i := range 100 {
				page += fmt.Sprintln("route", i)
			}
			return page + fmt.Sprint("price ", price.Load())
		})
		h.Start()
		h.wait(time.Minute)
		price.Store(99)
		broken.Store(true)
		h.wait(time.Hour)
		h.Expect(owner, "overloaded")
		broken.Store(false)
		h.down(0)
		h.wait(5 * time.Hour)
		h.Expect(owner, "works again")
		if calls := h.expectCalls("-price 0\n+price 99", 4); calls[0].Asks("route 5\n") {
			t.Errorf("not a diff: %q", calls[0].Prompt())
		}
	})
}

func TestAFailingWatchIsToldOnceWithoutItsURL(t *testing.T) {
	const orders = "- Feed (every 10m, watch: https://me:hunter2@feed.invalid/hunter3?key=hunter4)"
	bubble(t, orders, answer("HEARTBEAT_OK"), func(t *testing.T, h *host) {
		var up atomic.Bool
		h.options.Fetch = func(_ context.Context, url string, _ access.Identity) (web.Document, error) {
			if up.Load() {
				return web.Document{}, nil
			}
			return web.Document{}, fmt.Errorf("%s: Get %q: refused", url, strings.Replace(url, "hunter2", "***", 1))
		}
		h.Start()
		h.wait(2 * time.Hour)
		up.Store(true)
		h.wait(4 * time.Hour)
		told := h.Expect(owner, "refused", "works again")
		shown := fmt.Sprint(told, h.command("heartbeat", "").Data, h.expectOrders(1))
		prompt := h.expectCalls("https://feed.invalid/hunter3?key=…", 1)[0].Prompt()
		if strings.Count(prompt, "hunter") != 1 {
			t.Errorf("the model was told: %s", prompt)
		}
		if strings.Contains(shown, "hunter") {
			t.Errorf("shown: %s", shown)
		}
	})
}

func TestSlowWatchesHoldNothingUp(t *testing.T) {
	file := "- Stretch (daily at 00:01, remind)\n"
	for i := range 10 {
		file += fmt.Sprintf("- Page (watch: https://slow.invalid/%d)\n", i)
	}
	bubble(t, file, answer("HEARTBEAT_OK"), func(t *testing.T, h *host) {
		var begun atomic.Int64
		h.options.Fetch = func(ctx context.Context, _ string, _ access.Identity) (web.Document, error) {
			begun.Add(1)
			<-ctx.Done()
			return web.Document{}, ctx.Err()
		}
		h.Start()
		h.wait(time.Minute + time.Second)
		h.Expect(owner, "Stretch")
		if begun.Load() != maxLookers {
			t.Errorf("%d looks at once", begun.Load())
		}
	})
}

func TestACommandWaitsForApproval(t *testing.T) {
	const orders = "- Greet (hourly, watch: `echo hello\u3164 | tee -a ran`)"
	bubble(t, orders, answer("HEARTBEAT_OK"), func(t *testing.T, h *host) {
		h.Config = `"tools": {"exec": {"approval": "always"}}`
		h.Start()
		h.wait(3 * time.Hour)
		h.down(0)
		h.Expect(owner, `echo hello\u3164`)
		buttons := h.Chat.All("send")[0].Buttons
		allow := buttons[0].Data
		h.say(owner, "/tasks", "waiting for approval")
		h.say(owner, "/approvals", allow)
		h.say(guest, allow, "owner")
		h.say(owner, "/allowwatch 0123", "no longer open")
		h.say(owner, strings.Replace(allow, "allowwatch", "allow", 1), "answer that request with "+allow)
		h.say(owner, buttons[1].Data, "Denied")
		h.wait(3 * time.Hour)
		h.say(owner, "/tasks", "not allowed")
		h.expectCalls("", 0)
		h.say(owner, allow, "Allowed")
		h.expectCalls("hello", 1)
		h.edit("- Greet (hourly, watch: `echo other >> ran`)")
		h.wait(3 * time.Minute)
		h.Expect(owner, "echo other")
		h.expectCalls("", 1)
		_, err := os.Stat(filepath.Join(h.Home.Workspace(), "ran"))
		if err == nil && h.Setup.Sandbox.Confines() {
			t.Error("the watch has written a file")
		}
		h.edit("")
		h.wait(3 * time.Minute)
		h.say(owner, "/approvals", "Always allowed")
		if open, err := h.Store.OpenRequests(); err != nil || len(open) > 0 {
			t.Errorf("a removed watch still asks: %v, %v", open, err)
		}
	})
}

func TestAWatchSaysThatLettersAreMissing(t *testing.T) {
	script := func(request) reply { return reply{Text: "HEARTBEAT_OK"} }
	bubble(t, "- Status (every 15m, watch: https://status.invalid/)", script, func(_ *testing.T, h *host) {
		h.options.Fetch = func(context.Context, string, access.Identity) (doc web.Document, _ error) {
			doc.Text, doc.Undecoded = charset.Decode([]byte("M\xfcller"), "")
			return doc, nil
		}
		h.Start()
		h.wait(time.Minute)
		h.expectCalls("not valid in the encoding UTF-8, so letters are missing", 1)
	})
}

const addGreeting = `/order {"action": "add", "prompt": "Greet", "repeat": "6h", "watch": "` + "`echo hello`" + `"}`

func TestAJobsCommandLooksAsSoonAsItIsAllowed(t *testing.T) {
	bubble(t, "", obedient, func(_ *testing.T, h *host) {
		h.Config = `"tools": {"exec": {"approval": "always"}}`
		h.Start()
		h.say(owner, addGreeting, "Scheduled", "echo hello")
		h.say(owner, h.Chat.All("send")[1].Buttons[0].Data, "Allowed")
		h.expectCalls("hello", 1)
	})
}

func TestAJobNoLongerAsksForACommandThatItHasLost(t *testing.T) {
	bubble(t, "", obedient, func(t *testing.T, h *host) {
		h.Config = `"tools": {"exec": {"approval": "always"}}`
		h.Start()
		h.say(owner, addGreeting, "Scheduled", "echo hello")
		h.say(owner, "/tasks change greet watch `echo other`", "Changed", "echo other")
		if open, err := h.Store.OpenRequests(); err != nil || len(open) != 1 || open[0].Subject != "echo other" {
			t.Errorf("open: %v, %v", open, err)
		}
	})
}
