package sandbox

import (
	"math"
	"os"
	"strconv"
	"strings"
)

// This file reads what a command's processes use from /proc. Where there is none, as on macOS, it finds no process.

type process struct {
	pid, parent int
	// resident is in bytes.
	resident int64
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// listProcesses returns the ids of all the machine's processes.
func listProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// readProcess returns false if the process has gone.
func readProcess(pid int) (process, bool) {
	const parentField, residentField = 1, 21 // Counted from the state, which follows the name.
	stat, _ := os.ReadFile(procPath(pid, "stat"))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= residentField {
		return process{}, false
	}
	parent, _ := strconv.Atoi(fields[parentField])
	pages, _ := strconv.ParseInt(fields[residentField], 10, 64)
	return process{pid, parent, pages * int64(os.Getpagesize())}, true
}

// processTree finds the supervisor's descendants. None can leave the tree, because the supervisor adopts orphans.
type processTree struct {
	// ours says of each process at the last scan whether it is a descendant. The others need not be read again.
	ours map[int]bool
}

func (t *processTree) scan() (found processes) {
	ours := map[int]bool{0: false, os.Getpid(): true}
	read := map[int]process{}
	for _, pid := range listProcesses() {
		if was, known := t.ours[pid]; known && !was {
			ours[pid] = false
		} else if p, alive := readProcess(pid); alive && pid != os.Getpid() {
			read[pid] = p
		}
	}
	// A process whose parent ended during the scan stays undecided until the next one.
	var decide func(pid int)
	decide = func(pid int) {
		p, pending := read[pid]
		if !pending {
			return
		}
		delete(read, pid)
		decide(p.parent)
		descends, decided := ours[p.parent]
		if decided {
			ours[pid] = descends
		}
		if !descends {
			return
		}
		found = append(found, p)
		if !t.ours[pid] {
			// If memory runs out before the limit is reached, the kernel is to kill the command and not the daemon.
			_ = os.WriteFile(procPath(pid, "oom_score_adj"), []byte("1000"), 0)
		}
	}
	for pid := range read {
		decide(pid)
	}
	t.ours = ours
	return found
}

type processes []process

// resident is cheap to get, but counts a shared page once for each process.
func (all processes) resident() (bytes int64) {
	for _, p := range all {
		bytes += p.resident
	}
	return bytes
}

// proportional counts a shared page once, and leaves out mapped files, which the kernel can drop.
func (all processes) proportional() (bytes int64) {
	for _, p := range all {
		if values := readValues(p.pid, "smaps_rollup"); values["Pss_Anon"] > 0 {
			bytes += (values["Pss_Anon"] + values["Pss_Shmem"]) << 10
		} else if now, alive := readProcess(p.pid); alive {
			bytes += now.resident
		}
	}
	return bytes
}

// written is at least what the processes, and the children that they have waited for, have written to files.
func (all processes) written() (bytes int64) {
	for _, p := range all {
		values := readValues(p.pid, "io")
		if now, alive := readProcess(p.pid); len(values) == 0 && alive && now.resident > 0 {
			return math.MaxInt64 // The kernel does not say.
		}
		bytes += max(values["wchar"], values["write_bytes"])
	}
	return bytes
}

// readValues parses a file whose lines are "name: number".
func readValues(pid int, name string) map[string]int64 {
	text, _ := os.ReadFile(procPath(pid, name))
	values := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			values[strings.TrimSuffix(fields[0], ":")], _ = strconv.ParseInt(fields[1], 10, 64)
		}
	}
	return values
}
