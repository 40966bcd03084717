package sandbox

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// pathOf returns where an open file lies.
func pathOf(fd int) (string, error) { return os.Readlink(fdPath(fd)) }

// executable is this very program, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// start starts the shell. Landlock, seccomp and capabilities belong to a thread and pass to its children,
// so one thread confines itself, starts the shell and ends. The supervisor's other threads stay outside.
func start(p plan, temp string) (pid int, err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("adopt orphans: %w", err)
	}
	if p.Landlock == 0 {
		return startShell(p)
	}
	folder, err := unix.Open(temp, unix.O_PATH|unix.O_CLOEXEC, 0) // The command might later put a link in its place.
	if err != nil {
		return 0, err
	}
	listener := -1
	onSpareThread(func() {
		if listener, err = confineThread(p); err == nil {
			pid, err = startShell(p)
		}
	})
	if err == nil && listener >= 0 {
		go serveCalls(listener, folder, p)
	}
	return pid, err
}

// onSpareThread runs f on a thread that ends with it.
func onSpareThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		defer runtime.UnlockOSThread() // The main thread never ends, so keep it busy and take another.
		onSpareThread(f)
	}()
	<-done
}

// confineThread returns the descriptor for serveCalls, or -1.
func confineThread(p plan) (listener int, err error) {
	var none [2]unix.CapUserData
	if err := errors.Join(
		// While this thread lasts, Landlock would let the shell trace it.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		// This also keeps root from getting its capabilities back at exec.
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.CloseRange(reportFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC),
		restrictPaths(p.Landlock, p.Rules),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	); err != nil {
		return -1, fmt.Errorf("confine: %w", err)
	}
	return restrictCalls(p)
}

// endOrphans kills and reaps children until there are none. The children of each become ours as it dies.
func endOrphans() {
	for {
		switch pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); {
		case errors.Is(err, unix.ECHILD):
			return
		case pid == 0:
			killChildren()
			time.Sleep(time.Millisecond)
		}
	}
}

// killChildren kills each child's whole process group, which lies in a session that the command made.
// A child's id cannot pass to another process before we have reaped it.
func killChildren() {
	for _, pid := range listProcesses() {
		if p, alive := readProcess(pid); !alive || p.parent != os.Getpid() {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			_ = unix.Kill(-group, unix.SIGKILL)
		}
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}
