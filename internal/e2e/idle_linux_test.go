package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// idleTime covers all that recurs in an idle daemon, down to the collection that Go forces.
const idleTime = 2 * time.Minute

// measureIdle counts how often any thread wakes while Telegram is polled and a task waits for its time.
// It then times an edit of HEARTBEAT.md.
func measureIdle(m measured) {
	edit := func(text string) {
		must(m.b, os.WriteFile(filepath.Join(m.home.Workspace(), "HEARTBEAT.md"), []byte(text), 0o600))
	}
	edit("- Water the plants (every 12h)\n")
	m.telegram.Say(firstUser, "ping")
	time.Sleep(idleTime + 10*time.Second) // What follows a start, such as the first backup, is over by then.

	before := m.contextSwitches()
	time.Sleep(idleTime)
	m.b.ReportMetric(float64(m.contextSwitches()-before)/idleTime.Seconds(), "wakes/s")

	edited := time.Now()
	edit("- Feed the cat (every 1s)\n")
	m.awaitRequest("Feed the cat")
	m.b.ReportMetric(time.Since(edited).Seconds(), "edit-s")
}

// awaitRequest waits until the model has been asked something that holds the text.
func (m measured) awaitRequest(text string) {
	began := time.Now()
	for !slices.ContainsFunc(m.llm.Requests(), func(r fakellm.Request) bool { return r.Asks(text) }) {
		if time.Since(began) > patience {
			m.b.Fatalf("the model was never asked about %q", text)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// contextSwitches adds up those of all the process's threads, voluntary or not.
func (m measured) contextSwitches() (sum int) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", m.cmd.Process.Pid))
	for _, thread := range threads {
		status, err := os.ReadFile(thread)
		must(m.b, err)
		for _, field := range strings.Split(string(status), "ctxt_switches:")[1:] {
			var n int
			if _, err := fmt.Sscan(field, &n); err != nil {
				m.b.Fatal(err)
			}
			sum += n
		}
	}
	return sum
}
