package e2e

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

var soakRuns = flag.Int("runs", 1000, "how many runs TestSoak makes; from 10000, memory has to be flat too")

const (
	soakStages = 5
	// A tree is a turn, the child that it spawns, and that child's children.
	leavesPerTree = 48
	runsPerTree   = leavesPerTree + 2
	soakUsers     = 10
	treesAtOnce   = 4
)

// footprint is what the daemon holds once it is idle and has pruned. Sizes are in KiB.
type footprint struct{ memory, goroutines, descriptors, stored, file int64 }

// After each fifth of the runs, the daemon is measured once it is idle and has pruned. The margins are far
// below one for each run.
func TestSoak(t *testing.T) {
	t.Parallel()
	var leaves atomic.Int64
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		return growTree(req, &leaves)
	}, newTelegram(t), newDiscord(t))
	for _, p := range v.platforms {
		var users []int64
		for i := range int64(soakUsers) {
			users = append(users, p.owner()+i)
		}
		v.channel(p)["allow_from"] = users
	}
	v.config["routes"] = []object{{"channel": "telegram", "agent": "main"}, {"channel": "discord", "agent": "main"}}
	v.config["retention"] = object{"traces": "1s", "history": "1s"}
	v.config["budget"] = object{"background_tokens_per_day": int64(1) << 50, "guest_tokens_per_day": int64(1) << 50}
	v.write("notes.txt", strings.Repeat("A line of notes.\n", 50))
	v.start()

	began, trees := time.Now(), int64(0)
	users := newRandom().Perm(soakUsers)
	var stages []footprint
	for stage := range soakStages {
		for ; trees*runsPerTree < int64(*soakRuns*(stage+1)/soakStages); trees++ {
			v.await("room in the queue", func() bool { return leaves.Load() >= (trees-treesAtOnce+1)*leavesPerTree })
			p := v.platforms[trees%2]
			p.post(message{from: p.owner() + int64(users[trees/2%soakUsers]), text: "plant a tree"})
			v.llm.Forget()
		}
		v.await("the trees to be done", func() bool { return leaves.Load() >= trees*leavesPerTree && v.idle() })
		v.await("pruning", func() bool {
			return len(v.query(`SELECT id FROM runs UNION ALL SELECT run FROM steps LIMIT 1`)) == 0
		})
		f := v.footprint()
		stages = append(stages, f)
		t.Logf("%6d runs in %4.0f s: %d KiB resident, %d goroutines, %d descriptors, %d KiB stored in a file of %d",
			v.runsMade(), time.Since(began).Seconds(), f.memory, f.goroutines, f.descriptors, f.stored, f.file)
	}
	if made := v.runsMade(); made != trees*runsPerTree {
		t.Errorf("%d runs were made, want %d", made, trees*runsPerTree)
	}
	wantNotIn(t, "the log", v.output(), "run failed")

	// The margins leave room for pooled connections and for chats that first spoke later, and are far below
	// one for each run.
	first, last := stages[0], stages[soakStages-1]
	if last.goroutines > first.goroutines+120 || last.descriptors > first.descriptors+60 ||
		last.stored > first.stored+64+trees/5 {
		t.Errorf("grew from %+v to %+v", first, last)
	}
	if *soakRuns >= 10_000 && last.memory > first.memory*5/4 {
		t.Errorf("memory grew from %d to %d KiB", first.memory, last.memory)
	}
}

// growTree has a turn spawn one child, which spawns the leaves. Some of those read a file, and none says anything.
func growTree(req fakellm.Request, leaves *atomic.Int64) fakellm.Reply {
	switch stepped := len(req.Results()) > 0; {
	case req.Asks("plant a tree") && stepped:
		return fakellm.Reply{Text: "Planted."}
	case req.Asks("plant a tree"):
		return call("spawn", object{"prompt": "be a trunk"})
	case req.Asks("be a trunk") && !stepped:
		var reply fakellm.Reply
		for i := range leavesPerTree {
			reply.Calls = append(reply.Calls, fakellm.Call{
				Tool: "spawn",
				Args: object{"prompt": fmt.Sprint("be a leaf of kind ", i%8)},
			})
		}
		return reply
	case req.Asks("kind 0") && !stepped:
		return call("read_file", object{"path": "notes.txt"})
	case req.Asks("be a leaf"):
		leaves.Add(1)
	}
	return fakellm.Reply{Text: "NO_REPLY"}
}

// runsMade counts pruned runs too.
func (v *vigil) runsMade() int64 {
	return number(v.query(`SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'runs'`)[0])
}

func (v *vigil) footprint() footprint {
	proc := fmt.Sprint("/proc/", v.cmd.Process.Pid)
	status, err := os.ReadFile(proc + "/status")
	must(v.t, err)
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	descriptors, err := os.ReadDir(proc + "/fd")
	must(v.t, err)
	kib := func(pages string) int64 {
		return number(v.query(`SELECT (` + pages + `) * page_size / 1024 FROM pragma_page_count, ` +
			`pragma_freelist_count, pragma_page_size`)[0])
	}
	return footprint{
		memory:      number(strings.Fields(resident)[0]),
		goroutines:  int64(v.status().Goroutines),
		descriptors: int64(len(descriptors)),
		stored:      kib("page_count - freelist_count"),
		file:        kib("page_count"),
	}
}
