package schedule

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/tool/web"
)

func TestAPriceWatchOnANoisyPageTakesTwoCallsAndEnds(t *testing.T) {
	const task, address = "Tell me when it is under 300", "https://shop.invalid/kettle?size=2"
	script := func(r request) reply {
		switch {
		case r.Asks("watch it"):
			add := runstest.Call("cron", "action", "add", "prompt", task, "repeat", "every 10m",
				"watch", address, "select", "#price", "once", true)
			return r.Step("I will.", add)
		case r.Asks("289"):
			return reply{Text: "It is 289 now."}
		}
		return reply{Text: "NO_REPLY"}
	}
	for name, file := range map[string]string{
		"job":  "",
		"file": "- " + task + " (every 10m, watch: " + address + ", select: #price, once)",
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, file, script, func(t *testing.T, h *host) {
				var visitors, price atomic.Int64
				price.Store(349)
				h.options.Fetch = serve(func() string {
					return fmt.Sprintf(`<p>%d visitors</p><b id="price">%d €</b>`, visitors.Add(1), price.Load())
				})
				h.startForDays()
				if file == "" {
					h.say(owner, "watch it", "I will.")
				}
				h.wait(5 * time.Hour)
				h.Expect(owner)
				h.expectCalls(address, 1)
				price.Store(289)
				h.wait(time.Hour)
				h.Expect(owner, "It is 289 now.", "has ended")
				price.Store(279)
				looks := visitors.Load()
				h.down(0)
				h.wait(day)
				h.expectCalls(address, 2)
				if visitors.Load() != looks || looks < 30 {
					t.Errorf("%d looks until the alert, %d in all", looks, visitors.Load())
				}
			})
		})
	}
}

func TestAWatchThatCallsTheModelForNothingIsPointedOut(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("visitors") {
			return reply{Text: "NO_REPLY"}
		}
		return obedient(r)
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.options.Fetch = serve(func() string { return fmt.Sprint(time.Now().Unix(), " visitors") })
		h.startForDays()
		const add = `{"action": "add", "prompt": "Under 300?", "repeat": "hourly", ` +
			`"watch": "https://shop.invalid/", "once": true}`
		h.say(owner, add, "even a visitor counter")
		h.wait((noisyLooks - 1) * time.Hour)
		h.Expect(owner)
		h.wait(day)
		h.Expect(owner, "finds a change at every look")
		if call := h.Requests("visitors")[0]; call.Asks("HEARTBEAT_OK") {
			t.Errorf("a job is given two words for silence: %s", call.Prompt())
		}
	})
}

func TestASelectorThatStopsMatchingIsReported(t *testing.T) {
	const orders = "- Price (hourly, watch: https://shop.invalid/, select: offer.price)"
	bubble(t, orders, answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
		var page atomic.Value
		h.options.Fetch = serve(func() string { return page.Load().(string) })
		page.Store(`{"offer": {"price": 349}}`)
		h.startForDays()
		h.wait(time.Minute)
		page.Store(`{"offer": {"cost": 349}}`)
		h.wait(day)
		h.Expect(owner, "matches nothing")
		page.Store(`{"offer": {"price": 349}, "at": 2}`)
		h.wait(day)
		h.Expect(owner, "works again")
		h.expectCalls("", 1)
	})
}

func feedOf(titles ...string) string {
	text := "<rss><channel><title>News</title><lastBuildDate>" + time.Now().Format(time.RFC1123) + "</lastBuildDate>"
	for _, title := range titles {
		text += "<item><title>" + title + "</title><guid>" + strings.Fields(title)[0] + "</guid></item>"
	}
	return text + "</channel></rss>"
}

func TestAFeedsWatchGivesOnlyNewItems(t *testing.T) {
	const orders = "- Sum up (hourly, watch: https://news.invalid/rss)"
	bubble(t, orders, answer("HEARTBEAT_OK"), func(t *testing.T, h *host) {
		var page atomic.Value
		h.options.Fetch = serve(func() string { return page.Load().(string) })
		show := func(text string) {
			page.Store(text)
			h.wait(5 * time.Hour)
		}
		page.Store(feedOf("beta", "alpha"))
		h.Start()
		h.wait(time.Minute)
		show(feedOf("beta edited"))
		show(feedOf())
		show(feedOf("alpha", "beta"))
		h.expectCalls("", 0)
		show("<html>Back soon</html>")
		h.Expect(owner, "no longer a feed")
		show(feedOf("gamma", "beta", "alpha"))
		call := h.expectCalls("", 1)[0]
		if !call.Asks("- gamma") || call.Asks("beta") || !call.Asks("https://news.invalid/rss") {
			t.Errorf("got %q", call.Prompt())
		}
	})
}

func TestNewItemsOfCarelessAndUpgradedFeeds(t *testing.T) {
	const header = feedMark + "x\n"
	first, second := web.Item{ID: "a&b", Title: "first"}, web.Item{ID: "a&b", Title: "second"}
	_, before := newItems([]web.Item{first}, "", header)
	if fresh, _ := newItems([]web.Item{second, second, first}, before, header); len(fresh) != 1 || fresh[0] != second {
		t.Errorf("with one id for all: %v", fresh)
	}
	fresh, _ := newItems([]web.Item{{ID: "c"}, first}, "<rss><id>a&amp;b</id></rss>\n", header)
	if len(fresh) != 1 || fresh[0].ID != "c" {
		t.Errorf("after a feed was compared as text: %v", fresh)
	}
}
