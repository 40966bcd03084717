package shell

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

func textOf(t *testing.T, tool agent.Tool, args arguments) string {
	t.Helper()
	raw, _ := json.Marshal(args)
	result, err := tool.Run(t.Context(), raw)
	if err != nil {
		t.Fatal(err)
	}
	return result.Text
}

func TestTheBackgroundHasALimitOfItsOwn(t *testing.T) {
	var p tool.Process
	grant := newGrant(t, sandbox.ApproveNever)
	grant.ExecTimeout = time.Millisecond
	host := Host{BackgroundTimeout: time.Hour, Start: func(_ context.Context, started tool.Process) agent.Result {
		p = started
		return agent.Text(p.Note)
	}}
	tool := host.Tool(sandbox.New(), grant, Network{})
	if got := textOf(t, tool, arguments{Command: "sleep 5"}); !strings.Contains(got, "set background to true") {
		t.Error(got)
	}
	long := arguments{Command: "sleep 0.1; seq 9999", Background: true, Timeout: 1e5}
	got := textOf(t, tool, long)
	if !strings.Contains(got, "lowered to 1h0m0s, the most that tools.background.timeout") {
		t.Error(got)
	}
	result, err := p.Run(t.Context())
	if err != nil ||
		!strings.Contains(result.Text, "9999\n") ||
		!strings.Contains(result.Text, "[Exit code 0.]") ||
		!strings.HasSuffix(p.Output(), "\n9999\n") ||
		len(p.Output()) > latestOutput+10 {
		t.Errorf("got %v, with %d bytes of latest output", err, len(p.Output()))
	}
}

func TestOnlyEqualRightsShareACache(t *testing.T) {
	root, wide := t.TempDir(), newGrant(t, sandbox.ApproveNever)
	wide.ExecTimeout = time.Minute
	box, own := sandbox.New(root), CacheFor(root, wide, false)
	run := func(grant sandbox.Grant, guarded bool, command string) string {
		execTool := Host{Cache: CacheFor(root, grant, guarded)}.Tool(box, grant, Network{})
		return textOf(t, execTool, arguments{Command: command})
	}
	run(wide, false, `echo wide > "$XDG_CACHE_HOME/f"`)
	narrow := wide
	narrow.DenyPatterns = []string{"^reboot"}
	run(narrow, false, `echo narrow > "$XDG_CACHE_HOME/f"`)
	run(wide, true, `echo guarded > "$XDG_CACHE_HOME/f"`)
	if box.Confines() {
		run(narrow, false, "echo narrow > "+own+"/f")
	}
	if got := run(wide, false, `cat "$XDG_CACHE_HOME/f"`); got != "wide" {
		t.Error(got)
	}
}

func TestWhatConfinementBreaksIsMendedOrExplained(t *testing.T) {
	box, grant := sandbox.New(), newGrant(t, sandbox.ApproveNever)
	grant.ExecTimeout = 2 * time.Minute
	if !box.Confines() {
		t.Skip("commands are not confined here")
	}
	for command, want := range map[string]string{
		`cat ~/.config/tides/key`:                           "~ is the workspace",
		`tmux -S "$TMPDIR/t.sock" new-session -d "sleep 1"`: "have no terminal",
		`script -qc true /dev/null`:                         "have no terminal",
		`cat /proc/self/status`:                             "details of processes",
		`cp -a /bin/sh copy && echo copied`:                 "copied",
		`java -XshowSettings:properties -version 2>&1 | grep -c "java.io.tmpdir = $TMPDIR" | sed s/1/own/`: "own",
	} {
		if _, err := exec.LookPath(strings.Fields(command)[0]); err != nil {
			continue
		}
		got := textOf(t, Host{}.Tool(box, grant, Network{}), arguments{Command: command})
		if !strings.Contains(got, want) {
			t.Errorf("%s: no %q in %s", command, want, got)
		}
	}
}
