package schedule

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/tool/mail"
)

// edited is a task as a test of edits knows it.
type edited struct{ words, options, id, origin string }

func TestAnOrderKeepsWhatItHasThroughAnyEdit(t *testing.T) {
	options := []string{"daily at 9", "every 5d", "mondays at 8", "on: ci", "daily at 9, to: telegram:-200"}
	for seed := range uint64(3) {
		bubble(t, "", answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
			random := rand.New(rand.NewPCG(seed, 24))
			word := func() string { return fmt.Sprintf("%x", random.Uint32()) }
			sentence := func() string { return strings.Join([]string{word(), word(), word(), word()}, " ") }
			h.Config = withHooks
			h.Start()
			h.wait(time.Second)
			var tasks []*edited
			used := map[string]bool{}
			for range 25 {
				fresh := &edited{words: sentence(), options: options[random.IntN(len(options))]}
				i, edit := random.IntN(max(1, len(tasks))), random.IntN(7)
				switch {
				case len(tasks) < 2 || edit == 0:
					tasks = slices.Insert(tasks, i, fresh)
				case edit == 1:
					fresh.options = tasks[i].options
					if fresh.options == "on: ci" { // In one save, that would be the same listener in new words.
						fresh.options = options[0]
					}
					tasks[i] = fresh
				case edit == 2:
					tasks[i].options = fresh.options
				case edit == 3:
					tasks[i].words = tasks[i].words[strings.Index(tasks[i].words, " ")+1:] + " " + word()
					tasks[i].options = fresh.options
				case edit == 4:
					random.Shuffle(len(tasks), func(x, y int) { tasks[x], tasks[y] = tasks[y], tasks[x] })
				case edit == 5:
					h.operation("order", Request{Action: "change", ID: tasks[i].id, Prompt: fresh.words})
					tasks[i].words = fresh.words
				default:
					h.down(0)
				}
				var file string
				for _, task := range tasks {
					file += "- " + task.words + " (" + task.options + ")\n"
				}
				h.edit(file)
				h.wait(3 * time.Minute)
				for _, task := range tasks {
					h.checkIdentity(task, used)
				}
			}
		})
	}
}

// checkIdentity gives a new task a skip and a cursor, and looks for them in one that it has seen.
func (h *host) checkIdentity(task *edited, used map[string]bool) {
	h.t.Helper()
	o := h.standing(task.words)
	cursor, _ := store.MailCursors.Get(h.Store.Reader, o.Origin)
	isSkipped := slices.ContainsFunc(o.Planned, func(p Planned) bool { return p.Skip })
	if task.id != "" {
		if o.ID != task.id || o.Origin != task.origin || cursor != task.id || !isSkipped {
			h.t.Fatalf("%+v has become %+v, with the cursor %q", task, o, cursor)
		}
		return
	}
	if used[o.ID] || used[o.Origin] || cursor != "" || isSkipped {
		h.t.Fatalf("the new %+v has inherited %+v", task, o)
	}
	task.id, task.origin = o.ID, o.Origin
	used[o.ID], used[o.Origin] = true, true
	h.command("tasks", "skip "+o.ID+" from 2000-03-01 to 2000-03-02")
	if err := h.Store.Write(func(tx *store.Tx) error { return store.MailCursors.Set(tx, o.Origin, o.ID) }); err != nil {
		h.t.Fatal(err)
	}
}

// An editor that saves in two steps leaves the file empty for a moment.
func TestAnOrderKeepsWhatItHasThroughAHalfSavedFile(t *testing.T) {
	for name, meanwhile := range map[string]func(h *host, stored version){
		"a command has just stored the file": func(h *host, stored version) { h.scheduler.vouchFor(stored) },
		"the page saves another file":        func(h *host, _ version) { h.scheduler.Saved([]byte("Be brief.")) },
		"the config is reloaded": func(h *host, _ version) {
			h.Reload(h.Config)
			h.scheduler.Wake()
		},
		"all tasks are to run now": func(h *host, _ version) {
			_ = h.Store.Write(func(tx *store.Tx) error {
				_, err := h.scheduler.RunNow(Call{Tx: tx, Config: h.Setup.Config}, "")
				return err
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			const before = "- Water the plants on the balcony (daily at 9)"
			bubble(t, before, answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
				h.Start()
				h.wait(time.Second)
				task, used := &edited{words: "Water the plants on the balcony"}, map[string]bool{}
				h.checkIdentity(task, used)
				h.wait(10 * time.Second)
				h.edit("")
				meanwhile(h, version{text: before})
				h.wait(time.Millisecond)
				task.words = "Water all plants on the balcony"
				h.edit("- " + task.words + " (daily at 9)")
				h.wait(3 * time.Minute)
				h.checkIdentity(task, used)
			})
		})
	}
}

func TestAnEventOutlastsAHalfSavedFile(t *testing.T) {
	withEvents(t, "- Explain (on: ci)", answer("Explained."), func(_ *testing.T, h *host) {
		h.wait(time.Second)
		h.edit("")
		h.post("", "the linker")
		h.edit("- Explain (on: ci)")
		h.wait(3 * time.Minute)
		h.Expect(owner, "Explained.")
	})
}

func TestAnEventOutlastsNewOptions(t *testing.T) {
	withEvents(t, "- Explain (on: ci, paused)", answer("Explained."), func(_ *testing.T, h *host) {
		h.post("", "the linker")
		h.wait(time.Minute)
		h.edit("- Say why (on: ci, paused)")
		h.wait(3 * time.Minute)
		h.edit("- Say why (on: ci, to: telegram:-200)")
		h.wait(3 * time.Minute)
		h.Expect(group, "Explained.")
		h.expectCalls("the linker", 1)
	})
}

func TestManyEventsAreAllGivenWhole(t *testing.T) {
	withEvents(t, "- Explain (on: ci)", answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
		body := func(i int) string { return fmt.Sprint("event ", i, strings.Repeat("x", 1800), i) }
		for i := range 121 {
			h.post("", body(i))
		}
		h.wait(time.Minute)
		for i := range 121 {
			h.expectCalls(body(i), 1)
		}
	})
}

func TestAFailureIsChargedToTheOrderThatFailed(t *testing.T) {
	for name, broken := range map[string]func(request) reply{
		"its child": func(r request) reply {
			return r.Step("HEARTBEAT_OK", runstest.Call("spawn", "prompt", "compare fares, child"))
		},
		"the shared run": func(request) reply { return calling(runstest.Call("list_dir", "path", ".")) },
	} {
		t.Run(name, func(t *testing.T) {
			script := func(r request) reply {
				switch {
				case r.Asks("child"):
					return reply{Err: errors.New("overloaded")}
				case r.Asks("Compare fares"):
					return broken(r)
				}
				return reply{Text: "HEARTBEAT_OK"}
			}
			bubble(t, "- Water the ferns\n- Compare fares", script, func(t *testing.T, h *host) {
				h.Start()
				h.wait(2 * time.Hour)
				orders := h.expectOrders(2)
				faults, err := h.Store.Faults()
				if err != nil || orders[0].Failures > 0 || len(faults) != 1 || faults[0].Origin != orders[1].Origin {
					t.Errorf("the faults are %v, and the orders %+v: %v", faults, orders, err)
				}
			})
		})
	}
}

func TestAClockThatIsWrongForAWhileDestroysNothing(t *testing.T) {
	const file = "- Pills (daily at 8, remind)\n- Ferns (daily at 9, remind, until 2000-01-03)\n" +
		"- Dentist (on 2 January 2000 at 10:00, remind)"
	for _, skew := range []time.Duration{365 * day, 30 * day, 34 * time.Hour, -365 * day} {
		t.Run(skew.String(), func(t *testing.T) {
			bubble(t, file, obedient, func(_ *testing.T, h *host) {
				h.Start()
				h.say(owner, `{"action": "add", "message": "Call Ann", "at": "2000-01-02 07:00"}`, "Scheduled")
				h.wait(time.Hour)
				h.skew.Store(int64(skew))
				h.wait(2 * time.Minute)
				h.Chat.Take(owner)
				h.skew.Store(0)
				h.wait(2 * day)
				h.Expect(owner, "Pills", "Ferns", "Call Ann", "Pills", "Ferns", "Dentist")
			})
		})
	}
}

func TestTheTasksOfAStoredBatchTakeItOver(t *testing.T) {
	const tasks = "- One (every 3h, watch: https://feed.invalid/)\n- Two (every 3h, watch: https://feed.invalid/)"
	bubble(t, "", answer("changed"), func(t *testing.T, h *host) {
		page := "old"
		h.options.Fetch = serve(func() string { return page })
		h.Start()
		h.wait(time.Hour)
		origin, due := taskPrefix+file.Digest("every 3h, watch: https://feed.invalid/"), time.Now().Add(time.Hour)
		err := h.Store.Write(func(tx *store.Tx) error {
			batch := store.Order{Origin: origin, Basis: "every 3h", Planned: time.Now(), Due: due, Wake: due}
			return errors.Join(tx.SaveOrder(batch), tx.OfferWatched(origin, "old\n"), tx.AcceptWatched(origin),
				tx.AddReport(origin, "said before", ""))
		})
		if err != nil {
			t.Fatal(err)
		}
		h.Stop()
		h.edit(tasks)
		h.Start()
		h.wait(2 * time.Hour)
		h.expectCalls("", 0)
		h.Stop()
		page = "new"
		h.down(0)
		h.wait(3 * time.Hour)
		if call := h.expectCalls("", 1)[0]; !call.Asks("One") || !call.Asks("Two") || !call.Asks("said before") {
			t.Errorf("got %q", call.Prompt())
		}
		h.expectOrders(2)
	})
}

func TestMailWakesAnOrderAtOnce(t *testing.T) {
	const file = "- Landlord (watch: mail from ann@example.com)\n- Digest (daily at 18:00, watch: mail)"
	bubble(t, file, answer("She wrote."), func(t *testing.T, h *host) {
		var count atomic.Int64
		arrivals := make(chan struct{})
		h.Config = withMail
		h.options.NewMail = func(_ context.Context, position string, filter mail.Filter) (string, string, error) {
			next := fmt.Sprint(count.Load())
			if position != "" && next != position && filter.From == "ann@example.com" {
				return "Mail " + next, next, nil
			}
			return "", next, nil
		}
		h.options.AwaitMail = func(ctx context.Context, arrived func(), _ func(error)) {
			for {
				select {
				case <-arrivals:
					arrived()
				case <-ctx.Done():
					return
				}
			}
		}
		h.Start()
		h.wait(10 * time.Minute)
		count.Add(1)
		arrivals <- struct{}{}
		h.wait(time.Second)
		h.Expect(owner, "She wrote.")
		if digest := h.standing("Digest"); len(digest.Results) > 0 {
			t.Errorf("the digest has looked early: %v", digest.Results)
		}
	})
}
