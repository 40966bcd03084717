package sandbox

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestACommandThatPassesALimitIsEnded(t *testing.T) {
	const hold = `(x=$(head -c 12000000 /dev/zero | tr '\0' x); sleep 30; echo ${#x}) & `
	for setting, c := range map[string]struct {
		limits Limits
		script string
	}{
		"memory_mib": {Limits{MemoryMiB: 40}, strings.Repeat(hold, 5)},
		"processes":  {Limits{Processes: 10}, "for i in {1..20}; do (setsid sleep 30 &); done"},
		"disk_mib":   {Limits{DiskMiB: 4}, "for i in {1..64}; do head -c 1M /dev/zero > $i; done"},
	} {
		t.Run(setting, func(t *testing.T) {
			h := newHome(t)
			h.grant.Limits = c.limits
			out := h.run("(setsid sleep 30 & echo $!)\n" + c.script + "\nsleep 30")
			if !strings.Contains(out.Exceeded, "(tools.exec."+setting+")") || out.ExitCode == 0 {
				t.Fatalf("got %+v", out)
			}
			detached, err := strconv.Atoi(strings.TrimSpace(out.Text))
			if err != nil || syscall.Kill(detached, 0) == nil {
				t.Errorf("process %s lives on: %v", out.Text, err)
			}
		})
	}
}

func TestSharedMemoryCountsOnce(t *testing.T) {
	h := newHome(t)
	h.grant.Limits = Limits{MemoryMiB: 100}
	h.works(`x=$(head -c 10000000 /dev/zero | tr '\0' x); for i in {1..20}; do (sleep 0.5; :) & done; wait`, "")
}

func TestACommandIsNotChargedForOtherProcesses(t *testing.T) {
	other := exec.CommandContext(t.Context(), "sleep", "30")
	h := newHome(t)
	h.must(other.Start())
	t.Cleanup(func() { _ = other.Wait() })
	var tree processTree
	if found := tree.scan(); len(found) != 1 || found[0].pid != other.Process.Pid {
		t.Errorf("the test's own descendants are %+v", found)
	}
	h.grant.Limits = Limits{Processes: 2}
	h.works("sleep 0.3", "")
}

func TestLimitsOnlyNarrow(t *testing.T) {
	config := Grant{Limits: Limits{MemoryMiB: 100, Processes: 10, DiskMiB: 50}}
	if got := Narrow(config, Grant{}).Limits; got != config.Limits || !config.Covers(Grant{}) {
		t.Errorf("a grant that was stored without limits gets %+v", got)
	}
	got := Narrow(Grant{Limits: Limits{MemoryMiB: 200, Processes: 5}}, config)
	if got.Limits != (Limits{MemoryMiB: 100, Processes: 5, DiskMiB: 50}) || got.Covers(config) || !config.Covers(got) {
		t.Errorf("got %+v", got.Limits)
	}
}

func TestAQuickCommandThatPassesTheDiskLimitIsTold(t *testing.T) {
	h := newHome(t)
	h.grant.Limits = Limits{DiskMiB: 1}
	if out := h.run("head -c 30000000 /dev/zero > big"); !strings.Contains(out.Exceeded, "disk_mib") {
		t.Errorf("got %+v", out)
	}
	h.works("echo small > small", "")
}
