package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// processTree lists some processes and their living descendants.
func processTree(roots []int) []int {
	pids := slices.Clone(roots)
	for i := 0; i < len(pids); i++ {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pids[i]))
		for _, list := range lists {
			text, _ := os.ReadFile(list) // A thread that has ended has none.
			for word := range strings.FieldsSeq(string(text)) {
				pid, _ := strconv.Atoi(word)
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// treeCPU is the user and system time of some processes and of all their descendants. The kernel tells that of
// the ended ones only in ticks of 10 ms, so short runs have to be repeated.
func treeCPU(roots []int) (total time.Duration) {
	for _, pid := range processTree(roots) {
		var own unix.Timespec
		clock := int32(^pid<<3 | 2) // As clock_getcpuclockid makes it.
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil || unix.ClockGettime(clock, &own) != nil {
			continue
		}
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		total += time.Duration(own.Nano()) + time.Duration(user+system)*10*time.Millisecond
	}
	return total
}

// memoryWatch samples the resident memory of some processes and their descendants. Pages of files count only for the
// process that has the most of them, as these processes mostly share one binary.
type memoryWatch struct {
	mu      sync.Mutex
	roots   []int
	peakKiB int
	ticker  *time.Ticker
	stopped chan struct{}
}

func watchMemory(roots []int) *memoryWatch {
	w := &memoryWatch{roots: slices.Clone(roots), stopped: make(chan struct{})}
	w.ticker = time.NewTicker(5 * time.Millisecond)
	go func() {
		for {
			select {
			case <-w.ticker.C:
				w.sample()
			case <-w.stopped:
				return
			}
		}
	}()
	return w
}

func (w *memoryWatch) add(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.roots = append(w.roots, pid)
}

func (w *memoryWatch) sample() {
	w.mu.Lock()
	defer w.mu.Unlock()
	var anonymous, files int
	for _, pid := range processTree(w.roots) {
		var size, resident, shared int
		statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)) // One that has ended holds nothing.
		_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
		anonymous += resident - shared
		files = max(files, shared)
	}
	w.peakKiB = max(w.peakKiB, (anonymous+files)*os.Getpagesize()>>10)
}

func (w *memoryWatch) stop() (peakKiB int) {
	w.ticker.Stop()
	w.stopped <- struct{}{}
	w.sample()
	return w.peakKiB
}
