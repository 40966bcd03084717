package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/disk"
)

// Limits are the most that one command may use, with all its processes. Zero sets no limit, so a grant that was stored
// without one gets the config's when the two are narrowed.
type Limits struct {
	MemoryMiB int `json:"memory_mib,omitempty"`
	Processes int `json:"processes,omitempty"`
	DiskMiB   int `json:"disk_mib,omitempty"`
}

func (l Limits) narrow(other Limits) Limits {
	lower := func(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }
	return Limits{
		MemoryMiB: lower(l.MemoryMiB, other.MemoryMiB),
		Processes: lower(l.Processes, other.Processes),
		DiskMiB:   lower(l.DiskMiB, other.DiskMiB),
	}
}

// covers compares only the limits that both set.
func (l Limits) covers(other Limits) bool {
	allows := func(own, asked int) bool { return own == 0 || own >= asked }
	return allows(l.MemoryMiB, other.MemoryMiB) && allows(l.Processes, other.Processes) &&
		allows(l.DiskMiB, other.DiskMiB)
}

// The supervisor polls, because quotas and cgroups need root, and the kernel's limits on a process either break Java
// and Node or count all of a user's processes.
const (
	longestPoll  = 100 * time.Millisecond
	shortestPoll = 2 * time.Millisecond
	// bytesPerMilli and filesPerMilli are about the fastest that a command fills a disk.
	bytesPerMilli = 4 << 20
	filesPerMilli = 200
	// spareBytes and spareFiles are what a command may use on a disk that is down to its reserve already.
	// They let it free space while the database goes on writing.
	spareBytes = 1 << 20
	spareFiles = 16
)

// volume is a disk that a command can write to, with its space at the command's start.
type volume struct {
	path  string
	start disk.Space
}

// headroom returns how much more the disk may lose.
func (v volume) headroom(now disk.Space) (bytes, files int64) {
	return now.Free - min(now.Reserve(), v.start.Free-spareBytes),
		now.FreeFiles - min(now.ReserveFiles(), v.start.FreeFiles-spareFiles)
}

// monitor holds one command to its limits. Its checks return which limit was passed, in words, or "".
type monitor struct {
	limits  Limits
	volumes []volume
}

func newMonitor(limits Limits, writable []string) monitor {
	m := monitor{limits: limits}
	for _, path := range writable {
		space, err := disk.Measure(path)
		known := slices.ContainsFunc(m.volumes, func(v volume) bool { return v.start == space })
		if err == nil && space.Total > 0 && !known {
			m.volumes = append(m.volumes, volume{path, space})
		}
	}
	return m
}

// watch returns only once a limit is passed. It does nothing for a command that ends before the first poll.
func (m monitor) watch() string {
	var tree processTree
	wait := longestPoll
	for _, v := range m.volumes {
		wait = min(wait, v.timeToFill(v.start))
	}
	scanned := time.Now()
	for {
		time.Sleep(wait)
		var grown int64
		var exceeded string
		grown, wait, exceeded = m.checkDisks()
		if exceeded == "" && time.Since(scanned) >= longestPoll {
			scanned = time.Now()
			exceeded = m.checkProcesses(tree.scan(), grown)
		}
		if exceeded != "" {
			return exceeded
		}
	}
}

// timeToFill is how long the next poll can wait.
func (v volume) timeToFill(now disk.Space) time.Duration {
	bytes, files := v.headroom(now)
	wait := min(bytes/bytesPerMilli, longestPoll.Milliseconds())
	if now.TotalFiles > 0 {
		wait = min(wait, files/filesPerMilli)
	}
	return max(time.Duration(wait)*time.Millisecond, shortestPoll)
}

// checkDisks guards each disk's reserve, whoever is writing. It also returns the most that a disk has lost since the
// start, and when to look again.
func (m monitor) checkDisks() (grown int64, wait time.Duration, exceeded string) {
	wait = longestPoll
	for _, v := range m.volumes {
		now, err := disk.Measure(v.path)
		if err != nil {
			continue
		}
		bytes, files := v.headroom(now)
		if bytes < 0 || files < 0 {
			return 0, 0, fmt.Sprintf("the disk of %s is nearly full. Vigil keeps %d MiB and %d files free there, "+
				"whatever tools.exec.disk_mib allows. Delete what is not needed, starting with what this command wrote",
				v.path, now.Reserve()>>20, now.ReserveFiles())
		}
		grown = max(grown, v.start.Free-now.Free)
		wait = min(wait, v.timeToFill(now))
	}
	return grown, wait, ""
}

func (m monitor) checkProcesses(all processes, grown int64) string {
	memory, written := int64(m.limits.MemoryMiB)<<20, int64(m.limits.DiskMiB)<<20
	switch {
	case m.limits.Processes > 0 && len(all) > m.limits.Processes:
		return fmt.Sprintf("it ran more than %d processes at once (tools.exec.processes)", m.limits.Processes)
	case memory > 0 && all.resident() > memory && all.proportional() > memory:
		return fmt.Sprintf("it used more than %d MiB of memory (tools.exec.memory_mib)", m.limits.MemoryMiB)
	case written > 0 && grown > written && all.written() > written: // Others write to the disk too.
		return fmt.Sprintf(tooMuchDisk, m.limits.DiskMiB)
	}
	return ""
}

const tooMuchDisk = "it used more than %d MiB of disk (tools.exec.disk_mib)"

// checkWritten is for a command that has ended, perhaps before any poll.
// What its processes wrote is now counted for the supervisor, which has waited for them.
func (m monitor) checkWritten() string {
	limit := int64(m.limits.DiskMiB) << 20
	grown, _, _ := m.checkDisks()
	if limit > 0 && grown > limit && (processes{{pid: os.Getpid()}}).written() > limit {
		return fmt.Sprintf(tooMuchDisk, m.limits.DiskMiB)
	}
	return ""
}

// tempParent returns the folder for a command's temporary one: dir, or on a full disk a folder in memory, since only a
// command may be able to make room.
func tempParent(dir string) string {
	const inMemory = "/dev/shm"
	space, err := disk.Measure(dir)
	if err != nil || space.Total == 0 ||
		space.Free >= spareBytes && space.FreeFiles >= min(spareFiles, space.TotalFiles) {
		return dir
	}
	if _, err := disk.Measure(inMemory); err != nil {
		return dir
	}
	return inMemory
}
