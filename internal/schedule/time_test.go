package schedule

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestLateAndMissed(t *testing.T) {
	const orders = "- Digest (daily at 8)\n- Bins (sundays at 7, remind)"
	bubble(t, orders, answer("the digest"), func(t *testing.T, h *host) {
		h.Start()
		h.wait(time.Hour)
		h.down(9 * time.Hour)
		h.Expect(owner, "runs late: it was due Sat 2000-01-01 08:00", "the digest")
		h.down(3 * day)
		got := strings.Join(h.Chat.Take(owner), "\n")
		for _, want := range []string{
			"it was due Tue 2000-01-04 08:00",
			"“Bins”, due Sun 2000-01-02 07:00 UTC\n",
			"“Digest”, due Sun 2000-01-02 08:00 UTC and later",
		} {
			if !strings.Contains(got, want) {
				t.Errorf("%q lacks %q", got, want)
			}
		}
		h.expectCalls("This run is late", 2)
	})
}

func TestOnlyAnIntervalOfADayOrMoreSaysThatItIsLate(t *testing.T) {
	bubble(t, "- Digest (daily)\n- Check (every 15m)", answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
		h.Start()
		h.wait(20 * time.Hour)
		h.down(17 * time.Hour)
		h.Expect(owner, "“Digest” runs late: it was due Sun 2000-01-02 08:00")
		h.expectCalls("This run is late", 2)
	})
}

func TestASuspendAndAClockSetBack(t *testing.T) {
	bubble(t, "- Pills (daily at 8, remind)\n- Check (every 5h)", answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
		h.Start()
		h.wait(time.Second)
		h.skew.Store(int64(9 * time.Hour))
		h.wait(time.Minute)
		h.Expect(owner, "late")
		h.expectCalls("Check", 2)
		h.skew.Store(int64(-365 * day))
		h.wait(9 * time.Hour)
		h.Expect(owner, "Pills") // Not a year's wait.
		h.expectCalls("Check", 3)
		h.skew.Add(int64(-2 * time.Hour))
		h.wait(3 * time.Hour)
		h.Expect(owner) // 08:00 came round again.
	})
}

func TestAWatchedFileIsSeldomReadAndNothingIsMissed(t *testing.T) {
	bubble(t, "- Pills (daily at 8, remind)", answer("HEARTBEAT_OK"), func(t *testing.T, h *host) {
		var looks atomic.Int64
		edited := make(chan struct{}, 1)
		h.options.Poll = 0
		h.options.Watch = func(string) <-chan struct{} {
			looks.Add(1)
			return edited
		}
		h.Start()
		h.wait(time.Hour)
		if n := looks.Load(); n > 65 {
			t.Errorf("%d looks in an hour", n)
		}

		h.skew.Store(int64(9 * time.Hour))
		h.wait(time.Minute)
		h.Expect(owner, "late")

		h.edit("- Check (every 5h)")
		edited <- struct{}{}
		h.wait(5 * time.Second)
		h.expectCalls("Check", 1)

		h.edit("- Unannounced (every 5h)")
		h.wait(65 * time.Second)
		h.expectCalls("Unannounced", 1)
	})
}

func TestALateRunWaitsForItsHours(t *testing.T) {
	bubble(t, "- Check (every 15m, between 00:00 and 06:00)", answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
		h.Start()
		h.wait(time.Hour)
		h.down(6 * time.Hour)
		h.wait(16 * time.Hour)
		h.expectCalls("Check", 5)
		h.wait(time.Hour)
		h.expectCalls("Check", 6)
	})
}

// 02:30 is skipped on 26 March and repeated on 29 October.
// The instants are written out, not taken from the schedule's code.
func TestAYearFiresEveryInstantOnceOrReportsIt(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	odd := map[string]time.Time{
		"03-26": time.Date(2000, 3, 26, 1, 0, 0, 0, time.UTC),
		"10-29": time.Date(2000, 10, 29, 0, 30, 0, 0, time.UTC),
	}
	const orders = "- Night (daily at 02:30, remind)\n- Report (sundays at 9am)"
	bubble(t, orders, answer("Report done"), func(_ *testing.T, h *host) {
		h.Config, h.options.Poll = `"timezone": "Europe/Berlin"`, day
		h.Start()
		random, outages := rand.New(rand.NewPCG(1, 2)), [][2]time.Time{}
		for time.Now().Year() == 2000 {
			h.wait(time.Duration(random.Int64N(int64(20*day/time.Second))) * time.Second)
			from := time.Now()
			h.down(time.Duration(random.Int64N([]int64{60, 86400, 4 * 86400}[random.IntN(3)])) * time.Second)
			outages = append(outages, [2]time.Time{from, time.Now().Add(-time.Second)})
		}
		var nights, sundays []time.Time
		night := func(day int) time.Time { return time.Date(2000, 1, day, 2, 30, 0, 0, berlin) }
		for date := night(1); date.Before(time.Now()); date = night(len(nights) + 1) {
			if instant, ok := odd[date.Format("01-02")]; ok {
				date = instant.In(berlin)
			}
			nights = append(nights, date)
			nine := time.Date(date.Year(), date.Month(), date.Day(), 9, 0, 0, 0, berlin)
			if date.Weekday() == time.Sunday && nine.Before(time.Now()) {
				sundays = append(sundays, nine)
			}
		}
		h.accountFor("Night", "Night", nights, outages)
		h.accountFor("Report", "Report done", sundays, outages)
	})
}

// accountFor matches an order's messages one to one with its instants.
// Each comes on time, comes at the end of an outage, or is named as missed.
func (h *host) accountFor(task, message string, instants []time.Time, outages [][2]time.Time) {
	h.t.Helper()
	var want, got []int64
	var wantMissed, gotMissed []string
	var reported time.Time
	for _, at := range instants {
		end := at
		i := slices.IndexFunc(outages, func(o [2]time.Time) bool { return at.After(o[0]) && at.Before(o[1]) })
		if i >= 0 {
			end = outages[i][1]
		}
		if end.Sub(at) <= day {
			want = append(want, end.Unix())
		} else if end != reported {
			wantMissed, reported = append(wantMissed, at.Format(localLayout)), end
		}
	}
	for _, shown := range h.Chat.All("send") {
		if strings.HasPrefix(shown.Piece, message) {
			got = append(got, shown.At.Unix())
		}
		if _, rest, ok := strings.Cut(shown.Piece, task+"”, due "); ok {
			line, _, _ := strings.Cut(rest, "\n")
			gotMissed = append(gotMissed, strings.TrimSuffix(line, " and later"))
		}
	}
	if !slices.Equal(got, want) || !slices.Equal(gotMissed, wantMissed) || len(wantMissed) == 0 {
		h.t.Errorf("%s ran at\n%v, want\n%v; missed\n%v, want\n%v", task, got, want, gotMissed, wantMissed)
	}
}
