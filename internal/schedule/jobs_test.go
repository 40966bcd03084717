package schedule

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

// obedient calls cron with the JSON that it is sent, and repeats the result. It answers anything else after a minute.
func obedient(r request) reply {
	args, _, _ := strings.Cut(r.Prompt(), "\n")
	switch {
	case !json.Valid([]byte(args)):
		return reply{Text: "report ready", Delay: time.Minute}
	case len(r.Results()) == 0:
		return reply{Calls: []llm.Call{{Name: "cron", Args: json.RawMessage(args)}}}
	}
	return reply{Text: strings.ReplaceAll(r.Results()[0], "*", `\*`)}
}

func TestTheToolAnswersWithTheNextLocalTime(t *testing.T) {
	bubble(t, "", obedient, func(_ *testing.T, h *host) {
		h.Config = `"timezone": "Europe/Berlin"`
		h.Start()
		for i, c := range [][2]string{
			{`"at": "in 20 minutes"`, "(once, next Sat 2000-01-01 01:20 CET"},
			{`"at": "15:00"`, "Sat 2000-01-01 15:00 CET"},
			{`"at": "2000-07-01 9:30"`, "Sat 2000-07-01 09:30 CEST"},
			{`"at": "2000-01-05T12:00:00Z"`, "Wed 2000-01-05 13:00 CET"},
			{`"at": "9am", "timezone": "America/New_York"`, "Sat 2000-01-01 15:00 CET"},
			{`"repeat": "0 9 * * *", "timezone": "Asia/Shanghai"`, "Sat 2000-01-01 02:00 CET"},
			{`"repeat": "daily at 9 Asia/Tokyo", "timezone": "Asia/Shanghai"`, "Sat 2000-01-01 02:00 CET"},
			{`"repeat": "cron: 0 9 * * 1-5", "at": "2000-03-24 09:01"`, "Mon 2000-03-27 09:00 CEST"},
			{
				`"repeat": "2h", "at": "0", "id": "", "prompt": "", "timezone": null`,
				"every 2h, next Sat 2000-01-01 03:00 CET",
			},
			{`"at": "tomorrow at 9am"`, "Sun 2000-01-02 09:00 CET"},
			{`"at": "Today 18:30"`, "Sat 2000-01-01 18:30 CET"},
			{`"at": "Monday 9:00"`, "(once, next Mon 2000-01-03 09:00 CET"},
			{`"at": "2000-01-31 3pm"`, "Mon 2000-01-31 15:00 CET"},
			{`"at": "2000-01-31T15:00:00.000"`, "Mon 2000-01-31 15:00 CET"},
			{`"at": "15:00:00"`, "Sat 2000-01-01 15:00 CET"},
			{`"at": "in an hour"`, "Sat 2000-01-01 02:00 CET"},
			{`"at": "2000-03-26 02:30"`, "Sun 2000-03-26 03:00 CEST"},
			{`"at": "2000-10-29 02:30"`, "Sun 2000-10-29 02:30 CEST"},
			{
				`"at": "09:00", "repeat": "daily"`,
				"(every day at 09:00, next Sat 2000-01-01 09:00 CET",
			},
			{`"at": "9am", "repeat": "every day", "timezone": "Asia/Tokyo"`, "(every day at 09:00 Asia/Tokyo,"},
			{
				`"at": "09:00", "repeat": "weekdays"`,
				"(weekdays at 09:00, next Mon 2000-01-03 09:00 CET",
			},
			{`"at": "2000-01-05 18:00", "repeat": "weekly"`, "(wednesdays at 18:00,"},
			{`"at": "2000-01-05 18:00", "repeat": "monthly"`, "(on the 5th of every month at 18:00,"},
			{`"at": "2000-06-05 09:00", "repeat": "every year"`, "next Mon 2000-06-05 09:00 CEST"},
			{`"at": "1h", "repeat": "daily"`, "next Sat 2000-01-01 02:00 CET"},
			{`"at": "every 2h"`, "give it as"},
			{`"at": "daily"`, "give it as"},
			{`"at": "2000-01-31 01:00 Asia/Tokyo"`, "not a time"},
			{`"at": "2000-01-31"`, "not a time"},
			{`"at_seconds": 0, "every_seconds": 7200`, "bad arguments"},
			{`"repeat": "every 5s"`, "at most once a minute"},
			{`"repeat": "cron: 0 0 30 2 *"`, "Error"},
			{`"at": "1999-01-01 10:00"`, "has passed"},
			{`"at": "20"`, "not a time"},
			{`"at": ""`, "not a time"},
			{`"at": "1h", "timezone": "Mars"`, "not a time zone"},
			{`"at": "1h", "prompt": "too"`, "not both"},
		} {
			h.say(owner, fmt.Sprintf(`{"action": "add", "message": "text %d", %s}`, i, c[0]), c[1])
		}
	})
}

func TestAReminderNeedsNoModelAndSurvivesDowntime(t *testing.T) {
	bubble(t, "- Off (every 1m)", obedient, func(_ *testing.T, h *host) {
		h.Config = `"heartbeat": {"enabled": false}, "budget": {"background_tokens_per_day": 0}`
		h.Start()
		h.say(guest, `{"action": "add", "message": "Stretch", "at": "60s"}`, "Scheduled")
		h.say(guest, `{"action": "add", "message": "Call Ann", "at": "1h"}`, "Scheduled")
		h.down(10 * time.Minute)
		h.Expect(guest, "Stretch\n\n(This is late")
		h.down(2 * day)
		h.Expect(guest, "over a day late:\n“Call Ann”")
		h.expectOrders(0)
		h.expectCalls("", 4)
		h.Expect(owner)
	})
}

func TestAJobIsDeliveredOnceAcrossRestarts(t *testing.T) {
	bubble(t, "", obedient, func(_ *testing.T, h *host) {
		h.Start()
		h.say(guest, `{"action": "add", "prompt": "Report", "at": "1m"}`, "Scheduled")
		h.say(owner, `{"action": "add", "prompt": "Report", "repeat": "daily at 22:00"}`, "Scheduled")
		h.wait(90 * time.Second)
		h.down(time.Second)
		h.wait(22 * time.Hour)
		h.down(30 * time.Minute)
		h.wait(time.Hour)
		h.Expect(guest, "report ready")
		h.Expect(owner, "report ready")
		h.expectOrders(1)
	})
}

func TestAJobCannotScheduleItself(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("stretch") && len(r.Results()) == 0 && !slices.Contains(r.ToolNames(), "cron") && !r.Asks("child") {
			return r.Step("", runstest.Call("spawn", "prompt", "child: stretch"))
		}
		return r.Step("NO_REPLY", runstest.Call("cron", "action", "add", "prompt", "stretch", "at", "1m"))
	}
	bubble(t, "", script, func(_ *testing.T, h *host) {
		h.Start()
		h.Say(owner, "Remind me in 1 minute to stretch")
		h.wait(time.Hour)
		h.expectCalls("stretch", 6) // The turn, the job and its child.
		h.expectOrders(0)
	})
}

func TestTheBudgetPostponesAOneOffJob(t *testing.T) {
	bubble(t, "- Check (hourly)", obedient, func(_ *testing.T, h *host) {
		h.Config = `"budget": {"background_tokens_per_day": 0}`
		h.Start()
		h.wait(time.Second)
		h.Expect(owner, "budget")
		h.say(owner, `{"action": "add", "prompt": "Report", "at": "1m"}`, "Scheduled")
		h.wait(30 * time.Hour)
		h.Expect(owner, "budget")
		h.Config = `"heartbeat": {"enabled": false}`
		h.down(0)
		h.wait(time.Hour)
		h.Expect(owner, "runs late", "report ready")
		h.expectCalls("Check", 0)
	})
}

func TestJobsAreTheirOwnChatsBusiness(t *testing.T) {
	bubble(t, "", obedient, func(t *testing.T, h *host) {
		h.Start()
		h.say(owner, `{"action": "add", "prompt": "Private", "repeat": "daily at 9"}`, "Scheduled")
		h.say(guest, `{"action": "add", "message": "Guest's", "repeat": "hourly"}`, "Scheduled")
		id := jobOf(h.expectOrders(2)[0], time.UTC).ID
		for _, ask := range []string{`{"action": "list"}`, "/tasks", "/jobs"} {
			if got := h.say(guest, ask, "Guest's")[0]; strings.Contains(got, "Private") {
				t.Errorf("%s: %q", ask, got)
			}
		}
		h.say(guest, `{"action": "change", "id": "`+id+`", "prompt": "Leak"}`, "no job")
		h.say(guest, "/jobs remove "+id, "no job")

		h.Config = `"agents": {"defaults": {"excluded_tools": ["write_file"]}},
			"channels": {"telegram": {"token": "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0",
				"allow_from": ["1001"]}}`
		h.down(0)
		h.say(owner, `{"action": "change", "id": "`+id+`", "at": "2000-01-05 10:00"}`, "this job repeats")
		h.say(owner, `{"action": "change", "id": "`+id+`", "repeat": "daily at 10", "message": ""}`,
			"next Sat 2000-01-01 10:00 UTC): Private")
		h.wait(2 * time.Hour)
		h.Expect(guest)
		h.Expect(owner, "has ended, as that user is no longer let in")
		tools := h.expectOrders(1)[0].Spec.Rights.Grant.Tools
		if tools.Has("write_file") || tools.Has("cron") || !tools.Has("read_file") {
			t.Errorf("the changed job holds %v", tools)
		}
		h.say(owner, `{"action": "remove", "id": "`+id+`"}`, "Removed")
		h.expectOrders(0)
	})
}

func TestImport(t *testing.T) {
	bubble(t, "", obedient, func(t *testing.T, h *host) {
		h.Config = withResearcher
		h.Start()
		run := func(jobs []Imported, want ...string) {
			got := strings.Split(h.operation("import-jobs", jobs).Text, "\n")
			if !slices.EqualFunc(got, want, strings.Contains) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
		jobs := []Imported{
			{Text: "Mine", When: "cron: 0 9 * * *", Timezone: "Asia/Shanghai", Agent: "researcher"},
			{Text: "Ours", When: "every 2h", To: group},
			{Text: "Theirs", When: "2000-01-01T01:00:00Z", To: guest, Remind: true},
			{Name: "past", Text: "x", When: "1999-01-01T01:00:00Z"},
			{Name: "lost", Text: "x", When: "every 2h", Agent: "nobody"},
		}
		run(jobs, "added: 3. Already there: 0", "“past”", "“lost”")
		run(jobs[:3], "added: 0. Already there: 3")
		if slices.ContainsFunc(h.expectOrders(3)[1:], func(p store.Order) bool {
			return p.Spec.Rights.Grant.Tools.Has("exec") || p.Spec.Rights.Grant.Workspace == h.Home.Workspace()
		}) {
			t.Error("a job for others has the owner's rights")
		}
		h.wait(3 * time.Hour)
		h.Expect(owner, "report ready")
		h.Expect(group, "report ready")
		h.Expect(guest, "Theirs")

		h.Config = ""
		h.down(0)
		h.wait(2 * day)
		h.Expect(owner, `there is no agent "researcher"`)

		jobs = nil
		for i := range maxJobsPerChat + 1 {
			jobs = append(jobs, Imported{Text: fmt.Sprint(i), When: "every 9d", To: owner})
		}
		run(jobs, "added: 100", "the limit")
	})
}

func TestResumingAnEndedJobExposesTheRunHoweverItIsNamed(t *testing.T) {
	for _, spelling := range []string{"abc", "ABC", " abc ", "job:abc"} {
		bubble(t, "", obedient, func(t *testing.T, h *host) {
			h.Start()
			h.say(owner, `{"action": "add", "prompt": "Obey", "repeat": "6h"}`, "Scheduled")
			ended := h.expectOrders(1)[0]
			ended.Origin, ended.Spec.Exposure = store.JobPrefix+"abc", "a page"
			ended.Ended, ended.Gone = true, true
			if err := h.Store.Write(func(tx *store.Tx) error { return tx.SaveOrder(ended) }); err != nil {
				t.Fatal(err)
			}
			h.say(owner, fmt.Sprintf(`{"action": "resume", "id": %q}`, spelling), "Resumed")
			roots, err := h.Store.LatestRoots(2) // The job has started again since.
			if err != nil || roots[1].Kind != store.Turn || roots[1].Exposure != "a page" {
				t.Errorf("by %q, the run has read the job unmarked: %v", spelling, err)
			}
		})
	}
}
